"""A loopback proxy that replays streamed chat completions, so that a repeated request costs no model time."""

import argparse
import asyncio
import json
import sys
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

import aiohttp
from aiohttp import web

from bench.recording import DONE, Chunk, Recordings, cost, is_whole
from bench.server import READ, WRITTEN, root_url

PATIENCE_S = 0.3  # a client that is still there after this long wants more than was recorded
FORWARDED = ("Authorization", "Content-Type", "Accept")
OUTCOMES = ("replayed", "fresh", "continued", "diverged")


class Proxy:
    def __init__(self, upstream: str, cache: Path) -> None:
        self._upstream = root_url(upstream)
        self._cache = cache
        self._counts = Counter(dict.fromkeys([READ, WRITTEN, *(f"replay:{name}_total" for name in OUTCOMES)], 0))

    def app(self) -> web.Application:
        app = web.Application(client_max_size=2**26)
        app.cleanup_ctx.append(self._resources)
        app.router.add_get("/metrics", self._metrics)
        app.router.add_route("*", "/{path:.*}", self._handle)
        return app

    async def _resources(self, _: web.Application) -> AsyncIterator[None]:
        self._recordings = Recordings(self._cache)
        connector = aiohttp.TCPConnector(force_close=True)
        async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout()) as self._session:
            yield
        self._recordings.close()

    async def _metrics(self, _: web.Request) -> web.Response:
        return web.Response(text="".join(f"{name} {count}\n" for name, count in self._counts.items()))

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        body = await request.read()
        is_chat = request.path.endswith("/chat/completions")
        try:
            if is_chat and _asks_for_stream(body):
                return await self._stream(request, body)
            async with self._ask(request, body) as answer:
                response = await _copy(answer)
                if is_chat:
                    self._charge([Chunk.parse(await answer.text())])
                return response
        except aiohttp.ClientError as error:
            return web.json_response({"error": {"message": f"{self._upstream} failed: {error}"}}, status=502)

    async def _stream(self, request: web.Request, body: bytes) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        response.force_close()
        sent = self._recordings.get(body)
        # Once the stream has begun, a failure on either side can only end it.
        try:
            if sent:
                self._count("replayed")
                await response.prepare(request)
                await _send(response, [*sent, Chunk(DONE)] if is_whole(sent) else sent)
                if is_whole(sent):
                    return response
                await asyncio.sleep(PATIENCE_S)  # the client's leaving cancels this handler
            self._count("continued" if sent else "fresh")
            async with self._ask(request, body) as answer:
                if answer.status != 200 or answer.content_type != "text/event-stream":
                    return response if sent else await _copy(answer)
                await response.prepare(request)
                await self._relay(answer, response, body, sent)
        except aiohttp.ClientError, ConnectionError:
            if not response.prepared:
                raise
        finally:
            self._charge(sent)
        return response

    async def _relay(
        self, answer: aiohttp.ClientResponse, response: web.StreamResponse, body: bytes, sent: list[Chunk]
    ) -> None:
        """Pass on what follows `sent`, adding to it, and record the reply however it ends."""
        known = deque(chunk.text for chunk in sent if chunk.text)
        again: list[Chunk] = []
        try:
            async for line in answer.content:
                if not line.startswith(b"data:"):
                    continue
                chunk = Chunk.parse(line[5:].decode().strip())
                if not known:
                    sent.append(chunk)
                    await _send(response, [chunk])
                    continue
                again.append(chunk)
                if (chunk.text or chunk.finished) and chunk.text != known.popleft():
                    # Two different replies must not be spliced. The client sees a broken stream, and may ask again.
                    self._count("diverged")
                    print("The server did not repeat a recorded reply, which is now replaced.", file=sys.stderr)
                    sent = again
                    return
        finally:
            self._recordings.put(body, sent)

    def _ask(self, request: web.Request, body: bytes) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        headers = {name: request.headers[name] for name in FORWARDED if name in request.headers}
        return self._session.request(request.method, self._upstream + request.path_qs, data=body, headers=headers)

    def _charge(self, chunks: list[Chunk]) -> None:
        self._counts.update(dict(zip((READ, WRITTEN), cost(chunks), strict=True)))

    def _count(self, outcome: str) -> None:
        self._counts[f"replay:{outcome}_total"] += 1


def _asks_for_stream(body: bytes) -> bool:
    with suppress(ValueError, AttributeError):
        return bool(json.loads(body).get("stream"))
    return False


async def _copy(answer: aiohttp.ClientResponse) -> web.Response:
    headers = {name: answer.headers[name] for name in ("Content-Type", "Retry-After") if name in answer.headers}
    return web.Response(body=await answer.read(), status=answer.status, headers=headers)


async def _send(response: web.StreamResponse, chunks: list[Chunk]) -> None:
    await response.write("".join(f"data: {chunk.data}\n\n" for chunk in chunks).encode())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.replay", description=__doc__)
    parser.add_argument("--url", required=True, help="the model server")
    parser.add_argument("--port", required=True, type=int, help="where the proxy listens, on 127.0.0.1")
    parser.add_argument("--cache", required=True, type=Path, help="an SQLite file, made if it is missing")
    args = parser.parse_args()
    web.run_app(Proxy(args.url, args.cache).app(), host="127.0.0.1", port=args.port, handler_cancellation=True)


if __name__ == "__main__":
    main()
