import json

import pytest

from tests.support.jobs import NUMBER, echo, job
from tests.support.model_server import Loop, Status, in_turn


@pytest.fixture
def schema(tmp_path):
    (path := tmp_path / "a schema.json").write_text(json.dumps(NUMBER, indent=2), "utf-8-sig", newline="\r\n")
    return path


def test_stdout_holds_the_answer_alone(tmp_path):
    run = job(tmp_path, echo, "ask", "Why", "{so} [red]é?")
    assert (run.code, run.out) == (0, "Re: Why {so} [red]é?\n")


@pytest.mark.parametrize(
    ("words", "prompt"), [([], "café\n"), (["-"], "café\n"), (["Sum up"], "```\ncafé\n```\n\nSum up")]
)
def test_standard_input_is_the_question_or_its_subject(tmp_path, words, prompt):
    run = job(tmp_path, echo, "ask", *words, stdin="café\r\n".encode("utf-8-sig"))
    assert run.requests[0].prompt == prompt


def test_data_that_does_not_fit_is_asked_for_again_with_the_reason(tmp_path, schema):
    answers = in_turn("Seven.", '{"n": "7"}', 'Here:\n```json\n{"n": 7}\n```')
    run = job(tmp_path, answers, "ask", "How many?", "--schema", schema)
    assert (run.code, json.loads(run.out)) == (0, {"n": 7})
    assert run.requests[0].schema == NUMBER
    assert "$.n: '7' is not of type 'integer'" in run.requests[2].prompt


@pytest.mark.parametrize("reply", ['{"n": 1.5}', '{"n": 1, "m": 1e999}', '{"n": 1', " "])
def test_data_that_never_fits_is_not_printed(tmp_path, schema, reply):
    run = job(tmp_path, in_turn(reply), "ask", "How many?", "--schema", schema)
    assert (run.code, run.out, len(run.requests)) == (1, "", 3)
    assert "No good reply came in 3 tries" in run.err


@pytest.mark.parametrize(
    ("shape", "reply", "meant"),
    [
        ({"type": "array"}, "Rows [3, 7] looked odd but are fine, so none match: []", "[]"),
        (NUMBER, '```json\n{"n": 1}\n```\nThat is wrong.\n```json\n{"n": 2}\n```', '{"n": 2}'),
    ],
)
def test_a_reply_with_two_answers_is_asked_for_again(tmp_path, schema, shape, reply, meant):
    schema.write_text(json.dumps(shape))
    run = job(tmp_path, in_turn(reply, meant), "ask", "Which?", "--schema", schema)
    assert json.loads(run.out) == json.loads(meant)
    assert "different JSON values" in run.requests[1].prompt


def test_an_answer_said_twice_or_beside_other_brackets_is_one_answer(tmp_path, schema):
    run = job(tmp_path, in_turn('By [1] it is {"n":7}:\n```\n{"n": 7}\n```'), "ask", "How many?", "--schema", schema)
    assert (json.loads(run.out), len(run.requests)) == ({"n": 7}, 1)


def test_an_answer_that_is_cut_off_is_not_a_success(tmp_path):
    run = job(tmp_path, in_turn("one two three four five six"), "ask", "Count", "--max-tokens", 3, "--json")
    result = json.loads(run.out)
    assert (run.code, result["status"], len(run.requests)) == (1, "failed", 1)
    assert "cut off after 3 tokens" in result["error"]
    assert result["text"].startswith("one")


def test_a_reply_that_loops_is_sampled_again(tmp_path):
    run = job(tmp_path, in_turn(Loop(), "Done."), "ask", "Go")
    assert (run.out, run.requests[1].temperature) == ("Done.\n", 0.7)


def test_data_may_repeat_itself_but_the_reasoning_before_it_may_not(tmp_path, schema):
    schema.write_text('{"type": "array"}')
    labels = ["positive"] * 60
    run = job(tmp_path, in_turn(Loop(in_reasoning=True), json.dumps(labels)), "ask", "Label", "--schema", schema)
    assert (run.code, json.loads(run.out), len(run.requests)) == (0, labels, 2)
    assert "kept repeating itself" in run.requests[1].prompt


def test_a_prompt_too_long_for_the_window_is_never_cut(tmp_path):
    run = job(tmp_path, echo, "ask", "word " * 2000, window=1024)
    assert (run.code, run.requests) == (1, [])
    assert "window of 1,024 tokens" in run.err


@pytest.mark.parametrize("status", [400, 401])
def test_a_backend_that_refuses_exits_with_3(tmp_path, status):
    assert job(tmp_path, in_turn(Status(status)), "ask", "Why?").code == 3


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"type": "integr"}', "The schema is not valid: $.type"),
        ('{"$schema": 7}', "The schema is not valid"),
        ("{“type”: “integer”}", "curly quotes"),
        ("[]", "is not a JSON Schema"),
        ('{"$ref": "other.json"}', "refers to another document"),
    ],
)
def test_a_bad_schema_is_refused_before_any_request(tmp_path, schema, text, problem):
    schema.write_text(text, "utf-8")
    run = job(tmp_path, echo, "ask", "Why?", "--schema", schema)
    assert (run.code, run.requests) == (2, [])
    assert problem in run.err


@pytest.mark.parametrize("reference", ["#/$defs/gone", "#"])
def test_a_reference_that_leads_nowhere_is_named(tmp_path, schema, reference):
    schema.write_text(json.dumps({"$ref": reference}))
    assert "leads nowhere" in job(tmp_path, in_turn("1"), "ask", "Why?", "--schema", schema).err


@pytest.mark.parametrize(
    ("stdin", "problem"),
    [(b" \n", "no question"), (b"x" * 1_000_001, "limit of 1,000,000"), ("hi".encode("utf-16"), "not UTF-8")],
    ids=["blank", "large", "utf-16"],
)
def test_bad_input_is_refused(tmp_path, stdin, problem):
    run = job(tmp_path, echo, "ask", stdin=stdin)
    assert run.code == 2
    assert problem in run.err
