"""What the monitor shows, read from the store at a cost that does not grow with the run's events."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from swarm.core import events
from swarm.project.project import Project
from swarm.project.records import Order, Outcome, Task, Usage
from swarm.project.store import Logged, Store, Stretch
from swarm.ui.words import seconds_on

KEPT_EVENTS = 300
KEPT_REQUESTS = 60
FOLLOW_SECONDS = 4  # how long a reply keeps the screen without news of it
STEADY_SECONDS = 2  # a speed measured over less would jump about
_ANSWERING = ("reading", "thinking", "writing")


class Written(NamedTuple):
    """What the model has written, or is writing."""

    unit: str
    text: str


@dataclass(frozen=True)
class Recorded:
    """The part that changes only with a new event. It covers the current round."""

    last_event: int
    stretches: list[Stretch]
    backend: events.BackendReady | None
    plan: events.Planned | None
    checks: events.ChecksRan | None
    ended: events.RunEnded | None
    question: events.Asked | None  # not yet answered
    question_is_about_plan: bool
    requests: list[events.RequestFinished]
    candidates: list[events.CandidateJudged]
    last_reply: Written | None
    usage: list[Usage]
    searches: int
    head: int  # the newest snapshot
    paths: list[str]
    written: set[str]
    log: list[Logged]


@dataclass(frozen=True)
class State:
    project: Project
    now: float
    running: bool
    order: Order | None
    outcome: Outcome | None
    tasks: list[Task]
    activity: events.Activity | None  # None unless running
    speed: float | None  # tokens a second, of the reply that is being written
    silent_seconds: float
    recorded: Recorded

    @property
    def standing(self) -> str:
        if self.outcome:
            return self.outcome.verdict
        return "running" if self.running else "unfinished" if self.order else "empty"

    @property
    def paused(self) -> bool:
        return self.activity is not None and self.activity.phase == "paused"

    @property
    def request(self) -> events.Activity | None:
        """The one that is under way, whose tokens are not yet in the journal."""
        activity, finished = self.activity, self.recorded.requests[-1:]
        if not activity or activity.phase not in _ANSWERING:
            return None
        return None if _place(activity) in map(_place, finished) else activity

    @property
    def reply(self) -> Written | None:
        """An activity may miss a reply's last words, so a finished reply comes from the journal."""
        if self.request and self.request.phase == "writing":
            return Written(self.request.unit, self.request.text)
        return self.recorded.last_reply

    @property
    def question(self) -> events.Asked | None:
        question = self.recorded.question
        return question if question and self.running and question.deadline > self.now else None

    @property
    def clock(self) -> float:
        """Now, or the last moment at which the run is known to have been alive."""
        stretches = self.recorded.stretches
        return stretches[-1].ended if stretches and (stretches[-1].closed or not self.running) else self.now

    @property
    def elapsed(self) -> float:
        stretches = self.recorded.stretches
        earlier = sum(stretch.ended - stretch.began for stretch in stretches[:-1])
        return earlier + self.clock - stretches[-1].began if stretches else 0

    @property
    def seconds_left(self) -> float | None:
        """A guess: every task and planned file that is left takes as long as those that needed the model so far."""
        planned = set(self.recorded.plan.files) if self.recorded.plan else set()
        waiting = {task.id for task in self.tasks if task.status in ("pending", "running")}
        worked = {task.id for task in self.tasks} & {row.task for row in self.recorded.usage}
        done = len(worked - waiting) + len(planned & self.recorded.written)
        left = len(waiting) + len(planned - self.recorded.written)
        working = sum(seconds_on(task, self.clock) for task in self.tasks)  # a download says nothing of the pace
        return working / done * left if self.running and done and left else None


class Reader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._recorded = self._read_recorded(None)
        self._activity: events.Activity | None = None
        self._first_seen: tuple[events.Activity, float] | None = None  # of the reply that is being written
        self._last_change = self._shown_at = time.time()

    def read(self) -> State:
        store, now = self._project.store, time.time()
        running = self._project.is_running  # asked first, so that a run that has just ended does not look killed
        activity = store.get(events.Activity)
        if store.last_event_id() != self._recorded.last_event:
            self._recorded, self._last_change = self._read_recorded(self._recorded), now
        if self._is_beside_the_one_shown(activity, now):
            activity = self._activity
        elif activity != self._activity:
            self._activity, self._last_change, self._shown_at = activity, now, now
        return State(
            project=self._project,
            now=now,
            running=running,
            order=store.get(Order),
            outcome=store.get(Outcome),
            tasks=store.tasks(),
            activity=activity if running and not self._recorded.ended else None,
            speed=self._speed(activity, now),
            silent_seconds=now - self._last_change,
            recorded=self._recorded,
        )

    def _is_beside_the_one_shown(self, activity: events.Activity | None, now: float) -> bool:
        """Requests that run at once report in turn. One is followed to its end, or the screen would flicker."""
        shown = self._activity
        if not (activity and shown and shown.phase == "writing" and activity.phase in _ANSWERING):
            return False
        is_over = _place(shown) in map(_place, self._recorded.requests) or now - self._shown_at > FOLLOW_SECONDS
        return _place(activity) != _place(shown) and not is_over

    def _speed(self, activity: events.Activity | None, now: float) -> float | None:
        if not activity or activity.phase not in ("thinking", "writing"):
            self._first_seen = None
            return None
        first, began = self._first_seen or (activity, now)
        if _place(first) != _place(activity) or activity.completion_tokens < first.completion_tokens:
            first, began = activity, now
        self._first_seen = (first, began)
        seconds = now - began
        return (activity.completion_tokens - first.completion_tokens) / seconds if seconds >= STEADY_SECONDS else None

    def _read_recorded(self, before: Recorded | None) -> Recorded:
        store, history = self._project.store, self._project.workspace.history
        order, stretches, head = store.get(Order), store.stretches(), history.head()
        round_start, run_start = (stretches[0].first_event, stretches[-1].first_event) if stretches else (0, 0)
        log = before.log if before else []
        log = [*log, *store.events(after=log[-1].id if log else 0, last=KEPT_EVENTS)][-KEPT_EVENTS:]
        asked = next(iter(store.events(run_start, 1, events.Asked)), None)
        if asked and store.latest(events.Answered, asked.id):
            asked = None
        if before and before.head == head and before.stretches[:1] == stretches[:1]:
            paths, written = before.paths, before.written
        else:
            this_round = [each.id for each in history.snapshots() if order and each.round == order.round]
            paths = self._project.workspace.paths()
            written = {path for snapshot in this_round for path in history.changed(snapshot)}
        return Recorded(
            last_event=log[-1].id if log else 0,
            stretches=stretches,
            backend=store.latest(events.BackendReady),
            plan=store.latest(events.Planned, round_start),
            checks=store.latest(events.ChecksRan, round_start),
            ended=store.latest(events.RunEnded, run_start),
            question=asked.event if asked and isinstance(asked.event, events.Asked) else None,
            question_is_about_plan=bool(asked and store.latest(events.Planned, asked.id - 2)),
            requests=_newest(store, events.RequestFinished, round_start, KEPT_REQUESTS),
            candidates=_newest(store, events.CandidateJudged, round_start, KEPT_REQUESTS),
            last_reply=Written(*reply) if (reply := store.last_reply()) else None,
            usage=store.usage(order.round) if order else [],
            searches=store.count(events.Searched, round_start),
            head=head,
            paths=paths,
            written=written,
            log=log,
        )


def _place(event: events.Activity | events.RequestFinished) -> tuple[str, str, int]:
    return event.task, event.unit, event.attempt


def _newest[E: events.Event](store: Store, kind: type[E], after: int, number: int) -> list[E]:
    return [event for _, _, event in store.events(after, number, kind) if isinstance(event, kind)]
