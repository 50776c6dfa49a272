"""The link to a server that swarm talks to directly: the user's, or one that swarm starts."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import Any

import httpx

from swarm.backends import ollama
from swarm.backends.faults import Fault, classify, redact
from swarm.backends.keys import read_key
from swarm.backends.probe import ModelInfo, ServerInfo, ServerKind, probe
from swarm.backends.servers import OwnedServer
from swarm.backends.urls import base_url, http_client, root_url
from swarm.backends.wire import Call, Delta, Loaded, openai_body, openai_delta
from swarm.core.errors import suggest
from swarm.core.profile import Profile

_DEFAULT_URLS = {"lm_studio": "localhost:1234", "ollama": "localhost:11434"}
_LM_STUDIO_WINDOW = 4096  # what it gives a model that it loads on demand
_STREAMING = httpx.Timeout(None, connect=10)  # silence is for the watchdog to judge
_JSON = {"Content-Type": "application/json"}


class HttpLink:
    paid = False
    takes_prefill = True

    def __init__(self, profile: Profile, server: OwnedServer | None, window_cap: int) -> None:
        self.name = "The model server" if server else base_url(profile.url or _DEFAULT_URLS[profile.type])
        self.key: str | None = None
        self.owned = server is not None
        self._profile = profile
        self._server = server
        self._window_cap = window_cap
        self._kind: ServerKind = "unknown"
        self._model = ""
        self._num_ctx = 0
        self._base = self.name
        self._clients: dict[tuple[str, str | None], httpx.AsyncClient] = {}

    async def open(self) -> Loaded:
        if self._server:
            if not self._server.alive:
                await self._server.start()
            self._base, self.key = base_url(self._server.url), self._server.api_key
        else:
            self.key = read_key(self._profile)
        info = await probe(self._base, self.key, self._profile.model, self._profile.key_env)
        model = self._choose(info)
        self._kind, self._model = info.kind, model.id
        window = model.window or self._profile.context_size
        if info.kind == "ollama":
            wanted = self._profile.context_size or self._window_cap or ollama.DEFAULT_WINDOW
            trained = await ollama.trained_window(self._http, root_url(self._base), model.id)
            window = self._num_ctx = min(wanted, trained or wanted)
        elif info.kind == "lm_studio":
            window = window or _LM_STUDIO_WINDOW
        name = PureWindowsPath(model.id).stem if model.id.endswith(".gguf") else model.id  # takes either slash
        return Loaded(name, window, info.slots)

    def _choose(self, info: ServerInfo) -> ModelInfo:
        wanted = None if self.owned else self._profile.model
        if not wanted:
            if not info.models:
                raise Fault("refused", f"{self.name} has no model.", "Load one there, or name one in the backend.")
            return info.models[0]
        if found := next((model for model in info.models if model.id in (wanted, f"{wanted}:latest")), None):
            return found
        if info.kind in ("ollama", "vllm"):
            raise Fault(
                "refused", f"{self.name} has no model {wanted!r}.", suggest(wanted, (m.id for m in info.models))
            )
        # Others know models by more names than they list, and llama.cpp serves its one under any.
        return ModelInfo(id=wanted, window=info.models[0].window if len(info.models) == 1 else None)

    @property
    def _http(self) -> httpx.AsyncClient:
        address = (self._base, self.key)  # a restart may change both, while requests to the old ones still end
        if address not in self._clients:
            self._clients[address] = http_client(*address)
        return self._clients[address]

    async def stream(self, call: Call) -> AsyncGenerator[Delta]:
        if self._kind == "ollama":
            url, body = f"{root_url(self._base)}/api/chat", ollama.chat_body(call, self._model, self._num_ctx)
        else:
            url, body = f"{self._base}/chat/completions", openai_body(call, self._model, self._extras(call))
        parse = ollama.chat_delta if self._kind == "ollama" else openai_delta
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        try:
            async with self._http.stream("POST", url, content=content, headers=_JSON, timeout=_STREAMING) as response:
                if response.status_code != 200:
                    await response.aread()
                    raise self._fault(response, response.text)
                async for payload in _payloads(response):
                    try:
                        chunk = json.loads(payload)
                        if chunk.get("error") or (chunk.get("message") and "done" not in chunk):
                            raise self._fault(response, payload)
                        delta = parse(chunk)
                    except ValueError, TypeError, AttributeError, LookupError:
                        raise self._fault(response, payload) from None
                    yield delta
        except httpx.ConnectError, httpx.ConnectTimeout:
            raise Fault("down", f"{self.name} does not answer.") from None
        except httpx.HTTPError as error:
            raise Fault("broken", f"{self.name} dropped the connection ({type(error).__name__}).") from None

    def _extras(self, call: Call) -> dict[str, Any]:
        extras: dict[str, Any] = {}
        if self._kind == "llama_cpp":
            extras |= {"return_progress": True, "timings_per_token": True}
        if call.thinking is not None:
            extras["chat_template_kwargs"] = {"enable_thinking": call.thinking}
        return extras

    def _fault(self, response: httpx.Response, body: str) -> Fault:
        wait, key_env = response.headers.get("retry-after", ""), self._profile.key_env
        return classify(self.name, response.status_code, redact(body, self.key), retry_after=wait, key_env=key_env)

    async def count_tokens(self, text: str) -> int | None:
        if self._kind not in ("llama_cpp", "vllm"):
            return None
        body = {"content": text} if self._kind == "llama_cpp" else {"model": self._model, "prompt": text}
        with suppress(httpx.HTTPError, ValueError, LookupError, TypeError):
            return len((await self._http.post(f"{root_url(self._base)}/tokenize", json=body)).json()["tokens"])
        return None

    async def workload(self) -> bytes | None:
        if self._kind == "llama_cpp":
            with suppress(httpx.HTTPError):
                return (await self._http.get(f"{root_url(self._base)}/slots")).raise_for_status().content
        return None

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        return 0

    async def revive(self, *, wedged: bool) -> bool:
        if not self._server or (self._server.alive and not wedged and await self._answers()):
            return False
        await self._server.restart()
        self._base, self.key = base_url(self._server.url), self._server.api_key
        return True

    async def _answers(self) -> bool:
        with suppress(httpx.HTTPError):
            await self._http.get(f"{root_url(self._base)}/health", timeout=2)
            return True
        return False

    async def close(self) -> None:
        stopping = [self._server.stop()] if self._server else []
        await asyncio.gather(*stopping, *(http.aclose() for http in self._clients.values()))


async def _payloads(response: httpx.Response) -> AsyncIterator[str]:
    """The JSON texts in server-sent events, in JSON Lines, or in a reply that was not streamed after all."""
    if response.headers.get("content-type", "").startswith("application/json"):
        whole = (await response.aread()).decode(errors="replace")
        if not whole.startswith("data:") and "}\n{" not in whole:
            yield whole
            return
    # Not httpx's own lines, which also end at separators that JSON allows inside a string.
    rest = b""
    async for piece in response.aiter_bytes():
        *lines, rest = (rest + piece).split(b"\n")
        for line in lines:
            if payload := _payload(line):
                yield payload
    if payload := _payload(rest):
        yield payload


def _payload(line: bytes) -> str:
    text = line.decode(errors="replace").removeprefix("data:").removeprefix("error:").strip()
    return "" if text == "[DONE]" or text.startswith((":", "event:", "id:", "retry:")) else text
