"""Work on a git repository ends as a branch there: a commit a goal, rebased, and checked again."""

import textwrap
from dataclasses import dataclass, replace
from pathlib import Path

from swarm.checks.evidence import Evidence
from swarm.checks.outcomes import Check
from swarm.checks.sources import Sources
from swarm.core.events import Activity
from swarm.core.invocation import command_line
from swarm.core.text import counted
from swarm.project import milestones, tree
from swarm.project.branch import Origin, branch_name, move_branch
from swarm.project.git import Conflict, Git, GitError, Worktree
from swarm.project.history import RESULTS, USER, History, Version
from swarm.project.records import Failure, Outcome, Plan
from swarm.steps import reading
from swarm.steps.work import Run

MESSAGE_WIDTH = 72
UNCOMMITTED = "Add the uncommitted work that the goals build on"
BY_HAND = "Add edits made by hand"


@dataclass(frozen=True)
class _Landing:
    """One way to put the commits on the user's branch."""

    tip: str
    onto: str
    with_uncommitted: bool
    failures: list[Check]


async def deliver(run: Run, outcome: Outcome) -> Outcome:
    """The outcome, with what became of the branch. A check that fails only there fails the run."""
    origin, source = run.store.get(Origin), run.order.source
    if origin is None:
        is_unusable = source and Path(source, ".git").exists()
        return _telling(outcome, f"No branch was made: git finds no commit in {source}.") if is_unusable else outcome
    try:
        news, failures = await _make_branch(run, origin, outcome)
    except GitError as error:
        again = command_line("run", "--project", run.project.name, "--resume")
        return _telling(outcome, f"The work is not on a branch. {error} Then run `{again}`.")
    if failures:
        update = {
            "verdict": "failed",
            "reason": f"{counted(len(failures), 'check')} failed after the rebase. {failures[0].summary}",
            "failures": [*outcome.failures, *(Failure(check=c.title, detail=c.problem) for c in failures[:50])],
        }
        outcome = outcome.model_copy(update=update)
    return _telling(outcome, news)


async def _make_branch(run: Run, origin: Origin, outcome: Outcome) -> tuple[str, list[Check]]:
    git, history, name = Git(Path(origin.folder)), run.project.workspace.history, branch_name(run.project)
    upstream = (origin.branch and git.commit_of(f"refs/heads/{origin.branch}")) or origin.base
    if origin.tip and git.contains(upstream, origin.tip):
        origin = origin.model_copy(update={"merged": origin.delivered})
    if inner := _changed_in_submodules(git, origin, history):
        diff = command_line("diff", run.project.name)
        return f"No branch was made, since {inner[0]} is in a submodule. Take the changes from `{diff}`.", []
    run.store.record(Activity(phase="checking", detail=f"the branch {name}"))
    with git.worktree(run.project.root.resolve() / "_worktree", origin.base) as worktree:
        start, last = _commit_goals(worktree, origin, history, _private(run, git))
        if start == last:
            return f"There is no change to put on {name}.", []
        try:
            landing = await _land(run, worktree, origin, (start, last), upstream, outcome)
            news = f"The work is on the branch {name}, on top of {origin.branch or origin.base[:10]}."
        except Conflict as conflict:
            landing = _unrebased(worktree, origin, start, last)
            news = f"The branch {name} was not rebased: it conflicts with {origin.branch}"
            news += f" in {', '.join(conflict.paths[:10])}."
        if landing.tip == landing.onto:
            return f"{origin.branch} holds these changes already.", landing.failures
        move_branch(run.project, origin, landing.tip)
    run.store.put(origin.model_copy(update={"tip": landing.tip, "onto": landing.onto, "delivered": history.head()}))
    needs = " It needs your uncommitted work, which is its first commit." * landing.with_uncommitted
    return news + needs, landing.failures


def _changed_in_submodules(git: Git, origin: Origin, history: History) -> list[str]:
    entries = (entry.partition("\t") for entry in git.paths("ls-files", "--stage"))
    submodules = tuple(f"{path}/" for details, _, path in entries if details.startswith("160000"))
    return [path for round in origin.goals for path in history.spans(round) if path.startswith(submodules)]


def _private(run: Run, git: Git) -> set[str]:
    """What stays off the branch: the user's secrets, data that git does not have, and results made from it."""
    authors = run.project.workspace.history.authors()
    inputs = milestones.input_names(run.store) - set(git.paths("ls-files"))
    return {
        path
        for path, author in authors.items()
        if author == RESULTS or (author == USER and (path in inputs or tree.is_secret(path)))
    }


def _commit_goals(worktree: Worktree, origin: Origin, history: History, private: set[str]) -> tuple[str, str]:
    """Returns the commit that the goals start from, and the last. They are made anew from the project's history each
    time, so a goal that was resumed is still one commit, and one that was undone is none."""
    steps = []
    for round, goal in origin.goals.items():
        if spans := history.spans(round).values():
            steps += [(min(before for before, _ in spans), BY_HAND), (max(after for _, after in spans), _message(goal))]
    if not steps:
        return origin.base, origin.base
    first = max(steps[0][0], origin.merged)
    steps = [(first, UNCOMMITTED), *(step for step in [*steps, (history.head(), BY_HAND)] if step[0] > first)]
    worktree.write(dict.fromkeys(origin.prefix + path for path in origin.deleted))
    commits, snapshots = [], history.snapshots()
    users = {path for path, author in history.authors().items() if author == USER}
    old: dict[str, Version] = {}
    for snapshot, message in steps:
        new = history.tree(snapshot)
        changed = {path: new.get(path) for path in {*old, *new} - private if old.get(path) != new.get(path)}
        worktree.write({origin.prefix + path: version and history.file(version) for path, version in changed.items()})
        ignored = worktree.paths("ls-files", "-oi", "--exclude-standard")
        worktree.write(dict.fromkeys(path for path in ignored if path.removeprefix(origin.prefix) in users))
        commits.append(worktree.commit(message, snapshots[snapshot - 1].time))
        old = new
    return commits[0], commits[-1]


async def _land(
    run: Run, worktree: Worktree, origin: Origin, commits: tuple[str, str], upstream: str, outcome: Outcome
) -> _Landing:
    """The user's uncommitted work stays off the branch, unless the goals do not apply or do not pass without it."""
    (start, last), landings, conflicts = commits, [], []
    for after in dict.fromkeys([start, origin.base]):
        try:
            tip = worktree.rebase(after, last, upstream)
        except Conflict as conflict:
            conflicts.append(conflict)
            continue
        is_as_checked = worktree.ask("diff", "--quiet", last, tip) is not None
        failures = [] if is_as_checked else await _new_failures(run, worktree.folder / origin.prefix, outcome)
        landings.append(_Landing(tip, upstream, after != start, failures))
        if not failures:
            break
    if not landings:
        raise conflicts[-1]
    return min(landings, key=lambda landing: len(landing.failures))


def _unrebased(worktree: Worktree, origin: Origin, start: str, last: str) -> _Landing:
    onto = origin.onto or origin.base
    try:
        return _Landing(worktree.rebase(start, last, onto), onto, False, [])
    except Conflict:
        return _Landing(last, origin.base, start != origin.base, [])


async def _new_failures(run: Run, folder: Path, outcome: Outcome) -> list[Check]:
    if run.runner is None:
        return []
    sources = Sources.of(run.project.workspace)
    plan = run.store.get(Plan) or reading.last_resort(run, sources)
    checker = run.checker(plan, Evidence.total(run.evidence_by_task().values()))
    runner = replace(run.runner, source=folder)
    # The user's branch may have dropped or renamed tests since.
    baseline = checker.baseline.model_copy(update={"reach": {}})
    results = await replace(checker, runner=runner, baseline=baseline).check(sources, final=True)
    known = {failure.check for failure in outcome.failures}
    return [check for check in results.failures if check.title not in known]


def _message(goal: str) -> str:
    """Its first sentence as the subject, and all of it below where there is more."""
    goal = goal.replace("\0", "").strip()
    sentence = goal.partition("\n")[0].partition(". ")[0].rstrip(". ")
    subject = textwrap.shorten(sentence, MESSAGE_WIDTH, placeholder="...")
    lines = (textwrap.fill(line, MESSAGE_WIDTH, break_long_words=False) for line in goal.split("\n"))
    return subject if subject == goal.rstrip(".") else "\n".join([subject, "", *lines])


def _telling(outcome: Outcome, news: str) -> Outcome:
    return outcome.model_copy(update={"reason": f"{outcome.reason} {news}"})
