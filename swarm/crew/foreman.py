"""Sees one task through: its checkpoint, its handoff, and the watchdog's last tier when it goes wrong."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from swarm.backends import health
from swarm.backends.messages import PromptTooLong
from swarm.backends.profiles import describe_backend
from swarm.core.errors import BackendError, UsageError
from swarm.core.events import Notice, TaskEnded, TaskStarted, TaskStatus
from swarm.core.files import write_atomic
from swarm.core.schema import Data
from swarm.core.text import shorten
from swarm.crew.controls import POLL_SECONDS, Controls, Unheard
from swarm.drafting.budget import BudgetSpent
from swarm.drafting.prompt import Need, Section, fit
from swarm.drafting.writer import window_too_small
from swarm.project.records import Task
from swarm.steps.catalog import STEPS
from swarm.steps.work import Run, Work

HANDOFF_TOKENS = 300


class Assignments(Data):
    """What sets a task apart from a first try at its role's usual work."""

    notes: dict[str, str] = {}
    retries: dict[str, int] = {}


class SwitchBackend(Exception):
    def __init__(self, backend: str) -> None:
        self.backend = backend


class _Again(Exception):
    """The user wants another try."""


class _Overdue(BackendError):
    pass


class Foreman:
    def __init__(self, run: Run, controls: Controls) -> None:
        self.run = run
        self._controls = controls
        self._store = run.store

    def task(self, task: str) -> Task:
        return next(each for each in self._store.tasks() if each.id == task)

    def is_over(self, task: str) -> bool:
        return self.task(task).status in ("done", "skipped")

    def assign_again(self, role: str, note: str) -> str:
        """A further task for a role that has had its turn."""
        taken = {each.id for each in self._store.tasks()}
        task = next(name for number in range(2, len(taken) + 3) if (name := f"{role}-{number}") not in taken)
        with self._store.transaction():
            self._store.add_task(task, role)
            self._store.put(self._assignments.model_copy(update={"notes": self._assignments.notes | {task: note}}))
        return task

    async def perform(self, task: str) -> str:
        """Returns its handoff. A task that is over already is not done again."""
        overruns = 0
        while not self.is_over(task):
            try:
                await self._attempt(task)
            except BudgetSpent:
                self._end(self._work(task), "skipped", "The budget was spent.")
            except _Again:
                self._vary(task)
            except _Overdue as error:
                overruns += 1
                if overruns <= self.run.config.execution.max_retry:
                    self._store.record(Notice(text=f"{error.problem} Trying again.", level="warning"))
                else:
                    await self._ask(error, task)
                self._vary(task)
            except (BackendError, PromptTooLong) as error:
                await self._ask(error, task)
        return self.task(task).handoff

    async def despite_faults[T](self, job: Callable[[], Awaitable[T]]) -> T:
        """For work between tasks, which cannot be skipped."""
        while True:
            try:
                return await job()
            except (BackendError, PromptTooLong) as error:
                await self._ask(error)

    async def _attempt(self, task: str) -> None:
        work = self._work(task)
        if task in self._controls.to_skip:
            self._end(work, "skipped", "You asked to pass over it.")
            return
        with self._store.transaction():
            self._store.start_task(task)
            self._store.record(TaskStarted(task=task, role=work.role.name))
            if work.role.step in ("code", "refactor") and not work.evidence.built:
                self._store.forget(Unheard)  # it is about to read them all
        step = asyncio.ensure_future(STEPS[work.role.step](work))
        try:
            await self._watch(task, step)
            if step.done():
                sections = [Section(step.result(), Need.USEFUL)]
                self._end(work, "done", await fit(sections, HANDOFF_TOKENS, _count_tokens))
        finally:
            step.cancel()
            await asyncio.gather(step, return_exceptions=True)
            if self.task(task).status == "running":
                self._store.end_task(task, "pending")

    async def _watch(self, task: str, step: asyncio.Future[str]) -> None:
        """Returns when the step is done or is to be skipped."""
        controls, minutes = self._controls, self.run.config.execution.task_timeout_minutes
        worked, looked = 0.0, time.monotonic()
        controls.to_retry.discard(task)
        while not (await asyncio.wait([step], timeout=POLL_SECONDS))[0] and task not in controls.to_skip:
            if task in controls.to_retry:
                raise _Again
            before, looked = looked, time.monotonic()
            worked += 0 if controls.is_held else health.waking(looked - before, POLL_SECONDS)
            if worked > 60 * minutes:
                raise _Overdue(
                    f"The task {task} has run for over {minutes:g} minutes.",
                    "Raise `task_timeout_minutes` under [execution] in config.toml, or use a faster model.",
                )

    async def _ask(self, cause: BackendError | PromptTooLong, task: str = "") -> None:
        """Returns if the work is to go on with this backend."""
        error = cause if isinstance(cause, BackendError) else window_too_small(self.run.models.default)
        choices = ["stop", "retry", "skip", "switch"] if task else ["stop", "retry", "switch"]
        takes_text, question = {"switch": "A saved backend, a URL or a .gguf file"}, str(error)
        while True:
            choice, backend = await self._controls.ask(question, choices, takes_text)
            if choice == "stop":
                raise error
            if choice == "skip":
                self._controls.to_skip.add(task)
            if choice != "switch" or not backend:
                return
            try:
                describe_backend(backend, self.run.config)
            except UsageError as mistake:
                question = str(mistake)
            else:
                raise SwitchBackend(backend)

    def _end(self, work: Work, status: TaskStatus, handoff: str) -> None:
        def finish() -> None:
            self._store.end_task(work.task, status, handoff)
            self._store.record(
                TaskEnded(task=work.task, status=status, summary=shorten(handoff.partition("\n")[0], 200))
            )

        # Before the checkpoint: a kill between the two then repeats the task, and does not lose the file.
        text = f"# {work.task}\n\n{work.role.description}.\n\n## HANDOFF\n\n{handoff}\n"
        write_atomic(
            self.run.project.crew / f"{work.task}.md", text.encode(errors="replace"), staging=self.run.project.root
        )
        work.checkpoint(f"{work.task}: {shorten(handoff, 60)}", finish)

    def _work(self, task: str) -> Work:
        handoffs = [
            each.handoff
            for each in self._store.tasks()
            if each.status == "done" and self.run.roles[each.role].step == "notes"
        ]
        handoffs = [handoff for handoff in handoffs if "\n" in handoff]
        assignments = self._assignments
        role = self.run.roles[self.task(task).role]
        return Work(self.run, task, role, handoffs, assignments.notes.get(task, ""), assignments.retries.get(task, 0))

    def _vary(self, task: str) -> None:
        retries = self._assignments.retries
        self._store.put(self._assignments.model_copy(update={"retries": retries | {task: retries.get(task, 0) + 1}}))

    @property
    def _assignments(self) -> Assignments:
        return self._store.get(Assignments) or Assignments()


async def _count_tokens(text: str) -> int:
    """Not the server's count: a handoff is part of later prompts, which must not depend on who is serving."""
    return len(text.encode(errors="replace")) // 4
