import pytest

from swarm.checks.agreement import Behaviour, Observation, against, choose, split_at, supporters
from swarm.checks.cases import Case
from swarm.checks.evidence import Agreement, BlindTest, Evidence, Question
from swarm.checks.outcomes import Check, Results
from swarm.checks.verdict import Facts, judge

EXAMPLE = Check("e", "f(1) -> 2", "example", True, case=Case(source="", origin="example", title="", requirement=0))
OFTEN_WRONG = {"drafts_right": 1, "drafts_wrong": 9}


def agreed(candidates):
    return [Agreement(subject="f", candidates=candidates, needed=1, out_of=3, inputs=4, requirements=[0])]


def verdict(checks=(EXAMPLE,), text="It adds one.", facts={}, **evidence):  # noqa: B006
    return judge(Facts([text], Results(list(checks)), Evidence(**evidence), **{"entry_ran": True} | facts))[0]


@pytest.mark.parametrize(
    ("expected", "given"),
    [
        ("passed", {}),
        ("failed", {"checks": [EXAMPLE, Check("t", "t", "model", False)]}),
        ("unconfirmed", {"checks": []}),
        ("unconfirmed", {"facts": {"entry_ran": False}}),
        ("unconfirmed", {"facts": {"obstacle": "No sandbox."}}),
        ("unconfirmed", {"text": "It raises ValueError on text."}),
        ("unconfirmed", {"questions": [Question(text="?", requirements=[0])]}),
        ("unconfirmed", OFTEN_WRONG),
        ("unconfirmed", OFTEN_WRONG | {"agreements": agreed(2)}),
        ("passed", OFTEN_WRONG | {"agreements": agreed(3)}),
        ("passed", OFTEN_WRONG | {"checks": [EXAMPLE] * 3}),
    ],
)
def test_the_verdict_follows_from_the_evidence(expected, given):
    assert verdict(**given) == expected


def test_a_model_s_test_confirms_unless_it_had_to_invent_the_data():
    given = {"checks": [Check("t", "t", "model", True)], "blind_tests": [BlindTest(id="t", requirement=0)]}

    assert verdict(**given) == "passed"
    assert verdict(**given, facts={"needs_sample": True}) == "unconfirmed"


def version(*values, independent=True):
    return Behaviour([Observation(value) for value in values], repr(values), independent)


def test_the_majority_wins_and_a_tie_keeps_the_first():
    odd, usual = version("1", "9"), version("1", "2")

    assert choose([odd, usual, version("1", "2")]) == 1
    assert choose([odd, usual]) == 0
    assert split_at(usual, [odd, usual], ["probe", "probe"]) == 1


def test_a_repaired_copy_has_no_vote_and_a_crash_is_no_support():
    first, copy, crashing = version("1"), version("1", independent=False), version(None)

    assert supporters(first, [first, copy, crashing], ["probe"]) == [first]
    assert choose([crashing, first]) == 1


def test_the_same_code_drawn_twice_counts_once_against_a_test():
    assert against(0, [version("1"), version("1")]) == 1
    assert against(0, [version("1"), version("2")]) == 2
    assert against(0, [version("1"), version("2"), Behaviour([Observation("3", holds=True)], "")]) == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Its behaviour must not change.", "passed"), ("Keep it working.", "passed"), ("Use sum().", "unconfirmed")],
)
def test_earlier_tests_confirm_only_that_behaviour_is_kept(text, expected):
    assert verdict([Check("t", "t", "user", True)], text, {"reshapes": True}) == expected
