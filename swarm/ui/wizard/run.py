"""The wizard: asks for what the flags of `run` left out."""

import shutil
import textwrap
from contextlib import closing
from itertools import count
from typing import NamedTuple, get_args

from swarm.backends import profiles
from swarm.checks.goal import read_goal
from swarm.core.config import Config
from swarm.core.errors import UsageError
from swarm.core.profile import Profile
from swarm.core.text import counted, shorten
from swarm.presets.catalog import load_presets
from swarm.project.project import Project, all_projects, name_problem
from swarm.project.records import Order, Outcome
from swarm.roles.catalog import StepKind, load_roles
from swarm.ui.wizard.answers import by, optional
from swarm.ui.wizard.backend_menu import Picked, ask_backend
from swarm.ui.wizard.choices import Choices
from swarm.ui.wizard.materials import ask_materials
from swarm.ui.wizard.prompts import Prompts, asking, cancelled, required, say

_PROCESSES = {
    "sequential": "sequential: the roles work in the preset's order",
    "hierarchical": "hierarchical: a manager decides who works next",
}


class Earlier(NamedTuple):
    """The work that a project already holds."""

    order: Order
    outcome: Outcome | None


def ask_run(given: Choices, config: Config) -> Choices:
    """Raises Interrupted, with nothing changed, unless the user says go. Call it outside any event loop."""
    if given.backend:
        profiles.describe_backend(given.backend, config)  # a wrong flag is refused before the first question
    with asking() as prompts:
        backend = Picked(given.backend) if given.backend else ask_backend(prompts, config)
        project = given.project or _ask_project(prompts, config)
        earlier = _earlier_work(Project(config.projects_dir, project))
        resume = _ask_resume(prompts, given, earlier) if earlier else given.resume
        choices = given.model_copy(update={"backend": backend.name, "project": project, "resume": resume})
        if not (earlier and resume):
            choices = _ask_work(prompts, choices, config, earlier)
        _summarise(choices, config, backend.unsaved, earlier)
        if not prompts.confirm("Go?", default=True):
            raise cancelled()
    if backend.name and backend.unsaved:
        profiles.save_profile(backend.name, backend.unsaved)
    return choices


def _ask_project(prompts: Prompts, config: Config) -> str:
    def check(name: str) -> str | None:
        if problem := name_problem(name):
            return problem
        if (project := Project(config.projects_dir, name)).is_taken:
            return f"{project.root} holds other files. Choose another name."
        return "That project is running." if project.is_running else None

    if names := [project.name for project in all_projects(config.projects_dir)]:
        say(f"Name a new project, or one of these: {shorten(', '.join(names), 200)}")
    fresh = next(name for number in count(1) if not (config.projects_dir / (name := f"project-{number}")).exists())
    return prompts.text("Project name:", fresh, check)


def _earlier_work(project: Project) -> Earlier | None:
    if not project.exists:
        return None
    if project.is_running:
        raise UsageError(f"The project {project.name!r} is running.", f"Follow it with `swarm watch {project.name}`.")
    with closing(project.store) as store:
        order = store.get(Order)
        return Earlier(order, store.get(Outcome)) if order else None


def _ask_resume(prompts: Prompts, given: Choices, earlier: Earlier) -> bool | None:
    if given.resume is not None:
        return given.resume
    state = f"is finished ({earlier.outcome.verdict})" if earlier.outcome else "is unfinished"
    say(f"{given.project or 'This project'} {state}. Its goal: {shorten(earlier.order.goal, 200)}")
    options = {"follow-up": "Change it, with a follow-up goal"} if earlier.outcome else {"resume": "Resume it"}
    options["start-over"] = "Start over (the old work stays restorable)"
    return {"resume": True, "follow-up": None, "start-over": False}[prompts.select("What now?", options)]


def _ask_work(prompts: Prompts, given: Choices, config: Config, earlier: Earlier | None) -> Choices:
    preset, roles = _ask_crew(prompts, given)
    follow_up = earlier and given.resume is None
    given = given.model_copy(update={"preset": preset, "roles": roles})
    if not earlier:  # a project keeps what it was given
        given = ask_materials(prompts, given, config.projects_dir / (given.project or "") / "src")
    goal = given.goal
    if not goal and earlier and not follow_up and prompts.confirm("Keep the same goal?", default=True):
        goal = "\n\n".join([*earlier.order.earlier_goals, earlier.order.goal])
        given = given.model_copy(update={"examples": given.examples or earlier.order.examples})
    question = "What should change?" if follow_up or given.source else "What should it build?"
    goal = goal or prompts.lines(question, _goal_problem)
    examples = given.examples or ([] if read_goal(goal).examples else _ask_examples(prompts))
    process = given.process or prompts.select("Process?", _PROCESSES, config.execution.process)
    return given.model_copy(update={"goal": goal, "examples": examples, "process": process})


def _goal_problem(goal: str) -> str | None:
    return required(goal) or by(read_goal)(goal)


def _ask_crew(prompts: Prompts, given: Choices) -> tuple[str | None, list[str]]:
    if given.roles:
        return given.preset, given.roles
    presets = load_presets()
    own_roles_last = sorted(presets.values(), key=lambda preset: not preset.stages)
    options = {"auto": "auto: chosen to suit the goal"}
    options |= {preset.name: f"{preset.name}: {preset.description}" for preset in own_roles_last}
    name = given.preset or prompts.select("Preset?", options)
    if name not in presets or presets[name].stages:
        return name, []
    # Roles work in the order in which they are listed, so list them by their kind of step.
    steps = get_args(StepKind)
    roles = sorted(load_roles().values(), key=lambda role: steps.index(role.step))
    return name, prompts.several("Which roles?", {role.name: f"{role.name}: {role.description}" for role in roles})


def _ask_examples(prompts: Prompts) -> list[str]:
    say("Examples become checks, and make the verdict trustworthy. Like either of these:")
    say('    slugify("A b") -> "a-b"        $ python add.py 2 3')
    say("                                   5")
    check = optional(by(lambda example: read_goal("", [example])))
    examples: list[str] = []
    while example := prompts.lines("Another example, if any?" if examples else "An example, if any?", check):
        examples.append(example)
    return examples


def _summarise(choices: Choices, config: Config, unsaved: Profile | None, earlier: Earlier | None) -> None:
    if unsaved:
        backend = f"{profiles.summary(unsaved)} (to be saved as {choices.backend!r})"
    else:
        backend = profiles.describe_backend(choices.backend, config)
    start = {True: " (resumed)", None: " (follow-up)", False: " (started over)"}[choices.resume] if earlier else ""
    examples = read_goal(choices.goal or "", choices.examples).examples
    rows = {
        "Backend": backend,
        "Project": f"{config.projects_dir / (choices.project or '')}{start}",
        "Preset": choices.preset,
        "Roles": ", ".join(choices.roles),
        "From": choices.source,
        "Input": ", ".join(map(str, choices.inputs)),
        "Goal": shorten(earlier.order.goal if earlier and choices.resume else choices.goal or "", 200),
        "Checks": counted(len(examples), "example") if examples else "",
        "Process": choices.process,
    }
    width = max(shutil.get_terminal_size().columns - 1, 40)
    wrapper = textwrap.TextWrapper(width, subsequent_indent=" " * 11, break_long_words=False, break_on_hyphens=False)
    say("\n" + "".join(wrapper.fill(f"  {label:9}{value}") + "\n" for label, value in rows.items() if value))
