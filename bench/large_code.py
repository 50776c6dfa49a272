"""swarm on large code, with scripted replies. Prints one JSON line for each trial:

- `feature`: a feature across three files of a real package, which must end as a clean branch.
- `wait`: the time until the first request on a tree of 5,000 files, and that request's size.
- `commands`: the seconds that each command takes on a project of 300 files, where the model takes none.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from bench.bugs import fetch
from bench.command import execute
from bench.judge import python_sources, runner_for
from tests.support.crew import Script, build
from tests.support.model_formats import tokenize
from tests.support.model_server import ScriptedServer, Status
from tests.support.trees import commit, contents, git, repository, write

SWARM = Path(__file__).resolve().parents[1] / "swarm.py"
GOAL = """Add a way to show a share as a percentage, using the maths, string and stats utilities.
percent(1, 4) -> 25.0, percent_text(1, 8) -> '12.5%', share_above([1, 2, 3, 4], 3) -> '25%'"""
FEATURE = {
    "boltons/mathutils.py": ("percent(part, whole)", "", "100 * part / whole"),
    "boltons/strutils.py": ("percent_text(part, whole)", "mathutils import percent", "f'{percent(part, whole):g}%'"),
    "boltons/statsutils.py": (
        "share_above(values, limit)",
        "strutils import percent_text",
        "percent_text(sum(value > limit for value in values), len(values))",
    ),
}
FILES, PROJECT_FILES, FUNCTIONS = 5000, 300, 20


def feature(folder: Path) -> dict[str, object]:
    package = fetch("boltons", "24.0.0")
    repo = repository(folder / "repo", {path: content for path, (content, _) in contents(package).items()})
    plan = [{"path": path, "signatures": [f"def {signature}"]} for path, (signature, _, _) in FEATURE.items()]
    files = {
        path: f"from boltons.{needs}\n\n" * bool(needs) + f"def {signature}:\n    return {value}\n"
        for path, (signature, needs, value) in FEATURE.items()
    }
    script = Script(files=files, plan={"kind": "library", "files": plan, "entry": "boltons/statsutils.py"})

    def answer(asked):
        if not (repo / "NEWS").exists():
            commit(repo, {"NEWS": "The branch moves on meanwhile.\n"})
        return script(asked)

    python = runner_for(["pytest==8.3.4"], package).environment.python
    run = build(folder, answer, "--from", repo, "--python", python, "--preset", "refactor_existing", "--goal", GOAL)
    if run.outcome is None:
        sys.exit(run.err)
    return {
        "lines": sum(code.count(b"\n") for code in python_sources(package).values()),
        "verdict": run.outcome.verdict,
        "reason": run.outcome.reason,
        "checks": f"{run.outcome.checks_passed} of {run.outcome.checks_total}",
        "commits": git(repo, "log", "--format=%s", "main..swarm/p").splitlines(),
        "added, removed": git(repo, "diff", "--numstat", "main", "swarm/p").expandtabs(1).splitlines(),
        "checkout_clean": not git(repo, "status", "--porcelain"),
        "largest_prompt": max(len(tokenize(asked.prompt)) for asked in run.requests),
    }


def write_tree(folder: Path, count: int) -> None:
    def module(number: int) -> str:
        return "".join(f"def step_{number}_{i}(x):\n    y = x + {i}\n    return y * 2\n\n\n" for i in range(FUNCTIONS))

    files = {f"app/part{number // 50}/module{number}.py": module(number) for number in range(count - 1)}
    write(folder, files | {"app/invoice.py": "def invoice_total(lines):\n    return sum(lines)\n"})


def wait(folder: Path) -> dict[str, object]:
    write_tree(folder / "own", FILES)
    first: dict[str, object] = {}

    def answer(asked):
        first.setdefault("seconds", round(time.monotonic() - began, 1))
        first.setdefault("cpu_seconds", round(sum(process.cpu_times()[:4]), 1))
        first.setdefault("prompt_tokens", len(tokenize(asked.prompt)))
        first.setdefault("shows_the_right_file", "invoice_total" in asked.prompt)
        return Status(401, {"error": "That is enough."})

    with ScriptedServer(answer, window=8192) as server:
        options = ["--project", "p", "--from", "own", "--backend", server.url, "-y"]
        began = time.monotonic()
        process = psutil.Popen(
            [sys.executable, SWARM, "run", *options, "--goal", "Round the invoice total"], cwd=folder
        )
        process.wait()
    return first


def commands(folder: Path) -> dict[str, object]:
    def seconds(*words: str) -> float:
        began = time.monotonic()
        subprocess.run([sys.executable, SWARM, *words], cwd=folder, capture_output=True, check=True)
        return round(time.monotonic() - began, 2)

    write_tree(folder / "own", PROJECT_FILES)
    new = {"tax": "n * 2", "fee": "n + 2"}
    script = Script(files={f"app/{name}.py": f"def {name}(n):\n    return {value}\n" for name, value in new.items()})
    goal = "Add app/{0}.py with {0}(n). {0}(2) -> 4, {0}(1) -> {1}, {0}(0) -> {2}"
    with ScriptedServer(script) as server:
        run = ["run", "--project", "p", "--backend", server.url, "-y", "--goal"]
        taken = {"run --from": seconds(*run, goal.format("tax", 2, 0), "--from", "own")}
        taken["follow-up"] = seconds(*run, goal.format("fee", 3, 2))
    taken |= {name: seconds(name, "p") for name in ("report", "diff", "undo")}
    return {**taken, "list": seconds("list"), "rm": seconds("rm", "p", "-y")}


def main() -> None:
    trials = {"feature": feature, "wait": wait, "commands": commands}
    parser = argparse.ArgumentParser(prog="python -m bench.large_code", description=__doc__)
    parser.add_argument("--only", choices=trials)
    only = parser.parse_args().only
    for name in [only] if only else trials:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps({"trial": name, **trials[name](Path(folder))}), flush=True)


if __name__ == "__main__":
    execute(main)
