"""A run from start to verdict. It can be cut off anywhere, and the next one goes on from the store."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from swarm.backends import preflight
from swarm.backends.connect import connect
from swarm.backends.profiles import choose_backend
from swarm.checks.baseline import Baseline, take_baseline
from swarm.checks.checker import is_pytest_file
from swarm.checks.environment import Environment
from swarm.checks.packages import declared_packages
from swarm.checks.packaging import Supplier
from swarm.checks.runner import SUITE_SECONDS, Runner
from swarm.checks.sandbox import Sandbox
from swarm.checks.sources import Sources
from swarm.core.config import Config, Process
from swarm.core.events import Activity, Notice
from swarm.core.system import keep_awake
from swarm.core.text import counted
from swarm.crew.conclusion import conclude
from swarm.crew.controls import Controls, Unheard
from swarm.crew.delivery import deliver
from swarm.crew.foreman import Foreman, SwitchBackend
from swarm.crew.kickoff import kick_off, load_crewai
from swarm.drafting.budget import Budget
from swarm.presets.catalog import load_presets
from swarm.project.history import USER
from swarm.project.project import Project
from swarm.project.records import Order, Outcome
from swarm.roles.catalog import load_roles
from swarm.steps.work import Run


@dataclass(frozen=True)
class Options:
    """What may differ from one stretch of a round to the next."""

    backend: str | None = None
    sandbox: Sandbox | None = None
    attended: bool = False  # someone could answer a question
    skip: list[str] = field(default_factory=list)
    debug: Callable[[str], None] | None = None


async def run_project(project: Project, config: Config, options: Options, stop: Callable[[], object]) -> Outcome:
    """The project is locked, and holds its Order. `stop` is called when the user asks for that."""
    store = project.store
    controls = Controls(store, config.execution.ask_seconds if options.attended else 0, stop)
    controls.to_skip.update(options.skip)
    listening = asyncio.create_task(controls.listen())
    backend = options.backend
    try:
        with keep_awake():
            while True:
                try:
                    return await _on_backend(backend, project, config, options, controls)
                except SwitchBackend as switch:
                    backend = switch.backend
    finally:
        listening.cancel()


async def _on_backend(
    backend: str | None, project: Project, config: Config, options: Options, controls: Controls
) -> Outcome:
    store, order = project.store, project.store.get(Order)
    assert order
    environment = Environment.borrowed(Path(order.python)) if order.python else Environment.own(project.environment)
    goals = "\n".join([*order.earlier_goals, order.goal])
    supplier = Supplier(environment, goals, _declared_by_user(project), store.record)
    inputs = [Path(each) for each in order.inputs]
    sandbox = options.sandbox
    runner = Runner(sandbox, environment, project.src, inputs, project.workspace.paths) if sandbox else None
    guidance = getattr(load_presets().get(order.preset), "guidance", "")
    profile = await choose_backend(backend, config, store.record)
    if profile.is_started_by_swarm:
        load_crewai()  # while the model loads
    async with connect(profile, config, store.record, project=project.name, debug=options.debug) as models:
        run = Run(project, config, load_roles(), models, runner, supplier, controls, Budget(order, store), guidance)
        process, _ = await asyncio.gather(_preflight(run), runner.warm_up() if runner else asyncio.sleep(0))
        if store.get(Baseline) is None:
            store.put(await _baseline(run))
        foreman = Foreman(run, controls)
        await kick_off(foreman, process)
        while unheard := store.get(Unheard):
            with store.transaction():
                store.forget(Unheard)
                tasks = [foreman.assign_again(run.role_for("code", "refactor").name, " ".join(unheard.lines))]
                if run.has_step("tests") and set(unheard.lines) & set(run.order.examples):
                    tasks.append(foreman.assign_again(run.role_for("tests").name, ""))  # who ships the examples
            for task in tasks:
                await foreman.perform(task)
        if run.budget.is_spent:
            store.record(Notice(text="The budget is spent. The best so far is delivered.", level="warning"))
        outcome = await deliver(run, await conclude(run))
        store.put(outcome)
        return outcome


async def _preflight(run: Run) -> Process:
    """Warns of what will hamper the work, and returns the process that this model can follow."""
    client = run.models.default
    if client.window < preflight.ROOMY_WINDOW:
        run.store.record(Notice(text=f"The model's window is small. {preflight.WINDOW_REMEDY}", level="warning"))
    run.store.record(Activity(phase="waiting", detail="a short trial"))
    load_crewai()  # no sooner, or its import would hold up all that comes before the first request
    if await preflight.returns_clean_json(client):
        return run.order.process
    text = f"{preflight.JSON_PROBLEM} {preflight.JSON_REMEDY}"
    if run.order.process == "hierarchical":
        text = "This model does not return clean JSON, which a manager needs. The process is sequential instead."
    run.store.record(Notice(text=text, level="warning"))
    return "sequential"


async def _baseline(run: Run) -> Baseline:
    """The tests that are there run before anything changes."""
    workspace, runner, command = run.project.workspace, run.runner, run.order.test_command
    sources = Sources.of(workspace)
    inputs = {Path(each).name for each in run.order.inputs}
    files = [path for path in sources.paths if path not in inputs]
    tests, command_failed = [], False
    if runner and files:
        await run.supplier.supply(_declared_by_user(run.project))
    if runner and command:
        command_failed = (await runner.command(["sh", "-c", command], seconds=SUITE_SECONDS)).exit_code != 0
    elif runner and any(map(is_pytest_file, files)):
        run.store.record(Activity(phase="checking", detail="the project's own tests"))
        tests = await runner.pytest([], seconds_each=60)
        while await run.supplier.supply_from_error("\n".join(test.message for test in tests)):
            tests = await runner.pytest([], seconds_each=60)
        failing = sum(test.status == "failed" for test in tests)
        run.store.record(Notice(text=f"Before any change: {counted(len(tests), 'test')}, of which {failing} fail."))
    return take_baseline(workspace.history.head(), files, tests, run.order.goal, command_failed)


def _declared_by_user(project: Project) -> list[str]:
    """Only from files that no task wrote: a model must not be able to declare a package into being allowed."""
    authors = project.workspace.history.authors()
    is_ours = any(
        authors.get(name, USER) != USER for name in authors if name.startswith(("pyproject.toml", "requirements"))
    )
    return [] if is_ours else declared_packages(project.src)
