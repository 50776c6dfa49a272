"""One model on one server. It fits each request to what they can do; retrying is the client's job."""

import asyncio
import json
import time
from dataclasses import dataclass, field

from swarm.backends import health
from swarm.backends.exchange import Exchange, Finish, Watch
from swarm.backends.faults import Fault, redact
from swarm.backends.messages import Cut, Reply, Request
from swarm.backends.quirks import PREFILL_TRIAL, Quirks
from swarm.backends.shared import Shared
from swarm.backends.tokens import estimate_tokens
from swarm.backends.transcript import Transcript
from swarm.backends.window import Window
from swarm.backends.wire import Call, Link
from swarm.core.events import Notice

_TEMPLATE_TOKENS = 64  # the chat template's markers, and the system prompt that some add
_MOST_THINKING = 6144
_COUNTS_KEPT = 256


@dataclass
class Standing:
    """A member's troubles since its last good reply."""

    rests_until: float = 0  # it gets no request before then
    aside_until: float = 0  # nor before then, if another member can serve it
    outage: health.Outage = field(default_factory=health.Outage)
    failures: int = 0
    told: str = ""  # the kind of fault that the user has heard of


class Member:
    def __init__(self, link: Link, thinking: bool | None, shared: Shared) -> None:
        self.link = link
        self.model = ""  # until it is open
        self.window = Window(cap=shared.config.execution.context_window)
        self.slots = 1
        self.busy = 0
        self.restarts = 0
        self.standing = Standing()
        self._shared = shared
        self._insists_on_thinking = thinking is True
        self._quirks = Quirks(thinking, prefill="untried" if link.takes_prefill else "useless")
        self._reading_speed: float | None = None
        self._counts: dict[int, int] = {}
        self._preparing = asyncio.Lock()

    async def open(self) -> None:
        async with self._preparing:
            if not self.model:
                loaded = await self.link.open()
                self.model, self.slots = loaded.model, loaded.slots
                self.window = Window(loaded.window, self._shared.config.execution.context_window)

    async def revive(self, restarts_seen: int, *, wedged: bool) -> None:
        """One restart serves all the requests that failed together."""
        async with self._preparing:
            if self.restarts == restarts_seen and await self.link.revive(wedged=wedged):
                self.restarts += 1
                self._shared.emit(Notice(text="Restarted the model server.", level="warning"))

    async def count_tokens(self, text: str) -> int:
        key = hash(text)
        count = self._counts.pop(key, None) or await self.link.count_tokens(text) or estimate_tokens(text)
        self._counts[key] = count
        if len(self._counts) > _COUNTS_KEPT:
            del self._counts[next(iter(self._counts))]
        return count

    async def answer(self, request: Request, cut: Cut | None, watch: Watch | None, stalls: int) -> Reply:
        await self.open()
        quirks = self._quirks
        if quirks.prefill == "untried" and quirks.prefill_for(request):
            await self._try_prefill()
        request = request.model_copy(update={"seed": health.seed_for(request.seed, stalls)})
        thinking, spent = quirks.thinking, list[Reply]()
        while True:
            room = quirks.thinking_room if quirks.reasons or thinking else 0
            reply, cap = await self._ask(request, room, thinking, cut, watch, stalls)
            spent.append(reply)
            answered = reply.completion_tokens - reply.reasoning_tokens
            if reply.finish != "length" or not reply.reasoning_tokens or answered >= request.max_tokens // 2:
                return _total(spent)
            # Its reasoning took the room of the answer.
            window_is_full = cap < request.max_tokens + room
            if not window_is_full and room < _MOST_THINKING:
                quirks.reasons = True  # even if it shows nothing of it
                quirks.thinking_room = _MOST_THINKING if room else quirks.thinking_room
            elif thinking is not False:
                thinking = False
                self._shared.emit(Notice(text=f"{self.model} reasons without reaching an answer. Thinking is off."))
                if not window_is_full and not self._insists_on_thinking:
                    quirks.thinking = False
            else:
                return _total(spent)

    async def _try_prefill(self) -> None:
        quirks = self._quirks
        async with self._preparing:
            if quirks.reasons is None:  # a prefill would hide that
                await self._ask(PREFILL_TRIAL.model_copy(update={"prefill": ""}), 0, quirks.thinking)
            if quirks.prefill == "untried" and not quirks.reasons:
                sent_back = ""
                try:
                    sent_back = (await self._ask(PREFILL_TRIAL, 0, quirks.thinking))[0].text
                except Fault as fault:
                    # Unless this looks like a passing fault, it is the prefill that it minds, in words of its own.
                    if not (fault.kind == "rejected" or (fault.said and self.standing.failures)):
                        raise
                quirks.learn_prefill(sent_back)

    async def _ask(
        self,
        request: Request,
        room: int,
        thinking: bool | None,
        cut: Cut | None = None,
        watch: Watch | None = None,
        stalls: int = 0,
    ) -> tuple[Reply, int]:
        """The reply and its token cap. Asks again whenever a fault has taught how to ask better."""
        quirks = self._quirks
        while True:
            messages, prefill = quirks.messages(request), quirks.prefill_for(request)
            size = await self._prompt_size([message["content"] for message in messages], request.max_tokens + room)
            cap = self.window.clamp(size, request.max_tokens, room)
            call = Call(messages, cap, request.temperature, request.seed, request.json_schema, thinking, quirks.without)
            transcript = Transcript(
                prefill=prefill,
                echoed=quirks.prefill != "continued",
                cut=cut,
                mid_thought=quirks.mid_thought and thinking is not False,
                may_repeat=request.may_repeat,
            )
            slots, crowded = self.slots, self.busy > 1
            try:
                return await self._send(call, Exchange(transcript, size, watch), stalls), cap
            except Fault as fault:
                if fault.kind != "overflow":
                    if not quirks.do_without(call, fault.said):
                        raise
                elif not fault.window and slots > 1 and (crowded or self.busy > 1):
                    self.slots = min(self.slots, slots - 1)  # they share one window, so fewer must run at once
                    raise
                elif not self.window.shrink(fault.window, size + cap):
                    raise

    async def _prompt_size(self, texts: list[str], reply_tokens: int) -> int:
        """Counts only where it could matter: no token is shorter than a byte."""
        size = sum(len(text.encode(errors="replace")) for text in texts)
        if size + _TEMPLATE_TOKENS + reply_tokens <= self.window.size:
            return size // 4 + 1
        return sum([await self.count_tokens(text) for text in texts]) + _TEMPLATE_TOKENS

    async def _send(self, call: Call, exchange: Exchange, stalls: int) -> Reply:
        shared, stall = self._shared, self._shared.config.execution.stall_seconds
        if self.link.paid:
            shared.ledger.check_cap(shared.config.costs.daily_cap_usd)
        await shared.take_turn()
        self._log_request(call)
        started = time.monotonic()
        try:
            finish = await exchange.run(
                self.link,
                call,
                health.check_interval(stall),
                lambda unread: health.allowance(stall, unread, self._reading_speed, stalls),
            )
        except BaseException as error:
            self._log(f"<<< {error!r}\n{exchange.transcript.text}")
            if exchange.begun:  # tokens are paid for, whatever became of them
                self._record(exchange, "length", started)
            raise
        reply = self._record(exchange, finish, started)
        thought = f"[reasoning]\n{exchange.transcript.reasoning}\n[answer]\n" if exchange.transcript.reasoning else ""
        self._log(f"<<< {finish}, {reply.prompt_tokens}+{reply.completion_tokens} tokens\n{thought}{reply.text}")
        if self.window.truncated(call.messages, read := exchange.counts.prompt_tokens):
            raise Fault("overflow", f"{self.link.name} cut the prompt short.", window=round(read / 1024) * 1024)
        self._learn(call, exchange, finish)
        return reply

    def _record(self, exchange: Exchange, finish: Finish, started: float) -> Reply:
        prompt_tokens, completion_tokens = exchange.prompt_tokens, exchange.completion_tokens
        charged = exchange.counts.cost_usd
        reply = Reply(
            # JSON can carry half a surrogate pair, which no file can.
            text=exchange.transcript.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"),
            finish=finish,
            model=self.model,
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
            reasoning_tokens=exchange.reasoning_tokens,
            seconds=time.monotonic() - started,
            cost_usd=self.link.cost(prompt_tokens, completion_tokens) if charged is None else charged,
        )
        self._shared.ledger.record(reply, self._shared.project)
        return reply

    def _learn(self, call: Call, exchange: Exchange, finish: Finish) -> None:
        quirks, transcript = self._quirks, exchange.transcript
        reasoned = bool(transcript.reasoning.strip() or exchange.counts.reasoning_tokens)
        # Reasoning seen once is expected again, until a request with thinking off shows none.
        quirks.reasons = reasoned or (bool(quirks.reasons) and quirks.thinking is not False)
        if call.thinking is not False and (transcript.closed_unopened or finish == "stop"):
            quirks.mid_thought = transcript.closed_unopened
        # The slowest speed is kept, since a prompt cache that the server does not report only makes it look faster.
        read = exchange.prompt_tokens - exchange.counts.cached_tokens
        if read >= 256 and exchange.reading_seconds:
            speed = read / exchange.reading_seconds
            self._reading_speed = min(speed, self._reading_speed or speed)

    def _log_request(self, call: Call) -> None:
        if self._shared.debug:
            head = f">>> {self.model} max_tokens={call.max_tokens} temperature={call.temperature} seed={call.seed}"
            schema = [f"[schema]\n{json.dumps(call.schema)}"] if call.schema else []
            self._log("\n".join([head, *(f"[{m['role']}]\n{m['content']}" for m in call.messages), *schema]))

    def _log(self, text: str) -> None:
        if self._shared.debug:
            self._shared.debug(redact(text, self.link.key))


def _total(replies: list[Reply]) -> Reply:
    """The last reply, charged with all that it took."""
    spent = ("prompt_tokens", "completion_tokens", "reasoning_tokens", "seconds", "cost_usd")
    return replies[-1].model_copy(update={name: sum(getattr(reply, name) for reply in replies) for name in spent})
