"""What a goal spells out, read without a model: examples, files, signatures and requirements."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from swarm.checks.examples import read_examples, spans_of
from swarm.checks.examples.doctests import read_doctests
from swarm.checks.examples.kinds import Call, Example, ShellSession
from swarm.checks.examples.prose import EXCEPTION, blank
from swarm.checks.examples.transcripts import read_transcripts
from swarm.checks.filenames import find_files
from swarm.checks.signatures import Named, find_signatures
from swarm.checks.statements import Statement, split_statements
from swarm.checks.stubs import find_stubs
from swarm.core.errors import UsageError
from swarm.core.schema import Data
from swarm.core.text import shorten
from swarm.project.records import MAX_GOAL_BYTES

__all__ = ["Goal", "NamedFile", "Statement", "read_goal"]

_FORMS = """Write it in one of these forms, with literal values:
  add(1, 2) -> 3
  parse("") raises ValueError
  python add.py 1 2 -> 3
  python add.py x exits with 2
  POST /items {"name": "pen"} -> 201 {"id": 1}"""


class NamedFile(Data):
    path: str
    signatures: list[str] = []


class Goal(Data):
    text: str
    prose: str  # the text, with its examples blanked
    examples: list[Example]  # those of `text`, then those given apart, whose spans index their own strings
    labels: dict[int, str]  # for each example given apart, the words before it
    files: list[NamedFile]
    signatures: list[str]
    stubs: dict[str, str]
    requirements: list[Statement]
    raises: list[str]

    def says_it_returns(self, name: str) -> bool:
        call = rf"\b{re.escape(name)}\([^()\n]{{0,200}}\)`?,? (?:which |that )?(?:should |must )?"
        return bool(re.search(rf"{call}(?:returns?|gives?|lists?) (?!None|nothing)", self.text))

    @property
    def reads_stdin(self) -> bool:
        return bool(re.search(r"(?i)standard input|stdin|\bpiped\b|\| *python|\.py[^\n`]* < ?\w", self.text))


def read_goal(text: str, examples: Sequence[str] = ()) -> Goal:
    if sum(len(part.encode(errors="replace")) for part in (text, *examples)) > MAX_GOAL_BYTES:
        raise UsageError(f"The goal is larger than the limit of {MAX_GOAL_BYTES:,} bytes.", "Pass data with --input.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    blocks = read_doctests(text)[1]
    blocks += [step.span for run in read_transcripts(blank(text, blocks)) for step in run]
    written, given = read_examples(text), [_read_given(string.strip()) for string in examples]
    apart = [example for _, found in given for example in found]
    calls = [example for example in written if isinstance(example, Call)]
    calls += [call.model_copy(update={"span": (len(text), len(text))}) for call in apart if isinstance(call, Call)]
    named = find_signatures(blank(text, blocks), calls)
    written = _without_loose_methods(written, named)
    prose = blank(text, [span for example in written for span in spans_of(example)])
    stubs = find_stubs(text)
    requirements = split_statements(text, written, blocks, [stub.span for stub in stubs])
    labels = [label for label, found in given for _ in found]
    raised = re.findall(rf"(?<![\w.]){EXCEPTION}", "\n".join([text, *examples]))
    return Goal(
        text=text,
        prose=prose,
        examples=[*written, *apart],
        labels=dict(enumerate(labels, len(written))),
        files=_files(_mentions(prose, written, apart), text, named),
        signatures=[each.signature for each in named],
        stubs={stub.name: stub.source for stub in stubs},
        requirements=requirements,
        raises=list(dict.fromkeys(name.rpartition(".")[2] for name in raised if name not in ("Error", "Exception"))),
    )


def _read_given(string: str) -> tuple[str, list[Example]]:
    """Its label, which is plain words and a colon right before an example, and its examples."""
    if labelled := re.fullmatch(r"(?s)([\w.,'’ -]+):\s+(.+)", string):
        found = read_examples(labelled[2])
        if found and not labelled[2][: spans_of(found[0])[0][0]].strip("$>` "):
            return labelled[1], found
    if found := read_examples(string):
        return "", found
    raise UsageError(f"Cannot read the example {shorten(string, 80)!r}.", _FORMS)


def _without_loose_methods(examples: list[Example], named: list[Named]) -> list[Example]:
    """Leaves out `get("a") returns 1` where `get` is a method: the text does not say of which object."""
    names = {each.name for each in named}
    methods = {name.partition(".")[2] for name in names} - names
    return [each for each in examples if not (isinstance(each, Call) and each.expression.partition("(")[0] in methods)]


def _mentions(prose: str, written: list[Example], apart: list[Example]) -> list[tuple[int, str]]:
    """Where source files are named. In an example only the program counts, since the others are its data."""
    mentions = find_files(prose)
    for examples, is_apart in ((written, False), (apart, True)):
        for step in (step for each in examples if isinstance(each, ShellSession) for step in each.steps):
            programs = " ".join(re.findall(r"(?:\b(?:python[\d.]*|node|bash|sh) |(?:^|\| )\./)(\S+)", step.command))
            mentions += [(len(prose) if is_apart else step.span[0], path) for _, path in find_files(programs)]
    in_folders = {path.rpartition("/")[2]: path for _, path in mentions if "/" in path}
    return sorted((at, in_folders.get(path, path)) for at, path in mentions)


def _files(mentions: list[tuple[int, str]], text: str, named: list[Named]) -> list[NamedFile]:
    places = [at for at, _ in mentions]
    signatures: dict[str, list[str]] = {path: [] for _, path in mentions}
    homes: dict[str, str] = {}
    for each in named if mentions else []:
        following = bisect_right(places, each.at)
        # In "parse(text) in reader.py" the file comes after the name.
        is_ahead = following < len(places) and re.fullmatch(
            r"[\w.]+(?:\([^\n]{0,200}?\))?`?(?: \w+)? (?:in|to) (?:the file |a file |file )?`?",
            text[each.at : min(places[following], each.at + 300)],
        )
        path = mentions[following if is_ahead else max(0, following - 1)][1]
        signatures[homes.setdefault(each.name.partition(".")[0], path)].append(each.signature)
    return [NamedFile(path=path, signatures=found) for path, found in signatures.items()]
