"""The tester's work: blind tests, settled against the code, and shipped as a suite that runs."""

import ast
from collections import defaultdict

from swarm.checks import claims, pycode
from swarm.checks.cases import Case, render_suite
from swarm.checks.checker import Checker
from swarm.checks.evidence import BlindTest
from swarm.checks.probes import literal_calls, round_trips
from swarm.checks.renaming import renamed_examples
from swarm.core.text import counted, shorten
from swarm.drafting.tidy import tidy
from swarm.steps import reading
from swarm.steps.blind_tests import write_test
from swarm.steps.foreign_tests import foreign_tests
from swarm.steps.plan import ensure_plan
from swarm.steps.settle import is_stateless, settle
from swarm.steps.work import Work

TRIES = 2
_HOLLOW = "def __getattr__(name):\n    return lambda *args, **options: None\n"


async def tests_step(work: Work) -> str:
    run, plan = work.run, await ensure_plan(work)
    checker = work.checker(plan)
    if not checker.surface.is_python:
        return await foreign_tests(work, checker)
    examples = [case for case in checker.cases if case.origin == "example"]
    tests = [case for case in checker.cases if case.name.endswith("_as_before")]
    if await _needs_tests(work, checker):
        written = await _write_tests(work, checker, examples)
        kept, pinned = await settle(work, checker, written) if checker.can_run else (written, [])
        tests += [*kept, *pinned]

    own_file = run.test_file(checker.surface.stem.replace("-", "_") + "_more" * (checker.surface.stem == "examples"))
    for path, cases, docstring in [
        (run.examples_file, examples, "The examples in the goal."),
        (own_file, tests, "Model-written from the goal, without sight of the code."),
    ]:
        if cases:
            work.stage({path: await tidy(render_suite(cases, checker.surface, docstring), path)}, work.role)
    if checker.can_run:
        await _record_blind_tests(work, checker, own_file, [test for test in tests if test.requirement is not None])
    dropped = f" Dropped {counted(work.evidence.claims_wrong, 'assertion')}." * bool(work.evidence.remarks)
    return f"Shipped {counted(len(examples), 'example')} and {counted(len(tests), 'test')}.{dropped}"


async def _needs_tests(work: Work, checker: Checker) -> bool:
    """An unreliable model's tests of code that already fails could not be settled, and would only mislead."""
    if work.run.baseline.to_fix or reading.only_reshapes(work.run):
        return False
    return work.all_evidence.is_reliable or not (await checker.check(work.sources)).failures


async def _write_tests(work: Work, checker: Checker, examples: list[Case]) -> list[Case]:
    code = "\n".join(work.sources.read(file.path) for file in checker.surface.plan.files if file.path.endswith(".py"))
    tests = [*round_trips(checker.goal.examples), *renamed_examples(checker.goal, examples, code)]
    for index, requirement in enumerate(checker.surface.plan.requirements):
        errors = [error for error in checker.goal.raises if error in requirement]
        own: list[Case] = []
        wants_a_no = _expects_only_yes([*examples, *tests])
        for attempt in range(TRIES):
            for test in await write_test(work, checker, index, attempt, [*tests, *own], wants_a_no):
                own += filter(None, [_grounded(work, checker, test, examples)])
            raised = [claims.expected_error(each) for test in own for each in test.function.body]
            wants_a_no = _expects_only_yes([*examples, *tests, *own])
            if own and not wants_a_no and (not errors or (errors[0] in raised and "" in raised)):
                break
        tests += own
    return tests


def _expects_only_yes(tests: list[Case]) -> bool:
    """Code that says yes to everything would pass them."""
    assertions = (each for test in tests for each in test.function.body if claims.is_assertion(each))
    return set(map(claims.expected_answer, assertions)) == {"True"}


def _grounded(work: Work, checker: Checker, test: Case, examples: list[Case]) -> Case | None:
    """Without the assertions that need no running to rule out: the user has already answered them, or they expect an
    error that the goal never mentions, or they pass another type than the user's examples do."""
    stateless = is_stateless(checker.surface)
    answered = {ast.dump(s) for case in examples for each in case.function.body if (s := claims.subject_of(each))}
    shapes: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for call in (call for case in examples for call in literal_calls(case.function, checker.surface.homes)):
        shapes[ast.unparse(call.func)].add(_shape(call))
    may_raise = checker.goal.raises or checker.surface.plan.by_model or "error" in checker.goal.text.lower()
    ruled_out: list[int] = []
    seen: set[str] = set()
    is_new = False
    for claim in claims.split(test, stateless):
        subject, calls = claims.subject_of(claim.assertion), literal_calls(claim.assertion, shapes)
        is_repeat = stateless and claim.stands_alone and subject and ast.dump(subject) in answered | seen
        is_copy = claim.repeats(examples)
        is_invented = claims.expected_error(claim.assertion) and not may_raise
        is_misshapen = not claims.expected_error(claim.assertion) and any(
            not any(_shape(call)[: len(shape)] == shape[: len(call.args)] for shape in shapes[ast.unparse(call.func)])
            for call in calls
        )
        seen |= {ast.dump(subject)} if subject else set()
        if is_repeat or is_invented or is_misshapen or (is_copy and stateless):
            ruled_out.append(claim.position)
        elif not is_copy:  # a copy stays where later lines may rely on what it did
            is_new = True
        if is_invented or is_misshapen:
            work.evidence.claims_wrong += 1
            work.evidence.remarks.append(
                f"Dropped `{shorten(claim.case.title, 100)}`: the goal gives no ground for it."
            )
    return claims.without(test, ruled_out, stateless) if is_new else None


def _shape(call: ast.Call) -> tuple[str, ...]:
    return tuple(type(ast.literal_eval(argument)).__name__.replace("float", "int") for argument in call.args)


async def _record_blind_tests(work: Work, checker: Checker, path: str, tests: list[Case]) -> None:
    """A test is evidence only if it fails on the code as it was before, or on code that does nothing."""
    before = work.run.as_it_was(work.sources, checker.surface.plan, _HOLLOW)
    for test, check in zip(tests, await checker.run_cases(before, tests), strict=True):
        if not check.passed and not (work.run.order.inputs and _invents_data(test, checker)):
            work.evidence.blind_tests.append(
                BlindTest(id=f"{path}::{test.name}", requirement=test.requirement, source=test.source)
            )


def _invents_data(test: Case, checker: Checker) -> bool:
    """What the user asked for must hold on their own data. Refusals and the architect's additions need none."""
    is_added = test.requirement is not None and test.requirement >= len(checker.goal.requirements)
    uses_real_data = any(name in test.source + test.support for name in checker.surface.data)
    return not (is_added or "pytest.raises" in test.source or uses_real_data or _reads_by_default(test, checker))


def _reads_by_default(test: Case, checker: Checker) -> bool:
    """It starts the program bare, which then opens the real input, and makes up no file of its own."""
    return (
        checker.surface.plan.kind == "command"
        and "run()" in test.source
        and "open" not in pycode.names_in(test.function)
        and ".write" not in test.source
        and ".to_csv" not in test.source
    )
