"""`swarm run`: its options, and the wizard for those that are missing."""

import argparse
import sys
from pathlib import Path

from swarm.cli import common
from swarm.core.config import Config, load_config
from swarm.core.errors import UsageError
from swarm.core.files import read_user_text
from swarm.project.project import Project
from swarm.project.records import MAX_GOAL_BYTES, Outcome
from swarm.ui.wizard.choices import Choices


def configure(parser: argparse.ArgumentParser) -> None:
    what = parser.add_argument_group("what to build")
    what.add_argument("--project", metavar="NAME", help="its folder under projects/")
    goal = what.add_mutually_exclusive_group()
    goal.add_argument("--goal", metavar="TEXT", help="the goal; on a finished project, a change to it")
    goal.add_argument("--goal-file", type=Path, metavar="FILE", help="read the goal from a file")
    what.add_argument("--example", action="append", default=[], metavar="TEXT", help="such as 'f(2) -> 4'; repeatable")
    what.add_argument(
        "--input",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="data, a saved response or docs; repeatable",
    )
    what.add_argument(
        "--from", dest="source", type=Path, metavar="DIR", help="start from this code, which is not changed"
    )
    what.add_argument("--python", type=Path, metavar="PATH", help="the interpreter or environment to check it with")
    what.add_argument("--test-cmd", metavar="COMMAND", help="your own command that tests it")

    how = parser.add_argument_group("who builds it")
    common.add_backend(how)
    how.add_argument("--preset", metavar="NAME", help="the crew; see `swarm presets` (default: auto)")
    how.add_argument("--roles", metavar="A,B", help="a crew of your own; see `swarm roles`")
    how.add_argument("--process", type=str.lower, choices=["sequential", "hierarchical"], help="who orders the work")
    how.add_argument(
        "--effort", type=str.lower, choices=["low", "normal", "high"], help="how long to search (default: normal)"
    )
    how.add_argument("--budget", metavar="AMOUNT", help="tokens written (50000, 50k) or time (90s, 45min, 2h)")
    how.add_argument("--seed", type=int, metavar="N", help="the same seed repeats a run (default: 0)")

    going = parser.add_argument_group("how it runs")
    going.add_argument(
        "--resume", action=argparse.BooleanOptionalAction, help="go on with the stored goal, or start over"
    )
    going.add_argument("--skip", action="append", default=[], metavar="TASK", help="pass over a task; repeatable")
    going.add_argument("-y", "--yes", action="store_true", help="ask nothing, and take every default")
    going.add_argument("--dry-run", action="store_true", help="print the tasks, and do nothing")
    going.add_argument("--no-monitor", action="store_true", help="plain progress lines")
    going.add_argument("--no-sandbox", action="store_true", help="run generated code without a sandbox")
    going.add_argument("--debug", action="store_true", help="write every request and reply to _logs/debug.log")
    common.add_config(going)
    common.add_json(going)


def main(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    attended = sys.stdin.isatty() and sys.stderr.isatty() and not args.yes
    choices = _choices(args, config, attended)
    if not choices.project:
        raise UsageError(
            "No project was named.", 'Add --project NAME --goal "...", or run swarm in a terminal without -y.'
        )
    project = Project(config.projects_dir, choices.project)
    if args.dry_run:
        from swarm.cli.dry_run import dry_run

        return dry_run(project, args, choices, config)

    from swarm.cli.running import execute

    return execute(project, args, choices, config, attended)


def _choices(args: argparse.Namespace, config: Config, attended: bool) -> Choices:
    goal = read_user_text(args.goal_file, MAX_GOAL_BYTES) if args.goal_file else args.goal
    roles = args.roles.lower().replace(",", " ").split() if args.roles else []
    if goal is not None and not goal.strip():
        raise UsageError("The goal is empty.", "Say what to build.")
    given = Choices(
        backend=args.backend,
        project=args.project,
        preset=args.preset.strip().lower().replace("-", "_") if args.preset else "custom" if roles else None,
        roles=roles,
        goal=goal and _text(goal),
        examples=list(map(_text, args.example)),
        inputs=args.input,
        source=args.source,
        process=args.process,
        resume=args.resume,
    )
    if not attended or args.dry_run or _is_enough(given, config):
        return given

    from swarm.ui.wizard.run import ask_run

    return ask_run(given, config)


def _is_enough(given: Choices, config: Config) -> bool:
    """A goal beside unfinished work leaves open whether that is to be resumed or given up."""
    project = Project(config.projects_dir, given.project) if given.project else None
    if not (project and project.exists):
        return bool(project and (given.goal or given.resume))
    starts_a_round = given.resume is False or project.store.get(Outcome)
    return bool(given.resume or given.examples or (given.goal and starts_a_round))


def _text(argument: str) -> str:
    return argument.encode(errors="replace").decode().replace("\r\n", "\n").strip()
