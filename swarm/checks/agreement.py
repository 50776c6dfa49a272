"""Choosing among candidates that all pass the user's checks, by what they do on other inputs. Pure functions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["claim", "probe", "edge"]  # a claim has an expected answer; an edge may have no answer at all

CLAIM_WEIGHT = 1.0  # a blind test that a candidate meets counts as much as all the others agreeing, or twice that
SURVIVAL_WEIGHT = 0.5
MANY_ANSWERS = 4


@dataclass(frozen=True)
class Observation:
    value: str | None  # None where it crashed
    holds: bool = False  # a claim's expectation was met


@dataclass(frozen=True)
class Behaviour:
    observations: Sequence[Observation]
    fingerprint: str  # equal for the same code, however it is laid out
    independent: bool = True  # written without sight of another candidate or of a test


def is_telling(value: str) -> bool:
    """A test and a version seldom arrive at the same answer by chance, unless it is as short as True or 0."""
    return len(value) > len("False")


def is_yes_or_no(observations: Sequence[Observation]) -> bool:
    return all(each.value in ("True", "False", "yes", "no", None) for each in observations)


def ignores_its_input(observations: Sequence[Observation], claims: int) -> bool:
    """Versions that are broken in different ways all give 0, or an empty text, and so seem to agree. A right one may
    say no to every probe, so a yes or a no is judged by the first `claims` observations, if two expect the other."""
    if is_yes_or_no(observations):
        observations = observations[:claims]
        if sum(not each.holds for each in observations) < 2:
            return False
    answers = [each.value for each in observations if each.value is not None]
    return len(answers) >= MANY_ANSWERS and len(set(answers)) == 1


def choose(pool: Sequence[Behaviour]) -> int:
    """The index of the most credible candidate. A tie keeps the earlier one."""
    voters = [each for each in pool if each.independent]

    def score(candidate: Behaviour) -> float:
        total = 0.0
        for index, seen in enumerate(candidate.observations):
            if seen.value is not None:
                alike = sum(other.observations[index].value == seen.value for other in voters)
                share = alike / max(len(voters), 2)  # a lone voter is no majority
                total += SURVIVAL_WEIGHT + share + CLAIM_WEIGHT * seen.holds * (1 + is_telling(seen.value))
        return round(total, 6)

    return max(range(len(pool)), key=lambda index: (score(pool[index]), -index))


def supporters(chosen: Behaviour, pool: Sequence[Behaviour], kinds: Sequence[Kind]) -> list[Behaviour]:
    """The independent candidates, itself included, that contradict `chosen` nowhere and answer alike somewhere."""

    def agrees(other: Behaviour) -> bool:
        pairs = zip(chosen.observations, other.observations, kinds, strict=True)
        answers = [(a.value, b.value) for a, b, kind in pairs if kind != "edge" and b.value is not None]
        return bool(answers) and all(ours == theirs for ours, theirs in answers)

    return [other for other in pool if other.independent and (other is chosen or agrees(other))]


def split_at(chosen: Behaviour, pool: Sequence[Behaviour], kinds: Sequence[Kind]) -> int | None:
    """The input on which most candidates answer otherwise: the one most worth asking the user about."""

    def dissent(index: int) -> int:
        return sum(other.observations[index].value not in (None, chosen.observations[index].value) for other in pool)

    return max((i for i, kind in enumerate(kinds) if kind != "edge" and dissent(i)), key=dissent, default=None)


def against(index: int, pool: Sequence[Behaviour]) -> int:
    """How many different independent candidates fail a claim, where none meets it."""
    voters = [each for each in pool if each.independent]
    if any(each.observations[index].holds for each in voters):
        return 0
    return len({each.fingerprint for each in voters})
