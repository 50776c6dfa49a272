"""Begins a round, as the first, a follow-up or a fresh start, or goes on with the stored one."""

from pathlib import Path

from swarm.checks.baseline import Baseline
from swarm.checks.evidence import Evidence, EvidenceByTask
from swarm.core.errors import UsageError
from swarm.crew.controls import Unheard
from swarm.crew.foreman import Assignments
from swarm.crew.manager import Decisions
from swarm.crew.stages import task_ids
from swarm.project import milestones, tree
from swarm.project.branch import Origin, origin_of
from swarm.project.git import Git
from swarm.project.history import START_OVER, USER, File
from swarm.project.project import Project
from swarm.project.records import Earlier, Notes, Order, Outcome, Plan, Start
from swarm.project.workspace import read_file

MAX_FILES, MAX_BYTES = 50_000, 500_000_000
COPIED_INPUT_BYTES = 20_000_000  # a larger input stays where it is, and is linked into the sandbox


def begin(project: Project, order: Order, start: Start) -> None:
    """A new round. Its files and its order are stored together, so a kill leaves the old round or the new one."""
    store, workspace, stored = project.store, project.workspace, project.store.get(Order)
    workspace.sync(milestones.current_round(store))
    if not (stored or order.source):
        order = order.model_copy(update=_settings_of_undone_goal(project) | order.model_dump(exclude_none=True))
    is_follow_up = stored is not None and start == "follow_up"
    goals = [*stored.earlier_goals, "\n\n".join([stored.goal, *stored.examples])] if stored and is_follow_up else []
    order = order.model_copy(update={"round": milestones.next_round(store), "earlier_goals": goals})
    if stored and is_follow_up and order.source != stored.source:
        remedy = "Leave out --from to go on from the project's own files, or start over with --no-resume."
        raise UsageError(f"The project {project.name!r} did not start from {order.source}.", remedy)
    origin = store.get(Origin) if is_follow_up else None
    files: dict[str, File | None] = {}
    if start == "over":
        files = {**dict.fromkeys(workspace.paths()), **({} if order.source else _as_the_user_began(project))}
    if order.source and not is_follow_up:
        origin = origin_of(Path(order.source))
        files |= _read_tree(Path(order.source), is_tracked=origin is not None)
    inputs = (Path(each) for each in order.inputs)
    files |= {
        p.name: read_file(p)
        for p in inputs
        if p.is_file() and p.stat().st_size <= COPIED_INPUT_BYTES and not tree.is_secret(p.name)
    }

    def place_order() -> None:
        milestones.mark(project, f"the goal: {order.goal}")
        plan = store.get(Plan)
        store.forget(Plan, Earlier, Outcome, Baseline, EvidenceByTask, Notes, Unheard, Assignments, Decisions, Origin)
        store.put(order)
        if origin:
            store.put(origin.model_copy(update={"goals": origin.goals | {order.round: order.goal}}))
        if plan and is_follow_up:
            store.put(Earlier(plan=plan))
        store.clear_tasks()
        for task, role in task_ids(order.stages):
            store.add_task(task, role)

    workspace.commit(files, order.round, USER, START_OVER if start == "over" else "Your files", place_order)


def go_on(project: Project, changes: dict[str, object], examples: list[str]) -> None:
    """The stored round, with what the flags changed. New examples send finished work back to the coder and tester."""
    store, workspace, order = project.store, project.workspace, project.store.get(Order)
    assert order
    edited = workspace.sync(order.round)
    new = [example for example in examples if example not in order.examples]
    baseline, authors = store.get(Baseline) or Baseline(), workspace.history.authors()
    stale = [p for p in workspace.paths() if new and tree.is_test(p) and p not in baseline.files and authors[p] != USER]
    has_budget = any(key.startswith("budget") for key in changes)

    def reopen() -> None:
        store.put(order.model_copy(update={**changes, "examples": [*order.examples, *new]}))
        store.forget(Outcome)
        if store.get(Baseline):
            store.put(baseline.without_tests_in(edited))
        for task in store.tasks():
            was_cut_short = task.status == "skipped" and has_budget and "budget" in task.handoff
            if task.status == "running" or was_cut_short or (new and task.status == "done"):
                store.reset_task(task.id)
        if new:
            kept = {"built", "drafts_right", "drafts_wrong"}
            evidence = (store.get(EvidenceByTask) or EvidenceByTask()).tasks
            store.put(
                EvidenceByTask(
                    tasks={task: Evidence(**each.model_dump(include=kept)) for task, each in evidence.items()}
                )
            )
        elif edited:
            _forget_agreements(project, edited)

    workspace.commit(dict.fromkeys(stale), order.round, "examples", "Make way for new tests", reopen)


def _forget_agreements(project: Project, edited: list[str]) -> None:
    """They were about code that the user has since changed."""
    plan, evidence = project.store.get(Plan), project.store.get(EvidenceByTask)
    if plan and evidence and any(file.path in edited for file in plan.files):
        tasks = {task: each.model_copy(update={"agreements": []}) for task, each in evidence.tasks.items()}
        project.store.put(EvidenceByTask(tasks=tasks))


def _settings_of_undone_goal(project: Project) -> dict[str, object]:
    """Undoing the first goal does not forget where the code came from."""
    orders = (each.state[Order.__name__] for each in milestones.milestones(project.store) if each.round)
    last = next(reversed(list(orders)), None)
    return Order.model_validate_json(last).model_dump(include={"source", "python", "test_command"}) if last else {}


def _as_the_user_began(project: Project) -> dict[str, File]:
    history = project.workspace.history
    first = next((snapshot.id for snapshot in history.snapshots() if snapshot.author != USER), history.head() + 1)
    return {path: history.file(version) for path, version in history.tree(first - 1).items()}


def _read_tree(folder: Path, is_tracked: bool) -> dict[str, File]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is no longer there.", "Name the folder that holds the code with --from.")
    # git also knows the rules outside the folder: those of the folders above, and the user's own.
    ignored = Git(folder).paths("ls-files", "-oi", "--exclude-standard", "--directory") if is_tracked else []
    files, folders = set(ignored), tuple(path for path in ignored if path.endswith("/"))
    paths, size = [], 0
    try:
        for path in tree.walk(folder):
            if not (tree.is_secret(path) or path in files or path.startswith(folders)):
                size += (folder / path).stat().st_size
                paths.append(path)
            if len(paths) > MAX_FILES or size > MAX_BYTES:
                problem = f"{folder} is over the limit of {MAX_FILES:,} files or {MAX_BYTES // 10**6} MB."
                raise UsageError(problem, "Name a smaller folder, or list what is not source in its .gitignore.")
        return {path: read_file(folder / path) for path in paths}
    except OSError as error:
        remedy = "Check its permissions, or list it in .gitignore."
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.", remedy) from None
