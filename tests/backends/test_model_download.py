"""The real download, against a hub on loopback."""

import asyncio
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.backends.servers import models
from swarm.backends.servers.download import pick_gguf
from swarm.core.errors import BackendError, UsageError
from swarm.core.events import Activity, Notice

CONTENT = b"GGUF" * 500_000
SMALL = models.DEFAULTS[-2]


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.asked += 1
        repository = SMALL.name.split(":")[0]
        listing = json.dumps({"id": repository, "siblings": [{"rfilename": "small-q4_k_m.gguf"}]}).encode()
        body = listing if self.path.startswith("/api/") else CONTENT
        self.send_response(self.server.status if repository in self.path else 403)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        if self.command == "GET" and body is CONTENT and self.server.stalls:
            self.wfile.write(body[:1000])
            self.server.stalled.set()
            self.rfile.read()
        elif self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.status, server.stalls, server.stalled = 0, 200, False, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield server
        server.shutdown()


async def test_a_refusal_is_said_the_next_is_taken_and_then_no_network_is_needed(hub):
    events = []
    path, window = await models.default_model(8 * 2**30, events.append)
    assert (path.read_bytes(), window) == (CONTENT, SMALL.window)
    refusal, announcement, *progress = events
    assert "Qwen3-4B" in refusal.text
    assert "403" in refusal.text
    assert isinstance(announcement, Notice)
    assert "Qwen2.5-Coder-1.5B-Instruct-GGUF (2 MB)" in announcement.text
    assert all(isinstance(event, Activity) and event.phase == "downloading" for event in progress)
    assert progress[-1].fraction == 1

    asked = hub.asked
    assert await models.default_model(64 * 2**30, events.append) == (path, window)
    assert hub.asked == asked


async def test_a_download_that_is_cut_short_is_not_taken_for_whole(hub, tmp_path):
    hub.stalls = True
    download = asyncio.create_task(models.named_model(SMALL.name, print))
    assert await asyncio.to_thread(hub.stalled.wait, 60)
    download.cancel()
    await asyncio.wait([download])
    assert models.downloaded(SMALL.name) is None
    assert list(tmp_path.rglob("*.incomplete"))

    hub.stalls = False
    assert (await models.named_model(SMALL.name, print)).read_bytes() == CONTENT
    assert not list(tmp_path.rglob("*.incomplete"))


async def test_an_endless_time_limit_is_no_obstacle(hub, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://localhost:{hub.server_port}")
    monkeypatch.setenv("NO_PROXY", "localhost")
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", str(10**9))
    assert (await models.named_model(SMALL.name, print)).read_bytes() == CONTENT


async def test_an_outage_is_no_reason_to_settle_for_a_weaker_model(hub):
    hub.status = 500
    with pytest.raises(BackendError, match=r"Qwen2\.5-Coder-1\.5B.*500"):
        await models.default_model(0, print)


async def test_the_last_resort_is_called_weak(hub, tmp_path):
    (model := tmp_path / "last.gguf").touch()
    record = models.record_path(models.DEFAULTS[-1].name)
    record.parent.mkdir(parents=True)
    record.write_text(str(model), "utf-8")
    events = []
    assert (await models.default_model(0, events.append))[0] == model
    assert events == [Notice(text=models.LAST_RESORT, level="warning")]


@pytest.mark.parametrize("name", ["qwen", "../x/y", "a/b/c", "a/b:"])
async def test_a_name_that_is_no_repository_is_refused(name):
    with pytest.raises(UsageError, match="OWNER/REPOSITORY"):
        await models.named_model(name, print)


SPLIT = ["m-q4_k_m-00001-of-00002.gguf", "m-q4_k_m-00002-of-00002.gguf"]


@given(st.permutations([*SPLIT, "m-Q8_0.gguf", "mmproj-Q8_0.gguf", "m-f16.gguf", "README.md"]))
def test_the_file_is_picked_by_quantisation_whatever_the_order(files):
    assert pick_gguf(files, "") == SPLIT
    assert pick_gguf([*files, "m-q4_k_m.gguf"], "") == ["m-q4_k_m.gguf"]
    assert pick_gguf(files, "q8_0") == ["m-Q8_0.gguf"]
    assert pick_gguf(files, "Q2_K") == pick_gguf(["m-BF16.gguf"], "F16") == []
    assert pick_gguf(["m-f16.gguf", "m-Q5_K_M.gguf"], "") == ["m-Q5_K_M.gguf"]
