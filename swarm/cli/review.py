"""`swarm review`"""

import argparse
import asyncio
from pathlib import Path
from typing import Any

from swarm.cli.common import add_backend, add_config, add_json, print_json
from swarm.core.config import Config, load_config
from swarm.core.text import counted, printable
from swarm.jobs.backend import open_models
from swarm.jobs.changes import Changes, read_changes
from swarm.jobs.folders import locate_folder
from swarm.jobs.review import review_changes, reviewing_role, summary
from swarm.roles.catalog import Role
from swarm.ui.job_progress import JobProgress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR", help="in a git repository (default: here)")
    parser.add_argument("--range", metavar="A..B", help="these commits, or one commit, instead of what is uncommitted")
    parser.add_argument("--role", default="reviewer", metavar="NAME", help="such as security (default: reviewer)")
    add_backend(parser)
    add_json(parser)
    add_config(parser)
    parser.epilog = "Exit codes: 0 no finding, 1 findings, 4 none but some code was not judged, 2 and 3 errors."


def main(args: argparse.Namespace) -> int:
    config, role = load_config(args.config), reviewing_role(args.role)
    changes = read_changes(locate_folder(args.folder, Path.cwd()), args.range, role.may_read)
    review = asyncio.run(_review(changes, role, args.backend, config)) if changes.files else summary(changes)
    print_json(review) if args.json else print(printable("\n".join(_lines(review))))
    return 1 if review["findings"] else 4 if review["unjudged"] else 0


async def _review(changes: Changes, role: Role, backend: str | None, config: Config) -> dict[str, Any]:
    with JobProgress() as progress:
        async with open_models(backend, config, progress.show) as models:
            progress.begin(len(changes.files), "file")
            return await review_changes(changes, role, models, progress.advance)


def _lines(review: dict[str, Any]) -> list[str]:
    findings, files = review["findings"], review["files"]
    found = counted(len(findings), "finding") if findings else "no finding"
    nothing = "No file was read." if review["skipped"] else "There is no change to review."
    return [
        *(f"{each['path']}:{each['line']}: {each['problem']}\n    {each['quote'][:200]}" for each in findings),
        *(f"Not judged: {place}, since {why}." for place, why in review["unjudged"].items()),
        *(f"Skipped: {path}, since {why}." for path, why in review["skipped"].items()),
        f"Read {counted(len(files), 'file')}, and {found} held up." if files else nothing,
    ]
