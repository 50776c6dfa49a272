"""How a command line meets what the project already holds. A run and a dry run both ask here, so they agree."""

import argparse

from swarm.cli.order import new_order, places
from swarm.core.config import Config
from swarm.core.errors import UsageError, suggest
from swarm.core.invocation import command_line
from swarm.crew.stages import task_ids
from swarm.project import milestones
from swarm.project.project import Project
from swarm.project.records import Order, Outcome, Start
from swarm.roles.catalog import load_roles
from swarm.ui.wizard.choices import Choices


def resolve(project: Project, args: argparse.Namespace, choices: Choices, config: Config) -> tuple[Start, Order, str]:
    """Also returns why `auto` chose its crew."""
    if project.is_taken:
        remedy = f"Choose another name. To work on those files, add --from {project.root}."
        raise UsageError(f"{project.root} holds files, and is not a project of swarm's.", remedy)
    stored = project.store.get(Order) if project.exists else None
    start = _how_to_start(project, stored, choices)
    if stored and start == "resume":
        _refuse_changes(stored, choices)
        _check_tasks({task.id: task.role for task in project.store.tasks()}, args.skip)
        return start, stored, ""
    has_code = start == "follow_up" or any(project.src.glob("*"))
    if start == "over":
        has_code = bool(project.workspace.history.first_tree().keys() - milestones.input_names(project.store))
        firsts = [each for each in milestones.orders(project.store) if not each.earlier_goals]
        choices = _with_the_crew_of(firsts[-1], choices)
    order, why = new_order(args, choices, config, stored, has_code)
    _check_tasks(dict(task_ids(order.stages)), args.skip)
    return start, order, why


def _with_the_crew_of(first: Order, choices: Choices) -> Choices:
    """Starting over without a goal or a crew means the ones that it began with."""
    roles = [role for stage in first.stages for role in stage] * (first.preset == "custom")
    is_given = choices.goal or choices.preset
    return choices if is_given else choices.model_copy(update={"preset": first.preset, "roles": roles})


def _how_to_start(project: Project, stored: Order | None, choices: Choices) -> Start:
    if stored is None:
        if choices.resume:
            raise UsageError(f"There is no project {project.name!r} to resume.", "Leave out --resume to start it.")
        return "first"
    if choices.resume is False:
        return "over"
    if choices.goal is None or choices.goal.split() == stored.goal.split():
        return "resume"
    if project.store.get(Outcome) and not choices.resume:
        return "follow_up"
    finish = command_line("run", "--project", project.name, "--resume")
    raise UsageError(
        f"The project {project.name!r} has another goal.",
        f"Go on with that one by `{finish}`, or start over with --no-resume.",
    )


def _refuse_changes(stored: Order, choices: Choices) -> None:
    """The command that began a round resumes it. Other data or another crew would be ignored without a word."""
    given = places(choices)
    differs = {
        "--input": not set(given.get("inputs", [])) <= set(stored.inputs),
        "--from": given.get("source", stored.source) != stored.source,
        "--roles": choices.roles not in ([], [role for stage in stored.stages for role in stage]),
        "--preset": not choices.roles and choices.preset not in (None, stored.preset),
        "--process": choices.process not in (None, stored.process),
    }
    if flag := next(filter(differs.get, differs), None):
        remedy = f"Add --no-resume to start over with it, or leave out {flag} to go on."
        raise UsageError(f"This goal was begun without that {flag}.", remedy)


def _check_tasks(roles: dict[str, str], skip: list[str]) -> None:
    if unknown := [task for task in skip if task not in roles]:
        raise UsageError(f"There is no task {unknown[0]!r} to skip.", suggest(unknown[0], roles))
    if gone := set(roles.values()) - load_roles().keys():
        raise UsageError(
            f"This project needs the role {gone.pop()!r}.", "Put its file back, or start over with --no-resume."
        )
