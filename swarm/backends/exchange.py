"""One try of one request: reads the stream, reports on it, and ends it when it stalls."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import Literal

from swarm.backends import health
from swarm.backends.faults import Fault
from swarm.backends.loops import LoopDetector
from swarm.backends.tokens import estimate_tokens
from swarm.backends.transcript import Transcript
from swarm.backends.wire import Call, Delta, Link
from swarm.core.events import Activity

Watch = Callable[[Activity], None]
Finish = Literal["stop", "cut", "length", "loop"]

_REPORT_SECONDS = 0.1
_INCOMPLETE = ("length", "max_tokens", "content_filter")


class Exchange:
    def __init__(self, transcript: Transcript, prompt_tokens: int, watch: Watch | None) -> None:
        """`prompt_tokens` is a guess, which stands until the server gives its own count."""
        self.transcript = transcript
        self.counts = Delta()  # the latest that the server gave of each
        self.reading_seconds = 0.0
        self._prompt_guess = prompt_tokens
        self._watch = watch
        self._loop = asyncio.get_running_loop()
        self._pieces = 0
        self._discarded = ""  # what came after the cut
        self._moves_ahead = 0  # of the queue that this request waits in
        self._reported: tuple[str, float] = ("", 0)

    @property
    def begun(self) -> bool:
        return self._pieces > 0

    @property
    def prompt_tokens(self) -> int:
        return self.counts.prompt_tokens or self._prompt_guess

    @property
    def completion_tokens(self) -> int:
        written = self.transcript.reasoning + self.transcript.text + self._discarded
        return self.counts.completion_tokens or estimate_tokens(written)

    @property
    def reasoning_tokens(self) -> int:
        if not self.transcript.text:
            return self.completion_tokens
        return self.counts.reasoning_tokens or min(estimate_tokens(self.transcript.reasoning), self.completion_tokens)

    async def run(self, link: Link, call: Call, interval: float, allowance: Callable[[int], float]) -> Finish:
        """`allowance` gives the longest silence for a number of prompt tokens still unread."""
        pulse = health.Pulse(self._loop.time())
        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal pulse, timer
            progress = self._pieces + self.counts.read_tokens + self._moves_ahead
            pulse = health.observe(pulse, self._loop.time(), progress, interval)
            if pulse.quiet > allowance(0 if self.begun else max(0, self.prompt_tokens - self.counts.read_tokens)):
                deadline.reschedule(0)
            else:
                timer = self._loop.call_later(interval, check)

        try:
            async with asyncio.timeout(None) as deadline:
                timer = self._loop.call_later(interval, check)
                queueing = asyncio.create_task(self._follow_queue(link, allowance(0) / 4))
                try:
                    await self._read(link, call)
                finally:
                    queueing.cancel()
                    timer.cancel()
        except (TimeoutError, Fault) as error:
            # After a cut or a finish reason the reply is whole, whatever became of the rest.
            if not (self.transcript.ended or self.counts.finish):
                if isinstance(error, Fault):
                    raise
                raise Fault("stalled", f"{link.name} made no progress for {pulse.quiet:.3g} seconds.") from None
        if not (self.transcript.ended or self.counts.finish):
            raise Fault(
                "broken", f"{link.name} ended its reply early." if self.begun else f"{link.name} sent no reply."
            )
        finish: Finish = self.transcript.ended or ("length" if self.counts.finish in _INCOMPLETE else "stop")
        self.transcript.close(complete=finish == "stop")
        return finish

    async def _read(self, link: Link, call: Call) -> None:
        started = self._loop.time()
        self._report()
        async with aclosing(link.stream(call)) as stream:
            async for delta in stream:
                self._count(delta)
                if delta.text or delta.reasoning:
                    if not self.begun:
                        self.reading_seconds = self._loop.time() - started
                    self._pieces += 1
                    self.transcript.feed(delta.text, delta.reasoning)
                    if self.transcript.ended == "cut" and link.paid:
                        await self._read_usage(stream, call)
                    if self.transcript.ended:
                        return
                    if self._cap_is_ignored(call):
                        self.counts.finish = "length"
                        return
                self._report()

    async def _read_usage(self, stream: AsyncIterator[Delta], call: Call) -> None:
        """It comes last, and nothing else tells of hidden reasoning, which may be nearly all of the price."""
        loops = LoopDetector()
        async for delta in stream:
            self._count(delta)
            if text := delta.reasoning + delta.text:
                self._pieces += 1
                self._discarded += text
                if loops.feed(text) or self._cap_is_ignored(call):
                    return
            self._report()

    def _cap_is_ignored(self, call: Call) -> bool:
        return self._pieces > 2 * call.max_tokens + 64

    async def _follow_queue(self, link: Link, seconds: float) -> None:
        """A server that works for others is not hung, and a retry would only go to the back of its queue."""
        before = None
        while True:
            await asyncio.sleep(seconds)
            if self.begun or self.counts.prompt_tokens:
                return
            if now := await link.workload():
                self._moves_ahead += before not in (None, now)
                before = now

    def _count(self, delta: Delta) -> None:
        counts = self.counts
        counts.finish = delta.finish or counts.finish
        counts.prompt_tokens = delta.prompt_tokens or counts.prompt_tokens
        counts.read_tokens = delta.read_tokens or counts.read_tokens
        counts.cached_tokens = delta.cached_tokens or counts.cached_tokens
        counts.completion_tokens = delta.completion_tokens or counts.completion_tokens
        counts.reasoning_tokens = delta.reasoning_tokens or counts.reasoning_tokens
        counts.cost_usd = counts.cost_usd if delta.cost_usd is None else delta.cost_usd

    def _report(self) -> None:
        if not self._watch:
            return
        phase: Literal["waiting", "reading", "thinking", "writing"]
        if self.begun:
            phase = "writing" if self.transcript.text else "thinking"
        else:
            phase = "reading" if self.counts.prompt_tokens else "waiting"
        now = self._loop.time()
        if phase != self._reported[0] or now - self._reported[1] >= _REPORT_SECONDS:
            self._reported = (phase, now)
            fraction = min(1, self.counts.read_tokens / self.prompt_tokens) if phase == "reading" else None
            self._watch(
                Activity(
                    phase=phase,
                    fraction=fraction,
                    text=self.transcript.text,
                    prompt_tokens=self.prompt_tokens,
                    completion_tokens=self.counts.completion_tokens or self._pieces,
                )
            )
