"""The ways to get a candidate from a model: write a unit afresh, go on from a beginning, or repair it."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from swarm.backends.messages import Cut, Reply
from swarm.checks import pycode
from swarm.checks.checker import Checker
from swarm.checks.outcomes import Check
from swarm.checks.sources import Sources
from swarm.drafting import openings, wording
from swarm.drafting.blame import Unit
from swarm.drafting.briefing import Briefing, agreed, listed, neighbours
from swarm.drafting.mend import fix_names, mend, strip_demo
from swarm.drafting.prompt import Need, Section
from swarm.drafting.reply import elides, extract_code, extract_files
from swarm.drafting.splice import merge, remove
from swarm.drafting.tidy import tidy
from swarm.drafting.writer import Ask, Writer

FIRST_DRAFT_TOKENS = 1536
CONTINUATIONS = 3
SAMPLING_TEMPERATURE = 0.8

Edit = Literal["layout", "slip"]


@dataclass(frozen=True)
class Draft:
    strategy: Literal["draft", "sample", "ending", "repair"] | Edit
    unit: Unit
    attempt: int
    tokens: int
    files: dict[str, str] = field(default_factory=dict)
    rejection: str = ""

    @property
    def is_written(self) -> bool:
        """By the model, so that it says something of the model."""
        return self.strategy not in get_args(Edit)


@dataclass(frozen=True)
class Drafter:
    writer: Writer
    briefing: Briefing
    checker: Checker
    original: Callable[[str], str]  # a file as it was before this round

    async def write(
        self, sources: Sources, unit: Unit, attempt: int, stress: str = "", heat: float = 0.0, kept: str = ""
    ) -> Draft:
        """Without sight of any earlier attempt, but for the `kept` beginning of one. Later attempts vary only the
        prompt's end, so the rest is cached."""
        surface, original = self.checker.surface, self.original(unit.path)
        is_resample = unit.path in sources and sources.read(unit.path) != original
        style: openings.Style = "plain" if kept else openings.style_of(attempt, surface)
        start = self._fence(unit) + (kept or openings.opening(unit, original, self.checker.goal, surface, style))
        sections = [
            *self._background(sources, unit),
            *wording.write(unit, original, sources.read(unit.path), surface),
            Section("Keep it short." if is_resample and style != "reasoned" else ""),
            Section(stress if style == "reasoned" else ""),
        ]
        cap = self._cap(sources, unit) if is_resample else FIRST_DRAFT_TOKENS
        temperature = round(SAMPLING_TEMPERATURE + heat, 1) if attempt or is_resample else 0.0
        ask = Ask(str(unit), attempt, sections, cap, temperature, start)
        reply = await self._complete(ask, unit, 0 if is_resample else CONTINUATIONS)
        # Where the unit is all that the file is for, nothing of the failed attempt stays.
        base = sources.read(unit.path) if unit.symbol and (kept or not self._fills_file(unit)) else original
        draft = Draft(
            "ending" if kept else "sample" if is_resample else "draft", unit, attempt, reply.completion_tokens
        )
        code = extract_code(reply.text, unit.path)
        if is_resample and pycode.find(pycode.parse(base), unit.symbol):
            code = fix_names(code, unit.path, surface)
            if _lacks(unit.symbol, code):  # the earlier version would stay, and count as a second opinion of itself
                return replace(draft, rejection=f"it does not define {unit.symbol}")
        return await self._settle(draft, reply, sources, {unit.path: (base, code)})

    async def repair(
        self, sources: Sources, units: list[Unit], attempt: int, complaint: list[Section], failure: Check | None = None
    ) -> Draft:
        """Shows the code and what is wrong with it. With several units the model chooses which to change."""
        unit, paths = units[0], list(dict.fromkeys(each.path for each in units))
        shown = wording.current(units, sources, self.checker.toolchains)
        sections = [*self._background(sources, unit), *shown, *complaint, wording.repair(units)]
        cap = sum(self._cap(sources, each) for each in units)
        ask = Ask(str(unit), attempt, sections, cap, 0.2 if attempt < 2 else 0.6)
        if len(paths) == 1:
            header = openings.opening(unit, sources.read(unit.path), self.checker.goal, self.checker.surface)
            header += openings.guard(header, failure) if failure else ""
            reply = await self._complete(replace(ask, prefill=self._fence(unit) + header), unit, 1)
        else:
            reply = await self.writer.ask(ask)
        sent = extract_files(reply.text, paths) or {unit.path: extract_code(reply.text, unit.path)}
        files = {path: (self._repair_base(sources, path, code), code) for path, code in sent.items()}
        return await self._settle(Draft("repair", unit, attempt, reply.completion_tokens), reply, sources, files)

    async def edit(self, kind: Edit, unit: Unit, attempt: int, code: str) -> Draft:
        """A version of a file that took no model."""
        return Draft(kind, unit, attempt, 0, {unit.path: await tidy(code, unit.path)})

    def _background(self, sources: Sources, unit: Unit) -> list[Section]:
        plan, stated = self.checker.surface.plan, {each.text for each in self.checker.goal.requirements}
        added = [each for each in plan.requirements if each not in stated and plan.by_model]
        return [
            *self.briefing.task(),
            *([] if plan.by_model else self.briefing.history()),  # otherwise the architect has read the notes
            Section(listed("It must also:", added), Need.IMPORTANT),
            *agreed(plan),
            *neighbours(unit.path, plan, sources, self.writer.role),
        ]

    def _fence(self, unit: Unit) -> str:
        return f"```{self.checker.toolchains.language_of(unit.path)}\n"

    def _cap(self, sources: Sources, unit: Unit) -> int:
        """About twice the size of what it replaces. A reply that runs on past that is hardly ever right."""
        return max(256, len(wording.text_of(unit, sources.read(unit.path))) // 2)

    def _fills_file(self, unit: Unit) -> bool:
        return [name for name, home in self.checker.surface.homes.items() if home == unit.path] == [unit.symbol]

    def _repair_base(self, sources: Sources, path: str, code: str) -> str:
        """A whole new version of a file that this round made replaces it. Anything else is merged in."""
        current = sources.read(path)
        wanted = {name for name, home in self.checker.surface.homes.items() if home == path}
        is_whole = wanted <= pycode.bound_names(code) and not set(pycode.undefined_names(code)) & pycode.bound_names(
            current
        )
        starts = "__main__" in code or "__main__" not in current
        lost = set(pycode.definitions(pycode.parse(current).body)) - pycode.bound_names(code)
        plan = self.checker.surface.plan
        is_safe = not lost or (len(plan.files) == 1 and plan.kind != "service")
        return "" if is_whole and starts and is_safe and not self.original(path) and not elides(code, path) else current

    async def _complete(self, ask: Ask, unit: Unit, continuations: int) -> Reply:
        """A reply that met its token cap is continued, never asked for again as it was."""
        plan = self.checker.surface.plan
        is_module = unit.path.endswith(".py") and (plan.kind == "library" or bool(unit.symbol))
        cut: Cut = openings.finished(unit, ask.prefill, is_module)
        reply, tokens = await self.writer.ask(ask, cut), 0
        while reply.finish == "length" and continuations and reply.text.strip():
            tokens, continuations = tokens + reply.completion_tokens, continuations - 1
            ask = replace(ask, prefill=reply.text.rpartition("\n")[0].rstrip(), max_tokens=2 * ask.max_tokens)
            reply = await self.writer.ask(ask, cut)
        text = openings.without_last_line(reply.text) if reply.finish == "cut" else reply.text
        return reply.model_copy(update={"text": text, "completion_tokens": tokens + reply.completion_tokens})

    async def _settle(self, draft: Draft, reply: Reply, sources: Sources, sent: dict[str, tuple[str, str]]) -> Draft:
        """From (base, code) by path to whole files."""
        if reply.finish in ("length", "loop"):
            return replace(draft, rejection="it ran on too long" if reply.finish == "length" else "it repeats itself")
        files = {}
        for path, (base, code) in sent.items():
            if not self.writer.role.may_write(path):
                return replace(draft, rejection=f"{self.writer.role.name} may not write {path}")
            if not code.strip():
                return replace(draft, rejection="the reply holds no code")
            can_merge = path.endswith(".py") and base and not pycode.syntax_error(code)
            if elides(code, path) and not can_merge:
                return replace(draft, rejection="it leaves code out")
            if path.endswith(".py") and (error := pycode.syntax_error(code)) and base.strip():
                return replace(draft, rejection=f"SyntaxError: {error.msg}")
            files[path] = await self._python(draft.unit, path, base, code) if path.endswith(".py") else code
        return replace(draft, files={path: text for path, text in files.items() if text != sources.read(path)})

    async def _python(self, unit: Unit, path: str, base: str, code: str) -> str:
        surface, original = self.checker.surface, self.original(path)
        if base or not original:
            code = strip_demo(code, path, surface)
        if base and unit.symbol and path == unit.path:
            code = _only(unit.symbol, code, {name for name, home in surface.homes.items() if home == path})
        whole = merge(base, code, _removable(self.checker.goal.text))
        if original:
            return mend(whole, path, surface, original)
        return await tidy(mend(_without_orphans(base, whole, set(surface.homes)), path, surface), path)


def _lacks(symbol: str, code: str) -> bool:
    module = pycode.parse(code)
    return bool(module.body) and not (pycode.find(module, symbol) or pycode.find(module, symbol.rpartition(".")[2]))


def _only(symbol: str, code: str, planned: set[str]) -> str:
    """Leaves out the file's other functions, which may be passing already, and puts a bare method in its class."""
    owner, _, method = symbol.partition(".")
    sent = pycode.definitions(pycode.parse(code).body)
    if method in sent and owner not in sent:
        body = textwrap.indent(pycode.text_of(code, sent[method]), "    ")
        return f"{remove(code, [sent[method]])}\nclass {owner}:\n{body}\n"
    return remove(code, [node for name, node in sent.items() if name in planned and name != owner])


def _without_orphans(before: str, after: str, planned: set[str]) -> str:
    """Drops helpers that only the replaced code used."""
    module = pycode.parse(after)
    orphans = set(pycode.names_in(pycode.parse(before))) - set(pycode.names_in(module)) - planned
    nodes = [
        node for name, node in pycode.definitions(module.body).items() if name in orphans and not node.decorator_list
    ]
    return remove(after, nodes)


def _removable(goal: str) -> set[str]:
    """Definitions that the goal says should go."""
    verbs = "rename|remove|delete|drop|replace|inline"
    return set(re.findall(rf"(?i)\b(?:{verbs}) (?:the )?(?:unused |old )?(?:function |method |class )?`?(\w+)", goal))
