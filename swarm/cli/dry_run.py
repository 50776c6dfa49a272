"""`swarm run --dry-run`: what a run would do."""

import argparse

from swarm.backends.profiles import describe_backend
from swarm.cli.common import print_json
from swarm.cli.start import resolve
from swarm.core.config import Config
from swarm.core.text import printable
from swarm.project.project import Project
from swarm.roles.catalog import load_roles
from swarm.ui.wizard.choices import Choices


def dry_run(project: Project, args: argparse.Namespace, choices: Choices, config: Config) -> int:
    if choices.examples:
        from swarm.checks.goal import read_goal

        read_goal("", choices.examples)  # one that a run would refuse is refused here too
    _, order, why = resolve(project, args, choices, config)
    roles, backend = load_roles(), describe_backend(choices.backend, config)
    if args.json:
        print_json(
            {
                "project": project.name,
                "backend": backend,
                **order.model_dump(include={"goal", "preset", "process", "stages"}),
            }
        )
        return 0
    lines = [
        f"Project  {project.root}",
        f"Backend  {backend}",
        f"Preset   {order.preset}, {order.process}. {why}".rstrip(" ."),
        "",
    ]
    for number, stage in enumerate(order.stages, 1):
        lines += [
            f"{f'{number}.' if not index else '':4}{name:12}{roles[name].description}"
            for index, name in enumerate(stage)
        ]
    print(printable("\n".join(lines)))
    return 0
