"""The verdict, as a pure function of the final checks and the evidence."""

import re
from dataclasses import dataclass

from swarm.checks.evidence import Evidence
from swarm.checks.outcomes import Check, Results
from swarm.checks.topics import option_for
from swarm.core.text import counted
from swarm.project.records import Requirement, Verdict

AMPLE_EXAMPLES = 3  # so many of the user's own need no second opinion
_ASKS_TO_KEEP = re.compile(
    r"(?i)^\W*(?:keep|leave|do not|don't|without|everything else|all else)\b.*\b(?:work|chang|break|same|behavio|pass)"
    r"|^\W*(?:\w+ )?behaviou?r (?:must|should) (?:not change|stay|remain)"
)
_ERROR = re.compile(r"\b[A-Z]\w*(?:Error|Exception)\b")
_HANDLES = re.compile(r"(?i)\b(?:exits?|prints?|catch\w*|responds?|[45]\d\d)\b")


@dataclass(frozen=True)
class Facts:
    requirements: list[str]
    results: Results
    evidence: Evidence
    entry_ran: bool
    obstacle: str = ""  # why nothing could be run, with its remedy
    fixed: frozenset[str] = frozenset()  # the user's own checks that failed before this round
    needs_sample: bool = False  # the code is for an outside service, or the user's data, and they gave no sample
    reshapes: bool = False  # the goal only asks to rearrange code
    shape_checked: bool = False  # it named new definitions, which a check can look for


def judge(facts: Facts) -> tuple[Verdict, str, list[Requirement]]:
    requirements = [_weigh(index, facts) for index in range(len(facts.requirements))]
    if failures := facts.results.failures:
        return "failed", f"{counted(len(failures), 'check')} failed. {failures[0].summary}", requirements
    if unfixed := [finding for finding in facts.evidence.findings if finding.status == "reproduced"]:
        return "failed", f"A finding was reproduced and is not fixed: {unfixed[0].problem}", requirements
    if facts.obstacle or not facts.entry_ran:
        return "unconfirmed", facts.obstacle or "Nothing fails, but no check ran the entry point.", requirements
    if open_count := sum(requirement.status != "confirmed" for requirement in requirements):
        reason = (
            f"Nothing fails, but {open_count} of {counted(len(requirements), 'requirement')} could not be confirmed."
        )
        return "unconfirmed", reason, requirements
    return "passed", "The entry point ran, nothing fails, and every requirement is confirmed.", requirements


def _weigh(index: int, facts: Facts) -> Requirement:
    text, evidence, checks = facts.requirements[index], facts.evidence, facts.results.checks
    blind = {test.id: test.source for test in evidence.blind_tests if test.requirement in (index, None)}
    examples = [c for c in checks if c.origin == "example" and c.case and c.case.requirement == index]
    tests = [c for c in checks if c.id in blind]
    if failed := [check.summary for check in [*examples, *tests] if not check.passed]:
        return Requirement(text=text, status="failed", evidence=failed)

    agreements = [each for each in evidence.agreements if index in each.requirements]
    own = _users_tests(text, facts)
    shown = [*own, *(f"Your example holds: {check.title}" for check in examples)]
    shown += [f"A test written without sight of the code passes: {check.id}" for check in tests]
    shown += [
        f"{each.candidates} of {each.out_of} independent versions of {each.subject}"
        f" agree on {counted(each.inputs, 'input')}"
        for each in agreements
        if each.candidates > 1
    ]
    sources = " ".join([*(blind[check.id] for check in tests), *(c.case.source for c in examples if c.case)])
    agreeing = min((each.candidates for each in agreements), default=1)
    needed = max([evidence.candidates_needed, *(each.needed for each in agreements)])
    question = next((each.text for each in evidence.questions if index in each.requirements), "")
    is_handled = examples and _HANDLES.search(text) and "raise" not in text  # as in "on a ValueError it exits with 2"
    errors = [] if is_handled else _ERROR.findall(text)
    untested = [error for error in errors if error not in sources + _strays(error, facts)]

    if facts.obstacle:
        doubt = facts.obstacle
    elif own and facts.reshapes and not facts.shape_checked and not _ASKS_TO_KEEP.search(text):
        doubt = "Its behaviour is kept, but no check can judge its shape. Read the change with `swarm diff`."
    elif own:
        doubt = ""
    elif facts.needs_sample and not examples:
        doubt = "Give real data or a saved response with --input and --no-resume. An invented one confirms nothing."
    elif question or not shown:
        doubt = question or f"Give an example of it with {option_for(index, facts.requirements)}."
    elif untested:
        doubt = f"No check made it raise {untested[0]}. Give an example with {option_for(index, facts.requirements)}."
    elif agreeing < needed and len(examples) < AMPLE_EXAMPLES:
        doubt = "Too few independent versions of the code agree to trust this model's work."
        doubt += f" {AMPLE_EXAMPLES} examples of it would settle it, each with {option_for(index, facts.requirements)}."
    else:
        doubt = ""
    return Requirement(text=text, status="unconfirmed" if doubt else "confirmed", evidence=shown, would_settle=doubt)


def _strays(error: str, facts: Facts) -> str:
    """Where only one requirement names an error, a test that raises it is about that one, whichever it was for."""
    is_named_once = sum(error in text for text in facts.requirements) == 1
    return " ".join(test.source for test in facts.evidence.blind_tests) if is_named_once else ""


def _users_tests(text: str, facts: Facts) -> list[str]:
    """A change is confirmed only by a check that failed before it; keeping things as they are, by one that passed."""
    checks = facts.results.checks
    if facts.fixed and facts.fixed <= {check.id for check in checks if check.passed}:
        return [f"Failed before, and passes now: {name}" for name in sorted(facts.fixed)[:5]]
    blind = {test.id for test in facts.evidence.blind_tests}
    earlier: list[Check] = [c for c in checks if c.origin in ("user", "model") and c.id not in blind and c.passed]
    if earlier and not facts.results.failures and (facts.reshapes or _ASKS_TO_KEEP.search(text)):
        return [f"{counted(len(earlier), 'test')} from before the change still pass"]
    return []
