"""Contenders that only ask the model for whole files."""

import itertools
import json
import re
import time
from pathlib import Path
from typing import Any

import httpx

from bench.contenders.attempt import Attempt, Delivery, write_files
from bench.judge import run_python
from bench.recording import Chunk, cost
from swarm.checks.examples import read_examples

REPLY_TOKENS, GOAL_TOKENS = 900, 2000
TEMPERATURE = 0.7
EXAMPLES_S = 15
PASSED, FAILED, UNCONFIRMED = 0, 1, 4


def one_shot(attempt: Attempt) -> Delivery:
    """What a person gets from a chat window: one greedy reply a file, pasted by hand."""
    attempt.lay_out()
    for name in attempt.goal.files_to_write:
        reply, _ = _ask(attempt, [_request(attempt, name)], temperature=0, max_tokens=REPLY_TOKENS)
        block = re.search(r"```\w*\n(.*?)```", reply, re.S)
        write_files(attempt.work, {name: block[1] if block else reply})
    return Delivery(attempt.work)


def sample(attempt: Attempt) -> Delivery:
    """Fresh samples until one passes the goal's examples. Failing that, the first of those that passed the most."""
    attempt.lay_out()
    names = attempt.goal.files_to_write
    examples = [example.model_dump() for example in read_examples(attempt.goal.goal)]
    seeds, deadline = itertools.count(attempt.seed * 1000), time.monotonic() + attempt.seconds
    left = attempt.tokens or GOAL_TOKENS
    best: tuple[int, dict[str, str]] = (-1, {})
    while left > 0 and time.monotonic() < deadline:
        files = {}
        for name in names:
            files[name], spent = _draw(attempt, name, next(seeds), min(max(left, 1), REPLY_TOKENS))
            left -= max(spent, 1)
        write_files(attempt.work, files)
        passed = _count_passed(attempt, examples) if all(itertools.starmap(_compiles, files.items())) else -1
        if passed == len(examples):
            return Delivery(attempt.work, PASSED if examples else UNCONFIRMED)
        if passed > best[0]:
            best = (passed, files)
    write_files(attempt.work, best[1])
    return Delivery(attempt.work, FAILED)


def _draw(attempt: Attempt, name: str, seed: int, tokens: int) -> tuple[str, int]:
    fence = f"```{_language(name).lower()}\n"
    messages = [_request(attempt, name), {"role": "assistant", "content": fence}]
    reply, spent = _ask(attempt, messages, temperature=TEMPERATURE, seed=seed, max_tokens=tokens, stop=["\n```"])
    return reply.removeprefix(fence).partition("\n```")[0] + "\n", spent  # some servers repeat the prefill


def _compiles(name: str, code: str) -> bool:
    try:
        return bool(code.strip() and (not name.endswith(".py") or compile(code, name, "exec")))
    except SyntaxError, ValueError:
        return False


def _count_passed(attempt: Attempt, examples: list[dict[str, Any]]) -> int:
    script = Path(__file__).with_name("try_examples.py").read_text("utf-8")
    given = json.dumps({"files": attempt.goal.files_to_write, "examples": examples})
    return run_python(attempt.goal, attempt.work, script, given, EXAMPLES_S).stdout.splitlines().count("PASSED")


def _language(name: str) -> str:
    return "JavaScript" if name.endswith(".js") else "Python"


def _request(attempt: Attempt, name: str) -> dict[str, str]:
    goal, language = attempt.goal, _language(name)
    current = f"\n\nCurrent {name}:\n```{language.lower()}\n{goal.files[name]}```" if name in goal.files else ""
    task = f"Write the complete file {name} in one {language} code block."
    return {"role": "user", "content": f"{goal.brief}{current}\n\n{task}"}


def _ask(attempt: Attempt, messages: list[dict[str, str]], **options: object) -> tuple[str, int]:
    """The reply of the server's first model, and how many tokens it took."""
    with httpx.Client(base_url=f"{attempt.url}/v1", timeout=attempt.seconds, trust_env=False) as client:
        model = client.get("/models").raise_for_status().json()["data"][0]["id"]
        body = {
            "model": model,
            "messages": messages,
            "stream": True,
            "stream_options": {"include_usage": True},
            **options,
        }
        lines = client.post("/chat/completions", json=body).raise_for_status().text.split("\n")
    chunks = [Chunk.parse(line[5:].strip()) for line in lines if line.startswith("data:")]
    return "".join(chunk.text for chunk in chunks), cost(chunks)[1]
