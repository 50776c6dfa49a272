"""Changing code that exists. Where the goal is only to reshape it, its behaviour is recorded first."""

from dataclasses import replace

from swarm.checks import pycode
from swarm.checks.cases import Case, make_function
from swarm.checks.probes import Probe, literal_calls, make_probes
from swarm.core.errors import UsageError
from swarm.core.text import counted, fenced
from swarm.drafting.prompt import Need, Section
from swarm.drafting.reply import extract_code
from swarm.drafting.writer import Ask
from swarm.project import tree
from swarm.project.records import Plan
from swarm.steps import reading
from swarm.steps.code import code_step
from swarm.steps.plan import ensure_plan
from swarm.steps.work import Work

MOST_FUNCTIONS = 12


async def refactor_step(work: Work) -> str:
    if not work.run.baseline.files:
        raise UsageError(
            "There is no code to change.", f"Name a folder with --from, or put files in {work.run.project.src}."
        )
    plan = await ensure_plan(work)
    if not reading.only_reshapes(work.run):
        return await code_step(work)
    if not work.evidence.built:
        work.evidence.unshipped = await _record_behaviour(work, plan)
    recorded = counted(len(work.evidence.unshipped), "function")
    return f"{await code_step(work)}\nThe behaviour of {recorded} was recorded before the change."


async def _record_behaviour(work: Work, plan: Plan) -> list[Case]:
    """The model only suggests inputs. The answers are what the code really gave."""
    sources, checker, cases = work.sources, work.checker(plan), []
    paths, going = [file.path for file in plan.files], work.run.order.goal.lower()
    names = [name for name, path in plan.known.items() if path in paths and f"rename {name.lower()}" not in going]
    tests = pycode.parse(
        "\n".join(sources.read(path) for path in sources.paths if tree.is_test(path) and path.endswith(".py"))
    )
    for name in [name for name in names if not name.startswith("_")][:MOST_FUNCTIONS]:
        code = sources.read(plan.known[name])
        if not isinstance(node := pycode.find(pycode.parse(code), name), pycode.Function):
            continue
        calls = literal_calls(tests, [name])[:3]
        if not calls:
            sections = [
                Section(fenced(pycode.text_of(code, node)), Need.IMPORTANT),
                Section(f"Write three calls of {name}, with literal arguments."),
            ]
            reply = await work.writer().ask(
                Ask(name, 0, sections, 120, prefill=f"```python\nprint({name}"), lambda text: text.count("\n") > 4
            )
            lines = extract_code(reply.text, "calls.py").split("\n") + reply.text.split("\n")
            calls = [call for line in dict.fromkeys(lines) for call in literal_calls(pycode.parse(line), [name])]
        probes = [*(Probe.of(call) for call in calls), *make_probes(calls, "")]
        afresh = replace(checker, may_recall=False)
        first, second = [await afresh.run_cases(sources, [probe.case for probe in probes]) for _ in range(2)]
        steady = [
            (probe, a.seen[-1])
            for probe, a, b in zip(probes, first, second, strict=False)
            if a.seen and a.seen == b.seen
        ]
        if lines := list(dict.fromkeys(line for probe, value in steady if (line := probe.pinned(value)))):
            cases.append(
                Case(
                    source=make_function(f"test_{name}_as_before", lines),
                    origin="model",
                    title=f"{name} behaves as before",
                )
            )
    return cases
