"""Answers many tasks, as many at once as the backend has slots."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from swarm.backends.client import Client
from swarm.backends.messages import Request
from swarm.core.errors import BackendError, UsageError
from swarm.jobs.ask import REPLY_TOKENS, Question, RequestFailed, Result, answer, compose, failure
from swarm.jobs.folders import locate_folder
from swarm.jobs.journal import Journal
from swarm.jobs.tasks import Task, Tasks, Unreadable

FAULTS_IN_A_ROW = 10  # then a trivial request tells whether the tasks are at fault, or the server
TRIVIAL = Request(prompt="Say OK.", max_tokens=8)


@dataclass
class Tally:
    total: int
    ok: int = 0
    failed: int = 0
    resumed: int = 0  # of those that are ok; they add no tokens and no cost
    tokens: int = 0
    cost_usd: float = 0


@dataclass
class Batch:
    tasks: Tasks
    deliver: Callable[[Result], None]  # once for each task, in the order in which they end
    base: Path  # where a task's `cwd` starts
    within: Sequence[Path] | None = None  # the folders that it must be under
    max_tokens: int = REPLY_TOKENS
    resume: bool = True
    tally: Tally = field(init=False)
    _faults: int = field(init=False, default=0)
    _stopped_by: BackendError | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.tally = Tally(len(self.tasks))

    async def run(self, client: Client) -> None:
        """Raises a BackendError where it cannot go on, once the requests under way have ended."""
        with closing(Journal(self.tasks.name)) as journal:
            if not self.resume:
                journal.forget()
            try:
                await self._answer_all(client, journal)
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None  # such as a closed pipe, which each task meets in turn
            if self._faults % FAULTS_IN_A_ROW and not self._stopped_by:  # the tasks ran out before the next check
                await self._check_server(client)
            if self._stopped_by:
                raise self._stopped_by
            if not self.tally.failed:
                journal.forget()

    async def _answer_all(self, client: Client, journal: Journal) -> None:
        under_way: set[asyncio.Task[None]] = set()
        async with asyncio.TaskGroup() as group:
            for task in self.tasks:
                # Twice the slots, so that one which comes free, or a member that comes back, finds work waiting.
                while len(under_way) >= 2 * client.slots:
                    _, under_way = await asyncio.wait(under_way, return_when=asyncio.FIRST_COMPLETED)
                if self._stopped_by:
                    break
                under_way.add(group.create_task(self._work_on(task, client, journal)))

    async def _work_on(self, task: Task | Unreadable, client: Client, journal: Journal) -> None:
        if isinstance(task, Unreadable):
            return self._end(task.id, failure(task.error))
        try:
            question = self._question(task)
            if earlier := journal.recall(task.id, question):
                return self._end(task.id, earlier, resumed=True)
            result = await answer(client, question, self.max_tokens)
            if result["model"]:  # a prompt that was too long to send says nothing of the server
                self._faults = 0
        except UsageError as error:
            return self._end(task.id, failure(str(error)))
        except RequestFailed as error:
            result = error.result
            self._faults += 1
            if self._faults % FAULTS_IN_A_ROW == 0:
                await self._check_server(client)
        except BackendError as error:
            self._stopped_by = error
            return None
        if result["status"] == "ok":
            journal.keep(task.id, question, result)
        return self._end(task.id, result)

    async def _check_server(self, client: Client) -> None:
        try:
            await client.complete(TRIVIAL)
        except BackendError as error:
            self._stopped_by = error

    def _question(self, task: Task) -> Question:
        folder = locate_folder(task.cwd or ".", self.base, self.within) if task.files else self.base
        return compose(task.prompt, task.shape, task.files or [], folder)

    def _end(self, task: str | int | None, result: Result, resumed: bool = False) -> None:
        tally = self.tally
        tally.ok += result["status"] == "ok"
        tally.failed += result["status"] != "ok"
        tally.resumed += resumed
        tally.tokens += 0 if resumed else result["tokens"]
        tally.cost_usd += 0 if resumed else result["cost_usd"]
        self.deliver({"id": task} | result)
