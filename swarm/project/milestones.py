"""The states that `swarm undo` can go back to: one before each goal, and one before each undo."""

from pathlib import Path

from swarm.core.events import Activity
from swarm.core.schema import Data
from swarm.project.branch import OwnCommits
from swarm.project.history import START_OVER, UNDO, USER, File
from swarm.project.project import Project
from swarm.project.records import Order, Task
from swarm.project.store import Store


class Milestone(Data):
    before: str  # what happened next
    round: int
    snapshot: int
    state: dict[str, str]  # the store's shared state: the goals in force, their plan, checks and verdict
    tasks: list[Task]


class Milestones(Data):
    passed: list[Milestone] = []


_LASTING = {kind.__name__ for kind in (Milestones, OwnCommits, Activity)}


def milestones(store: Store) -> list[Milestone]:
    return (store.get(Milestones) or Milestones()).passed


def mark(project: Project, before: str) -> None:
    store = project.store
    milestone = Milestone(
        before=before,
        round=current_round(store),
        snapshot=project.workspace.history.head(),
        state=_state(store),
        tasks=store.tasks(),
    )
    store.put(Milestones(passed=[*milestones(store), milestone]))


def current_round(store: Store) -> int:
    return order.round if (order := store.get(Order)) else 0


def next_round(store: Store) -> int:
    """The number of a round that was undone is never used again."""
    return 1 + max([current_round(store), *(each.round for each in milestones(store))])


def orders(store: Store) -> list[Order]:
    """All so far, even those that were undone."""
    passed = (each.state[Order.__name__] for each in milestones(store) if each.round)
    return [*map(Order.model_validate_json, passed), *filter(None, [store.get(Order)])]


def input_names(store: Store) -> set[str]:
    """Of every input so far, as it lies in `src/`."""
    return {Path(path).name for order in orders(store) for path in order.inputs}


def files_to_restore(project: Project, milestone: Milestone) -> tuple[dict[str, File | None], list[str]]:
    """Each file that swarm has changed since, as it was just before. Also those that the user went on to edit."""
    history = project.workspace.history
    files: dict[str, File | None] = {}
    edited: set[str] = set()
    for snapshot in history.snapshots()[milestone.snapshot :]:
        paths = set(history.changed(snapshot.id))
        if snapshot.author == USER and snapshot.label != START_OVER:
            edited |= paths & files.keys()
        else:
            files |= {path: history.file_at(path, snapshot.id - 1) for path in paths - files.keys()}
    return files, sorted(path for path in edited if files[path] != history.file_at(path, history.head()))


def go_back(project: Project, milestone: Milestone) -> list[str]:
    """Returns the paths that changed. The state that it leaves becomes a milestone."""
    store = project.store

    def restore_state() -> None:
        mark(project, "undo")
        store.db.executemany("DELETE FROM state WHERE key = ?", [(key,) for key in _state(store)])
        store.db.executemany("INSERT INTO state VALUES (?, ?)", milestone.state.items())
        store.clear_tasks()
        for task in milestone.tasks:
            store.add_task(task.id, task.role)
            store.end_task(task.id, "pending" if task.status == "running" else task.status, task.handoff)
            store.db.execute("UPDATE tasks SET seconds = ? WHERE id = ?", (task.seconds, task.id))

    files, _ = files_to_restore(project, milestone)
    return project.workspace.commit(files, milestone.round, UNDO, "Undo", restore_state)


def _state(store: Store) -> dict[str, str]:
    return {key: value for key, value in store.db.execute("SELECT key, value FROM state") if key not in _LASTING}
