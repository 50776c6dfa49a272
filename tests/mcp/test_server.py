"""The server, driven by the official client."""

import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client, ClientSession, StdioServerParameters, stdio_client

from swarm.core.config import Config
from swarm.mcp import job as jobs
from swarm.mcp.desk import Desk
from swarm.mcp.server import build_server
from swarm.project.project import Project
from swarm.project.records import Order
from tests.support.crew import CONFIG, Script
from tests.support.jobs import NUMBER, commit, echo, reviewer, write_tasks
from tests.support.model_server import ScriptedServer, Stall, in_turn

GOAL = "add.py with add(a, b), which returns the sum. add(1, 2) -> 3"
CODE = "def add(a, b):\n    return a + b\n"
TEST = "from add import add\n\ndef test_sum():\n    assert add(5, 7) == 12\n    assert add(-1, 1) == 0\n"


class Caller:
    def __init__(self, session, server):
        self.session, self.server = session, server

    async def __call__(self, tool, **arguments):
        result = await self.session.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def refusal(self, tool, **arguments):
        result = await self.session.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def until(self, job, condition):
        while not condition(status := await self("status", job=job, wait=0.2)):
            assert status["state"] == "running", status
        return status

    async def finish(self, **order):
        job = (await self("start", order=order))["job"]
        await self.until(job, lambda status: status["state"] != "running")
        return await self("results", job=job)


@pytest.fixture
def root(tmp_path, monkeypatch):
    (root := tmp_path / "my work").mkdir()
    monkeypatch.chdir(root)
    return root


@asynccontextmanager
async def in_process(folders, answer, **options):
    with ScriptedServer(answer, **options) as server:
        desk = Desk(folders, Config(), server.url)
        try:
            async with Client(build_server(desk)) as session:
                yield Caller(session, server)
        finally:
            await desk.close()


async def test_over_stdio_it_runs_a_batch_and_a_project_that_is_cancelled_and_resumed(tmp_path, root):
    (tmp_path / "c.toml").write_text(CONFIG)
    (root / ".env").write_text("A=1", "utf-16")
    (root / "json.py").write_text("raise SystemExit('The folder was imported from.')")
    checkout = str(Path(__file__).parents[2])
    with ScriptedServer(lambda asked: '{"n": 1}') as server:
        arguments = ["-m", "swarm", "mcp", str(root), "--backend", server.url, "--config", str(tmp_path / "c.toml")]
        command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=checkout)
        async with stdio_client(command, sys.__stderr__) as streams, ClientSession(*streams) as session:
            assert "keep each task small" in (await session.initialize()).instructions
            call = Caller(session, server)
            tools = {tool.name for tool in (await session.list_tools()).tools}
            assert tools == {"ask", "batch", "review", "gate", "start", "status", "results", "cancel"}

            batch = await call("batch", tasks=[{"id": "a", "prompt": "Count", "schema": NUMBER}, {"id": "b"}])
            assert {row["id"]: row.get("data") for row in batch["results"]} == {"a": {"n": 1}, "b": None}

            server.answer = in_turn(Stall())
            job = (await call("start", order={"kind": "project", "name": "p", "goal": GOAL}))["job"]
            await call.until(job, lambda status: len(server.requests) > 1)
            assert (await call("cancel", job=job))["state"] == "cancelled"
            assert not Project(root / "projects", "p").is_running

            server.answer = Script(files={"add.py": CODE}, tests={"": TEST})
            run = await call.finish(kind="project", name="p")
    assert (run["state"], run["verdict"], run["done"]) == ("finished", "passed", run["total"]), run
    assert Path(run["results"][0]["src"]) == root / "projects/p/src"
    assert (root / "projects/p/src/add.py").read_text() == CODE


async def test_ask_gate_and_review(root):
    commit(root, {"a.py": "a = 1  # BUG\n"})
    async with in_process([root], lambda asked: reviewer(asked) if asked.system else '{"n": 1}') as call:
        assert (await call("ask", prompt="Count", schema=NUMBER, files=["a.py"]))["data"] == {"n": 1}
        assert "a = 1" in call.server.requests[0].prompt
        assert (await call("gate", task="Use swarm for this"))["decision"] == "FORCE_SWARM"
        assert (await call("review"))["files"] == []
        assert [each["line"] for each in (await call("review", range="HEAD"))["findings"]] == [1]
        assert "There is no commit 'x'" in await call.refusal("review", range="x")


async def test_it_reads_only_under_its_folders(tmp_path, root):
    commit(outside := tmp_path / "my work too", {"a.py": "private = 1"})
    (root / "link").symlink_to(outside)
    Project(root / "projects", "old").store.put(Order(goal="g", preset="", stages=[], inputs=[str(outside)]))
    (root / "projects" / "linked").symlink_to(outside)
    async with in_process([root], echo) as call:
        for folder in (str(outside), "../my work too", "link"):
            orders = [{"kind": "batch", "file": f"{folder}/a.py"}, {"kind": "review", "folder": folder}]
            orders += [
                {"kind": "project", "name": "p", "goal": "g", **p} for p in ({"source": folder}, {"inputs": [folder]})
            ]
            for order in orders:
                assert "is outside" in await call.refusal("start", order=order)
            assert "is outside" in await call.refusal("ask", prompt="Read", cwd=folder, files=["a.py"])
            batch = await call("batch", tasks=[{"id": 1, "prompt": "Read", "cwd": folder, "files": ["a.py"]}])
            assert "is outside" in batch["results"][0]["error"]
        for name in ("old", "linked"):
            assert "is outside" in await call.refusal("start", order={"kind": "project", "name": name})
    assert call.server.requests == []


async def test_with_no_folder_it_reads_nothing(root):
    (root / "a.txt").touch()
    async with in_process([], echo) as call:
        assert (await call("ask", prompt="Hi"))["text"] == "Re: Hi"
        assert "Start `swarm mcp` with" in await call.refusal("ask", prompt="Read", files=["a.txt"])
        assert "needs a folder" in await call.refusal("start", order={"kind": "project", "name": "p", "goal": "g"})


async def test_a_long_batch_is_cancelled_resumed_and_read_in_pages(root, monkeypatch):
    monkeypatch.setattr(jobs, "PAGE_CHARACTERS", 400)
    order = {"kind": "batch", "file": write_tasks(root, 10).name}
    async with in_process([root], in_turn("a", "b", Stall(), "c")) as call:
        job = (await call("start", order=order))["job"]
        await call.until(job, lambda status: len(call.server.requests) == 3)
        assert (await call("results", job=job))["next_offset"] == 2
        assert (await call("cancel", job=job))["state"] == "cancelled"

        pages = [await call.finish(**order)]
        while offset := pages[-1]["next_offset"]:
            pages.append(await call("results", job=pages[0]["job"], offset=offset))
        assert len(pages) > 2
        assert "".join(row["text"] for page in pages for row in page["results"]) == "ab" + "c" * 8
        assert [each["resumed"] for each in (await call("status"))["jobs"]] == [0, 2]
        assert "There is no job" in await call.refusal("cancel", job="nope")


async def test_a_backend_that_is_down_is_named_and_tried_again_at_the_next_call(root):
    async with in_process([root], echo) as call:
        call.server.stop()
        assert call.server.url in await call.refusal("batch", tasks=[{"id": 1, "prompt": "Hi"}])
        call.server.start()
        assert (await call("ask", prompt="Hi"))["status"] == "ok"


async def test_a_run_that_cannot_start_says_why(root):
    async with in_process([root], echo) as call:
        run = await call.finish(kind="project", name="p", goal="--help", budget="lots")
    assert run["state"] == "stopped"
    assert run["error"].startswith("Cannot read the budget 'lots'")
