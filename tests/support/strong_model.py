"""A strong model's replies for the jobs in bench/goals/jobs.toml. They are model-written, in tests/real_jobs/replies.

A job's file holds its `plan`, its `files`, the body of a test for words of each requirement (`tests`), and a sentence
`about` it. `fault` and `wrong` each change one file. The model mends a fault only when a repair shows it the faulty
text, and never sees what is wrong with `wrong`. Like a real one, it must go on from whatever opening it is given.
"""

import json
import re
import textwrap
from pathlib import Path

from bench import goalset
from swarm.checks import pycode
from swarm.core.files import read_toml
from swarm.core.paths import cache_dir
from swarm.core.text import fenced
from swarm.project.project import Project
from tests.support.crew import build

JOBS = goalset.load("jobs")
REPLIES = Path(__file__).parents[1] / "real_jobs/replies"


class StrongModel:
    def __init__(self, job, version="right"):
        self.replies = {key: value for path in REPLIES.glob(f"{job}.*") for key, value in read_toml(path).items()}
        self.right, self.files = self.replies["files"], dict(self.replies["files"])
        self.fault = self.replies["fault"]["instead"] if version == "fault" else None
        if change := self.replies.get(version):
            assert change["right"] in self.right[change["path"]]
            self.files[change["path"]] = self.right[change["path"]].replace(change["right"], change["instead"])

    def __call__(self, asked):
        if asked.schema:
            return self._data(asked.schema["properties"])
        if requirement := re.search(r"Write one pytest test function(.*)", asked.prompt):
            (body,) = (body for words, body in self.replies["tests"].items() if words in requirement[1])
            return _test(asked.prefill, body)
        if "README" in asked.prompt.rpartition("\n\n")[2]:
            return f"{asked.prefill.removesuffix('This')}{self.replies['about']}\n"
        if re.search(r"again, corrected\.|Fix the cause\.", asked.prompt):
            return self._repair(asked)
        name = re.findall(r"(?m)^Write (?:only )?(\S+)\.$", asked.prompt)[-1]
        homes = (code for path, code in self.files.items() if path == name or pycode.find(pycode.parse(code), name))
        return _code(asked.prefill, code) if (code := next(homes, None)) else f"{asked.prefill}\n```"

    def _data(self, keys):
        if "files" in keys:
            return self.replies["plan"]
        return json.dumps({"real": False, "reason": "It is harmless."} if "real" in keys else {"findings": []})

    def _repair(self, asked):
        shown = re.findall(r"(?m)^(\S+):\n```python", asked.prompt)
        sees_it = self.fault and self.fault in asked.prompt
        path = self.replies["fault"]["path"] if sees_it else shown[0]
        code = (self.right if sees_it else self.files)[path]
        if asked.prefill:
            return _code(asked.prefill, code)
        return f"The cause is in `{path}`.\n\n**{path}**\n\n{fenced(code, 'python')}\n\nNo other file needs to change."


def _test(opening, body):
    header, begun = re.fullmatch(r"(?s)(.*def test_\w+\(.*?\):)\n?(.*)", opening).groups()
    body = textwrap.indent(body, "    ")
    assert body.startswith(begun), f"No sound test goes on from {opening!r}"
    return f"{header}\n{body}```"


def _code(opening, code):
    """After a `def` or `class` line, the imports that would have stood above it are not written."""
    fence, _, begun = opening.partition("\n")
    if named := re.match(r"(?:def|class) (\w+)", begun):
        node = pycode.find(pycode.parse(code), named[1])
        code = "\n".join(code.split("\n")[node.lineno - 1 :])
        if not code.startswith(begun):
            code = begun + "\n" + code.partition("\n")[2]
    elif not code.startswith(begun):
        code = f"{begun}{' sys' * (begun == 'import')}\n{code}"
    return f"{fence}\n{code}```"


def run_job(folder, job, model, *args, **server_options):
    """The project's environment is kept between test runs: swarm installs the real packages into it once."""
    goal, project = JOBS[job], Project(folder / "projects", "p")
    if not project.exists:
        assert project.store  # makes the folder swarm's own
        (kept := cache_dir() / "test-environments" / job).mkdir(parents=True, exist_ok=True)
        project.environment.symlink_to(kept)
    for name, text in goal.inputs.items():
        (folder / name).write_text(text, "utf-8")
    inputs = [word for name in goal.inputs for word in ("--input", name)]
    return build(folder, model, "--preset", goal.preset, "--goal", goal.goal, *inputs, *args, **server_options)
