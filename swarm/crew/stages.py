"""A crew's tasks, and which of a stage may work at the same time."""

from collections.abc import Sequence
from itertools import combinations

from swarm.roles.catalog import Role

Stage = list[tuple[str, Role]]  # tasks, by id


def turns(stages: Sequence[Stage]) -> list[Stage]:
    """The stages, with any whose tasks would get in each other's way split into one turn a task."""
    result: list[Stage] = []
    for stage in stages:
        is_planned = any(role.step != "notes" for turn in result for _, role in turn)
        if any(_clash(one, other, is_planned) for (_, one), (_, other) in combinations(stage, 2)):
            result += [[task] for task in sorted(stage, key=lambda task: precedence(task[1]))]
        else:
            result.append(stage)
    return result


def precedence(role: Role) -> int:
    """A role's work may rest on that of any role with a lower number."""
    return 0 if role.step == "notes" else 1 if role.step == "plan" else 3 if role.needs_code else 2


def _clash(one: Role, other: Role, is_planned: bool) -> bool:
    if not is_planned:  # whoever comes first makes the plan, from the notes
        return not one.step == other.step == "notes"
    changes_code = [role.builds or role.step in ("tests", "findings") for role in (one, other)]
    touches_code = [role.builds or role.needs_code for role in (one, other)]
    return (any(changes_code) and all(touches_code)) or bool(set(one.named_files) & set(other.named_files))


def task_ids(stages: list[list[str]]) -> list[tuple[str, str]]:
    roles = [role for stage in stages for role in stage]
    return [
        (role if (turn := roles[: index + 1].count(role)) == 1 else f"{role}-{turn}", role)
        for index, role in enumerate(roles)
    ]
