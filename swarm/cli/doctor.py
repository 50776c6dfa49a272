"""`swarm doctor`: what a run checks before it starts, with a remedy for each problem."""

import argparse
import asyncio
import os
import sys
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from swarm.cli.common import add_backend, add_config, add_json, print_json
from swarm.core.config import Config, load_config
from swarm.core.errors import SwarmError, UsageError
from swarm.core.events import Event, Notice
from swarm.core.paths import config_dir
from swarm.core.profile import Profile
from swarm.core.system import SANDBOX_REMEDY
from swarm.core.text import counted, printable

if TYPE_CHECKING:
    from swarm.backends.client import Client


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed"]  # a warning does not stop a run
    detail: str
    remedy: str = ""
    exit_code: int = 0


def configure(parser: argparse.ArgumentParser) -> None:
    add_backend(parser)
    add_config(parser)
    add_json(parser)


def main(args: argparse.Namespace) -> int:
    findings = asyncio.run(_collect(args))
    exit_code = next((finding.exit_code for finding in findings if finding.exit_code), 0)
    if args.json:
        print_json({"ok": not exit_code, "checks": [finding._asdict() for finding in findings]})
    return exit_code


async def _collect(args: argparse.Namespace) -> list[Finding]:
    findings = []
    async for finding in _examine(args):
        findings.append(finding)
        if not args.json:  # as it comes, since a model can take minutes to load
            text = "\n".join(filter(None, [finding.detail, finding.remedy])).replace("\n", "\n" + " " * 19)
            print(printable(f"{finding.status:9}{finding.check:10}{text}"), flush=True)
    return findings


async def _examine(args: argparse.Namespace) -> AsyncIterator[Finding]:
    try:
        config = load_config(args.config)
        yield Finding("config", "ok", f"Valid. swarm's config folder is {config_dir()}.")
    except SwarmError as error:
        config = Config()
        yield _failed("config", error)
    yield _crew()
    yield _projects(config)
    yield await _sandbox()
    if config.tools.search == "tavily" and not os.environ.get("TAVILY_API_KEY"):
        yield Finding("search", "warning", "TAVILY_API_KEY is not set.", 'Set it, or [tools] search = "duckduckgo".')
    try:
        async for finding in _backend(args.backend, config):
            yield finding
    except SwarmError as error:
        yield _failed("backend", error)


def _crew() -> Finding:
    from swarm.presets.catalog import load_presets
    from swarm.roles.catalog import load_roles

    try:
        return Finding("crew", "ok", f"{counted(len(load_roles()), 'role')}, {counted(len(load_presets()), 'preset')}.")
    except SwarmError as error:
        return _failed("crew", error)


def _projects(config: Config) -> Finding:
    folder = config.projects_dir
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return Finding("projects", "ok", f"They go in {folder}.")
    remedy = "Run from another folder, or set [paths] projects in config.toml."
    return _failed("projects", UsageError(f"Cannot write in {nearest}.", remedy))


async def _sandbox() -> Finding:
    from swarm.checks.sandbox import find_sandbox
    from swarm.ui.wizard.consent import allow_unconfined, consent_path

    if sandbox := await find_sandbox():
        return Finding("sandbox", "ok", f"{sandbox.name} passed its self-test.")
    if allow_unconfined(ask=False):
        detail = "None works here, and you have allowed generated code to run without one."
        return Finding("sandbox", "warning", detail, f"{SANDBOX_REMEDY} To take that back, delete {consent_path()}.")
    detail = 'None works here, so code is not run and no verdict is better than "unconfirmed".'
    return Finding("sandbox", "warning", detail, f"{SANDBOX_REMEDY} Or take the risk, with --no-sandbox.")


async def _backend(given: str | None, config: Config) -> AsyncIterator[Finding]:
    from swarm.backends.connect import connect
    from swarm.backends.profiles import find_backend

    choice = await find_backend(given, config)
    if name := _not_downloaded(choice.profile):
        detail = f"A run uses {choice.words}. It has no model yet, so it was not tried."
        yield Finding("backend", "warning", detail, f"The first run downloads {name}.")
        return
    async with connect(choice.profile, config, _show_notice) as models:
        yield Finding("backend", "ok", f"{models.default.model} answers on {choice.words}.")
        yield _window(models.default)
        yield await _json(models.default)


def _not_downloaded(profile: Profile) -> str | None:
    """Looking around should not start a download of gigabytes."""
    from swarm.backends.servers.embedded import hardware
    from swarm.backends.servers.models import defaults_for, downloaded

    if profile.type != "embedded" or profile.gguf:
        return None
    name = profile.model or defaults_for(hardware().memory)[0].name
    return None if downloaded(name) else name


def _window(client: Client) -> Finding:
    from swarm.backends.preflight import ROOMY_WINDOW, WINDOW_REMEDY

    detail = f"{client.window:,} tokens, {counted(client.slots, 'slot')}."
    if client.window >= ROOMY_WINDOW:
        return Finding("window", "ok", detail)
    return Finding("window", "warning", detail, WINDOW_REMEDY)


async def _json(client: Client) -> Finding:
    from swarm.backends.preflight import JSON_PROBLEM, JSON_REMEDY, returns_clean_json

    if await returns_clean_json(client):
        return Finding("json", "ok", "The model returns clean JSON.")
    return Finding("json", "warning", JSON_PROBLEM, JSON_REMEDY)


def _show_notice(event: Event) -> None:
    if isinstance(event, Notice):
        print(printable(event.text), file=sys.stderr)


def _failed(check: str, error: SwarmError) -> Finding:
    return Finding(check, "failed", error.problem, error.remedy, error.exit_code)
