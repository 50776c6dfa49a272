"""A role's voice: every request that a step makes goes through here, and through the journal."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel

from swarm.backends.client import Client
from swarm.backends.messages import Cut, PromptTooLong, Reply, Request
from swarm.backends.structured import parse_json
from swarm.core.errors import BackendError
from swarm.core.events import Activity, Notice, RequestFinished
from swarm.core.schema import Data
from swarm.drafting.budget import Budget, BudgetSpent
from swarm.drafting.prompt import Need, Section, fit, join
from swarm.project.store import Store
from swarm.roles.catalog import Role

TEMPLATE_TOKENS = 64  # what a chat template adds


@dataclass(frozen=True)
class Ask:
    unit: str
    attempt: int
    sections: Sequence[Section]
    max_tokens: int
    temperature: float = 0.0
    prefill: str = ""
    schema: dict[str, Any] | None = None

    @classmethod
    def of(cls, kind: type[BaseModel], unit: str, sections: Sequence[Section], max_tokens: int, attempt: int) -> Self:
        return cls(unit, attempt, sections, max_tokens, 0.7 if attempt else 0.0, schema=kind.model_json_schema())


class _Cramped(Data):
    """The user has been told that prompts are cut to fit this window."""

    round: int
    window: int


@dataclass(frozen=True)
class Writer:
    role: Role
    client: Client
    store: Store
    budget: Budget
    task: str
    round: int
    seed: str  # also tells apart two searches in one task that ask the same
    before_request: Callable[[], Awaitable[None]]  # waits while the run is paused

    async def ask(self, ask: Ask, cut: Cut | None = None) -> Reply:
        """A request that has finished before is answered from the journal, whichever backend answered it."""
        said = [self.role.prompt, join(ask.sections), ask.prefill, ask.schema, ask.max_tokens, ask.temperature]
        key = _digest(self.round, self.task, ask.unit, ask.attempt, self.seed, said)
        if journalled := self.store.journalled(key):
            return Reply.model_validate_json(journalled)
        await self.before_request()
        if self.budget.is_spent:
            raise BudgetSpent
        try:
            async with asyncio.timeout(self.budget.seconds_left):
                reply = await self._send(ask, cut)
        except TimeoutError:
            raise BudgetSpent from None
        self.budget.tokens_left -= reply.completion_tokens
        spent = reply.model_dump(include={"model", "prompt_tokens", "completion_tokens", "seconds"})
        done = RequestFinished(task=self.task, unit=ask.unit, attempt=ask.attempt, **spent)
        self.store.journal(key, self.round, self.role.name, done, reply.cost_usd, reply.model_dump_json())
        return reply

    async def ask_for[M: BaseModel](
        self, kind: type[M], unit: str, sections: Sequence[Section], max_tokens: int, attempt: int = 0
    ) -> M:
        """Raises ValueError, with the reason, where the reply is not a `kind`."""
        reply = await self.ask(Ask.of(kind, unit, sections, max_tokens, attempt))
        return kind.model_validate(parse_json(reply.text))

    async def _send(self, ask: Ask, cut: Cut | None) -> Reply:
        await self.client.ready()
        where = {"task": self.task, "unit": ask.unit, "attempt": ask.attempt}

        def watch(activity: Activity) -> None:
            self.store.record(activity.model_copy(update=where))

        while True:
            window = self.client.window
            room = (
                window - min(ask.max_tokens, window // 3) - len(self.role.prompt + ask.prefill) // 3 - TEMPLATE_TOKENS
            )
            request = Request(
                system=self.role.prompt,
                prompt=_sendable(await fit(ask.sections, room, self.client.count_tokens)),
                prefill=_sendable(ask.prefill),
                max_tokens=ask.max_tokens,
                temperature=ask.temperature,
                seed=int(_digest(self.seed, ask.unit, ask.attempt)[:7], 16),
                json_schema=ask.schema,
            )
            self._warn_of_cuts(ask, request.prompt, window)
            try:
                return await self.client.complete(request, cut=cut, watch=watch)
            except PromptTooLong:
                if self.client.window >= window:
                    raise

    def _warn_of_cuts(self, ask: Ask, prompt: str, window: int) -> None:
        needed = (_sendable(section.text.strip()) for section in ask.sections if section.need >= Need.IMPORTANT)
        warned = _Cramped(round=self.round, window=window)
        if any(text not in prompt for text in needed) and self.store.get(_Cramped) != warned:
            self.store.put(warned)
            text = f"The window of {window:,} tokens is too small: the model sees only part of what it needs."
            self.store.record(Notice(text=f"{text} Load it with a larger context size.", level="warning"))


def window_too_small(client: Client) -> BackendError:
    problem = f"The work does not fit the model's window of {client.window:,} tokens."
    return BackendError(problem, "Load the model with a larger context size, and resume.")


def _sendable(text: str) -> str:
    """A file that is not UTF-8 must not break the request."""
    return text.encode("utf-8", "replace").decode()


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
