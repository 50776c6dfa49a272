"""Contenders that are programs of their own."""

import json
import os
import sys
from pathlib import Path

from bench.contenders.attempt import Attempt, Delivery, program, write_files

CHECKOUT = Path(__file__).resolve().parents[2]
DELIVERED = "projects/p/src"
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}


def swarm(attempt: Attempt, *options: str) -> Delivery:
    """swarm with its defaults. Exit status 0 is its claim that the project works."""
    goal, work = attempt.goal, attempt.work
    write_files(work, {"bench.toml": '[tools]\nsearch = "off"\n'})
    command = program("SWARM", [sys.executable, "-m", "swarm"])
    command += ["run", "--backend", f"{attempt.url}/v1", "--project", "p", "--preset", goal.preset]
    command += ["--goal", goal.goal, "--seed", str(attempt.seed), "--config", "bench.toml", "--no-monitor", "-y"]
    if goal.files:
        write_files(work / "existing", goal.files)
        command += ["--from", "existing"]
    for name, text in goal.inputs.items():
        write_files(work, {name: text})
        command += ["--input", name]
    if attempt.tokens:
        command += ["--budget", str(attempt.tokens)]
    if goal.roles:
        command += ["--roles", ",".join(goal.roles)]
    env = {"XDG_CONFIG_HOME": str(work / "config")}
    if "SWARM" not in os.environ:
        env["PYTHONPATH"] = str(CHECKOUT)
    status = attempt.call([*command, *options], env)
    (work / DELIVERED).mkdir(parents=True, exist_ok=True)
    return Delivery(work / DELIVERED, status)


def aider(attempt: Attempt) -> Delivery:
    """aider at its best for a weak model: whole-file edits, the files named for it, lint and tests on."""
    goal = attempt.goal
    attempt.lay_out()
    settings = attempt.work.parent / "aider-model.yml"
    settings.write_text("- name: openai/local\n  edit_format: whole\n  extra_params: {max_tokens: 1200}\n")
    metadata = attempt.work.parent / "aider-model.json"  # without it aider downloads a price list
    metadata.write_text(json.dumps({"openai/local": {"max_input_tokens": 8192, "litellm_provider": "openai"}}))
    command = [
        *program("AIDER", ["aider"]), "--model", "openai/local",
        "--openai-api-base", f"{attempt.url}/v1", "--openai-api-key", "none", "--yes-always", "--no-git",
        "--model-settings-file", str(settings), "--model-metadata-file", str(metadata),
        "--no-check-update", "--no-show-release-notes", "--no-analytics", "--no-show-model-warnings",
        "--no-detect-urls", "--no-suggest-shell-commands", "--no-pretty", "--message", goal.goal,
    ]  # fmt: skip
    if any(name.startswith("test") for name in goal.files):
        command += ["--auto-test", "--test-cmd", f"{sys.executable} -m pytest -q"]
    for name in goal.inputs:
        command += ["--read", name]
    attempt.call(command + goal.named_files, OFFLINE)
    return Delivery(attempt.work)


def stock_crew(attempt: Attempt) -> Delivery:
    """Four stock CrewAI agents in order, with nothing executed."""
    attempt.lay_out()
    command = [*program("CREW_PYTHON", [sys.executable]), str(CHECKOUT / "bench" / "stock_crew.py")]
    quiet = {
        "CREWAI_DISABLE_TELEMETRY": "true",
        "CREWAI_TRACING_ENABLED": "false",
        "CREWAI_DISABLE_VERSION_CHECK": "true",
    }
    attempt.call([*command, attempt.url, attempt.goal.brief, *attempt.goal.files_to_write], OFFLINE | quiet)
    return Delivery(attempt.work)
