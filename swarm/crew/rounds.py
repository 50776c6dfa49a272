"""Begins a round, as the first, a follow-up or a fresh start, or goes on with the stored one."""

from pathlib import Path

from swarm.checks.baseline import Baseline
from swarm.checks.evidence import Evidence, EvidenceByTask
from swarm.core.errors import UsageError
from swarm.crew import intake
from swarm.crew.controls import Unheard
from swarm.crew.foreman import Assignments
from swarm.crew.manager import Decisions
from swarm.crew.stages import task_ids
from swarm.drafting.budget import Budget
from swarm.project import milestones, tree
from swarm.project.branch import Origin, origin_of
from swarm.project.history import START_OVER, USER, File
from swarm.project.project import Project
from swarm.project.records import Earlier, Notes, Order, Outcome, Plan, Start

_SEARCH = {"budget_tokens", "budget_seconds", "effort", "seed"}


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
    files, origin = _take_in(project, order, start)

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
    """The stored round, with what the flags changed. New examples send finished work back to the crew, as does a
    change to the search after a run that did not pass."""
    store, workspace, stored = project.store, project.workspace, project.store.get(Order)
    assert stored
    edited = workspace.sync(stored.round)
    new = [example for example in examples if example not in stored.examples]
    order = stored.model_copy(update={**changes, "examples": [*stored.examples, *new]})
    outcome, baseline = store.get(Outcome), store.get(Baseline)
    searches_anew = order.model_dump(include=_SEARCH) != stored.model_dump(include=_SEARCH)
    is_sent_back = bool(new or (searches_anew and outcome and outcome.verdict != "passed"))
    if is_sent_back and Budget(order, store).is_spent:
        raise UsageError("This goal's budget is spent, so the crew cannot go back to work.", "Give a larger --budget.")
    stale = {*filter(tree.is_test, workspace.paths())} - workspace.users_paths() if is_sent_back else set()

    def reopen() -> None:
        if new:
            milestones.mark(project, f"the example: {new[0]}")
        store.put(order)
        store.forget(Outcome)
        if baseline:
            store.put(baseline.without_tests_in(edited))
        for task in store.tasks():
            was_cut_short = task.status == "skipped" and "budget" in task.handoff and (searches_anew or is_sent_back)
            if task.status == "running" or was_cut_short or (is_sent_back and task.status == "done"):
                store.reset_task(task.id)
        if is_sent_back:
            _forget_what_tests_showed(project)
        elif edited:
            _forget_agreements(project, edited)

    removed = dict.fromkeys(stale - (baseline or Baseline()).files)
    workspace.commit(removed, order.round, "examples", "Make way for new tests", reopen)


def _forget_what_tests_showed(project: Project) -> None:
    kept, evidence = {"built", "drafts_right", "drafts_wrong"}, project.store.get(EvidenceByTask) or EvidenceByTask()
    tasks = {task: Evidence(**each.model_dump(include=kept)) for task, each in evidence.tasks.items()}
    project.store.put(EvidenceByTask(tasks=tasks))


def _forget_agreements(project: Project, edited: list[str]) -> None:
    """They were about code that the user has since changed."""
    plan, evidence = project.store.get(Plan), project.store.get(EvidenceByTask)
    if plan and evidence and any(file.path in edited for file in plan.files):
        tasks = {task: each.model_copy(update={"agreements": []}) for task, each in evidence.tasks.items()}
        project.store.put(EvidenceByTask(tasks=tasks))


def _take_in(project: Project, order: Order, start: Start) -> tuple[dict[str, File | None], Origin | None]:
    """What changes in `src/` before the crew starts, and the repository that it comes from."""
    workspace, is_follow_up = project.workspace, start == "follow_up"
    origin = project.store.get(Origin) if is_follow_up else None
    source: dict[str, File] = {}
    if order.source and not is_follow_up:
        origin = origin_of(Path(order.source))
        source = intake.read_tree(Path(order.source), is_tracked=origin is not None)
    inputs = intake.read_inputs(order.inputs)
    intake.refuse_clashes(inputs, source)
    if start == "over":
        versions = {} if order.source else workspace.history.first_tree()
        first = {path: workspace.history.file(version) for path, version in versions.items()}
        return {**dict.fromkeys(workspace.paths()), **first, **source, **inputs}, origin
    edited = workspace.history.edited_by_hand()
    intake.refuse_clashes(inputs, _in_the_way(project, order, edited))
    return {path: file for path, file in (source | inputs).items() if path not in edited}, origin


def _in_the_way(project: Project, order: Order, edited: set[str]) -> dict[str, File | None]:
    """What `src/` holds under the names of new inputs. The unedited copy of an earlier input may give way."""
    history = project.workspace.history
    earlier = {path for each in milestones.orders(project.store) for path in each.inputs}
    copies = {Path(path).name for path in earlier} - edited
    copies -= {name for name in copies if order.source and Path(order.source, name).exists()}
    names = {Path(path).name for path in order.inputs if path not in earlier} - copies
    return {name: history.file_at(name, history.head()) for name in names}


def _settings_of_undone_goal(project: Project) -> dict[str, object]:
    """Undoing the first goal does not forget where the code came from."""
    orders = milestones.orders(project.store)
    return orders[-1].model_dump(include={"source", "python", "test_command"}) if orders else {}
