"""From the options of `swarm run` to an Order, with every mistake in them caught before anything is created."""

import argparse
import re
from pathlib import Path
from typing import Any

from swarm.core.config import Config
from swarm.core.errors import UsageError, suggest
from swarm.jobs.gate import judge
from swarm.presets.catalog import load_presets
from swarm.project.branch import origin_of
from swarm.project.records import Order
from swarm.project.tree import is_secret
from swarm.roles.catalog import load_roles
from swarm.ui.wizard.choices import Choices

_UNITS = {"": 1, "tokens": 1, "k": 1000}
_TIME_UNITS = {"s": 1, "sec": 1, "min": 60, "h": 3600}


def new_order(
    args: argparse.Namespace, choices: Choices, config: Config, before: Order | None, has_code: bool
) -> tuple[Order, str]:
    """`before` is the round that this one follows up or starts over. Also returns why `auto` chose its crew."""
    goal = choices.goal or (before and "\n\n".join([*before.earlier_goals, before.goal]))
    if not goal:
        raise UsageError("There is no goal.", 'Add --goal "..." or --goal-file FILE.')
    inherited = before.model_dump(include={"inputs", "source", "python", "test_command"}) if before else {}
    settings: dict[str, Any] = inherited | settings_from(args) | places(choices)
    if before:  # a new input joins the earlier ones, or takes the place of one with its name
        inputs = [*(path for path in before.inputs if Path(path).exists()), *settings["inputs"]]
        settings["inputs"] = list({Path(path).name: path for path in inputs}.values())
    if choices.source and not args.python:
        from swarm.checks.environment import find_python

        if python := find_python(Path(settings["source"])):
            settings["python"] = str(python)
    preset, stages, why = _crew(choices, goal, has_code or bool(settings.get("source")), config)
    if why and (source := settings.get("source")) and ["reviewer"] not in stages and origin_of(Path(source)):
        stages, why = [*stages, ["reviewer"]], f"{why} A branch is always reviewed."
    if why and before and ["docs"] in before.stages and ["docs"] not in stages:
        stages, why = [*stages, ["docs"]], f"{why} The README is kept up to date."
    process = choices.process or config.execution.process
    examples = choices.examples or (before.examples if before and choices.goal in (None, before.goal) else [])
    return Order(goal=goal, examples=examples, preset=preset, stages=stages, process=process, **settings), why


def settings_from(args: argparse.Namespace) -> dict[str, object]:
    """What the flags say of the settings that a resumed round may change."""
    given = {"effort": args.effort, "seed": args.seed, "test_command": args.test_cmd}
    given["python"] = args.python and str(
        args.python.expanduser().absolute() if args.python.expanduser().exists() else args.python
    )
    return {key: value for key, value in given.items() if value is not None} | (
        _budget(args.budget) if args.budget else {}
    )


def _crew(choices: Choices, goal: str, has_code: bool, config: Config) -> tuple[str, list[list[str]], str]:
    presets, roles, name, why = load_presets(), load_roles(), choices.preset or "auto", ""
    if name != "auto" and name not in presets:
        raise UsageError(f"There is no preset {name!r}.", suggest(name, ["auto", *presets]))
    if name == "auto":
        decision = judge(goal, config.gate)
        stages = _automatic(
            decision.decision,
            has_code,
            is_service=bool(re.search(r"(?i)\b(?:flask|fastapi|web (?:api|service)|rest api)\b", goal)),
        )
        chosen = ", ".join(role for stage in stages for role in stage)
        why = f"Chose {chosen}. The gate gives {decision.score:.2f}: {decision.decision}."
    elif choices.roles and presets[name].stages:
        raise UsageError(f"The preset {name!r} has its own roles.", "Use --roles with --preset custom, or alone.")
    elif not (stages := presets[name].stages or [[role] for role in choices.roles]):
        raise UsageError(f"The preset {name!r} names no roles.", "Add --roles, such as --roles coder,tester.")
    crew = [role for stage in stages for role in stage]
    if unknown := [role for role in crew if role not in roles]:
        raise UsageError(f"There is no role {unknown[0]!r}.", suggest(unknown[0], roles))
    if not has_code and not any(roles[role].step == "code" for role in crew):
        raise UsageError(
            "This crew needs code to work on, and there is none.", "Name a folder with --from, or add the coder."
        )
    return name, stages, why


def _automatic(decision: str, has_code: bool, is_service: bool) -> list[list[str]]:
    builder = [["refactorer"]] if has_code else [["coder"]]
    if decision == "DIRECT":
        return [*builder, ["tester"], *([] if has_code else [["docs"]])]
    checkers = [["security"]] * is_service + [["reviewer"]] * (decision != "SUGGEST" or has_code)
    return [["architect"], *builder, ["tester"], *checkers, ["docs"]]


def places(choices: Choices) -> dict[str, Any]:
    found: dict[str, Any] = {}
    inputs = [path.expanduser().absolute() for path in choices.inputs]
    if absent := [path for path in inputs if not path.exists()]:
        raise UsageError(f"The input {absent[0]} does not exist.", "Check the path.")
    if secret := [path for path in inputs if is_secret(path.name) or is_secret(path.resolve().name)]:
        problem = f"The input {secret[0]} is named like a file of secrets, and a model could come to see it."
        raise UsageError(problem, "Give a copy without the secrets, under another name.")
    if len({path.name for path in inputs}) < len(inputs):
        raise UsageError("Two inputs have the same name.", "Rename one, or give the folder that holds both.")
    if inputs:
        found["inputs"] = [str(path.resolve() if path.name in ("", "..") else path) for path in inputs]
    if choices.source:
        source = choices.source.expanduser().resolve()
        if not source.is_dir():
            raise UsageError(f"{choices.source} is not a folder.", "--from takes the folder that holds the code.")
        found["source"] = str(source)
    return found


def _budget(text: str) -> dict[str, object]:
    parts = re.fullmatch(r"(\d+(?:\.\d+)?) *([a-z]*)", text.strip().lower().replace(",", "").replace("_", ""))
    if not parts or parts[2] not in _UNITS | _TIME_UNITS or (float(parts[1]) * _UNITS.get(parts[2], 1000)) < 1:
        raise UsageError(f"Cannot read the budget {text!r}.", "Give tokens (50000, 50k) or time (90s, 45min, 2h).")
    if parts[2] in _UNITS:
        return {"budget_tokens": int(float(parts[1]) * _UNITS[parts[2]]), "budget_seconds": None}
    return {"budget_tokens": None, "budget_seconds": float(parts[1]) * _TIME_UNITS[parts[2]]}
