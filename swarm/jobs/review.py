"""A reviewing role on a set of changes, with no project around it."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from swarm.backends.connect import Models
from swarm.backends.messages import PromptTooLong
from swarm.core.errors import UsageError, suggest
from swarm.core.text import fenced
from swarm.drafting.budget import Budget
from swarm.drafting.prompt import Need, Section
from swarm.drafting.writer import Writer
from swarm.jobs.changes import Change, Changes
from swarm.project.records import Order
from swarm.project.store import Store
from swarm.roles.catalog import Role, load_roles
from swarm.steps import review

CONTEXT_LINES = 20


def reviewing_role(name: str) -> Role:
    roles = {role.name: role for role in load_roles().values() if role.step == "findings"}
    if name.lower() not in roles:
        raise UsageError(f"There is no reviewing role {name!r}.", suggest(name, roles))
    return roles[name.lower()]


@dataclass(frozen=True)
class _Reviewer(Writer):
    """Notes what it could not judge, since nothing else will check that code and silence would pass for approval."""

    unjudged: dict[str, str] = field(default_factory=dict)  # `path:line` -> why

    async def ask_for[M: BaseModel](
        self, kind: type[M], unit: str, sections: Sequence[Section], max_tokens: int, attempt: int = 0
    ) -> M:
        uncut = [Section(each.text) if each.need == Need.IMPORTANT else each for each in sections]
        try:
            with suppress(ValueError):
                return await super().ask_for(kind, unit, uncut, max_tokens, attempt)
            return await super().ask_for(kind, unit, uncut, 2 * max_tokens, attempt + 1)
        except PromptTooLong:
            self.unjudged[unit] = f"it does not fit the model's window of {self.client.window:,} tokens"
        except ValueError:
            self.unjudged[unit] = "the model's replies could not be read"
        raise ValueError(self.unjudged[unit])


async def review_changes(
    changes: Changes, role: Role, models: Models, file_done: Callable[[], object] = lambda: None
) -> dict[str, Any]:
    with closing(Store(Path(":memory:"))) as store:
        unlimited = Budget(Order(goal="", preset="", stages=[], budget_tokens=sys.maxsize), store)
        reviewer = _Reviewer(
            role=role,
            client=models.for_role(role.name, role.tier),
            store=store,
            budget=unlimited,
            task="review",
            round=1,
            seed="",
            before_request=lambda: asyncio.sleep(0),
        )
        await reviewer.client.ready()
        turns = asyncio.Semaphore(2 * reviewer.client.slots)

        async def read(change: Change) -> list[review.Suspicion]:
            async with turns:
                found = await _findings(reviewer, change)
            file_done()
            return found

        try:
            async with asyncio.TaskGroup() as group:
                readings = [group.create_task(read(change)) for change in changes.files]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        usage = store.usage(1)
    return summary(changes) | {
        "findings": [finding._asdict() for reading in readings for finding in reading.result()],
        "unjudged": dict(sorted(reviewer.unjudged.items())),
        "model": reviewer.client.model,
        "tokens": sum(each.prompt_tokens + each.completion_tokens for each in usage),
        "cost_usd": sum(each.cost_usd for each in usage),
    }


def summary(changes: Changes) -> dict[str, Any]:
    """A review before any request, which is all of it where nothing has changed."""
    files = {"files": [change.path for change in changes.files], "skipped": changes.skipped}
    return {"findings": [], **files, "unjudged": {}, "model": None, "tokens": 0, "cost_usd": 0}


async def _findings(reviewer: Writer, change: Change) -> list[review.Suspicion]:
    path, before, after = change.path, change.before.split("\n"), change.after.split("\n")
    scanned = await review.scanned(reviewer, path, change.after)
    found = []
    for hunk in SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT_LINES):
        edits = [(before[start:stop], range(*new)) for kind, start, stop, *new in hunk if kind != "equal"]
        removed = "\n".join(line for lines, _ in edits for line in lines)
        background = [Section(f"A change took out:\n{fenced(removed)}", Need.USEFUL)] if removed.strip() else []
        own = await review.suspected(reviewer, background, path, change.after, range(hunk[0][3], hunk[-1][4]))
        reported = [each for each in scanned if any(each.line - 1 in added for _, added in edits)]
        for _, suspicion in sorted({each.line: each for each in [*own, *reported]}.items()):
            if await review.survives(reviewer, background, suspicion, change.after):
                found.append(suspicion)
    return found
