"""Picks the command. Each is a module here with `configure(parser)` and `main(args)`, imported only if chosen."""

import argparse
import atexit
import gc
import importlib
import io
import sys
from contextlib import suppress

from swarm.core.errors import Interrupted, SwarmError, UsageError, suggest
from swarm.core.streams import discard

COMMANDS = {
    "run": "build a project from a goal, resume it, or change it",
    "watch": "follow a run, or look through a finished one",
    "report": "show a project's verdict and its evidence",
    "diff": "show what the last goal or one task changed",
    "undo": "step a project back",
    "list": "list the projects",
    "rm": "delete a project",
    "backends": "list, add, show or remove saved backends",
    "presets": "list the presets",
    "roles": "list the roles, or export them for other tools",
    "doctor": "check the backend, the sandbox and the config",
    "gate": "score whether a task needs a crew",
    "ask": "get one answer",
    "batch": "answer a file of tasks",
    "review": "review uncommitted changes or a range of commits",
    "cost": "show tokens and prices by day, model and project",
    "mcp": "serve swarm's jobs to other agents",
}


def main(argv: list[str] | None = None) -> int:
    atexit.register(gc.freeze)  # or every exit, Ctrl+C too, collects the imports' objects: a second for CrewAI's
    gc.set_threshold(20_000)  # at the default, a tenth of the start goes on looking for garbage among imports
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        return _dispatch(sys.argv[1:] if argv is None else argv)
    except SwarmError as error:
        from swarm.core.text import printable

        with suppress(OSError):
            print(printable(f"swarm: {error.problem}\n{error.remedy}").rstrip(), file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return Interrupted.exit_code
    except BrokenPipeError:  # `swarm list | head`
        discard(sys.stdout)
        return 0
    finally:
        try:
            sys.stderr.flush()
        except OSError:  # the terminal was closed
            discard(sys.stderr)


def command_parser(name: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"swarm {name}", description=COMMANDS[name], allow_abbrev=False, suggest_on_error=True
    )
    module = importlib.import_module(f"swarm.cli.{name}")
    module.configure(parser)
    parser.set_defaults(main=module.main)
    return parser


def _dispatch(argv: list[str]) -> int:
    if argv[:1] in (["-h"], ["--help"], ["help"]):
        print(_overview())
        return 0
    if argv[:1] == ["--version"]:
        from swarm import __version__

        print(f"swarm {__version__}")
        return 0
    # With no command, `run` asks for whatever its flags leave out: that is the wizard.
    name, *rest = argv if argv and not argv[0].startswith("-") else ["run", *argv]
    if name not in COMMANDS:
        raise UsageError(f"There is no command {name!r}.", suggest(name, COMMANDS))
    args = command_parser(name).parse_args(rest)
    return int(args.main(args))


def _overview() -> str:
    commands = "\n".join(f"  {name:10}{summary}" for name, summary in COMMANDS.items())
    return (
        "usage: swarm [COMMAND] [OPTIONS]\n\n"
        "Turns a goal into checked code, on a model of your own. With no command, a wizard asks what to build.\n\n"
        f"{commands}\n\n`swarm COMMAND --help` shows a command's options, and `swarm --version` the version."
    )
