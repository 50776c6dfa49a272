"""What the client needs of any kind of backend, and the OpenAI format that most of them speak."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any, Protocol

from swarm.backends.faults import Fault

DEFAULT_WINDOW = 8192  # where nobody says; a smaller one is learned from the first overflow


@dataclass(frozen=True)
class Call:
    """One request as it goes to a server."""

    messages: list[dict[str, str]]
    max_tokens: int
    temperature: float
    seed: int
    schema: dict[str, Any] | None
    thinking: bool | None
    without: frozenset[str]  # fields that this server has refused


@dataclass(slots=True)
class Delta:
    """One piece of a stream. Counts are totals so far, and 0 where the server gave none."""

    text: str = ""
    reasoning: str = ""
    finish: str = ""
    prompt_tokens: int = 0
    read_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    reasoning_tokens: int = 0
    cost_usd: float | None = None  # what the provider says that it charged


@dataclass(frozen=True)
class Loaded:
    model: str
    window: int | None
    slots: int


class Link(Protocol):
    """The way to one model. What goes wrong on it is raised as a Fault."""

    name: str
    key: str | None
    owned: bool  # swarm started the server, and may restart it
    paid: bool
    takes_prefill: bool  # worth trying

    async def open(self) -> Loaded: ...

    def stream(self, call: Call) -> AsyncGenerator[Delta]: ...

    async def count_tokens(self, text: str) -> int | None:
        """None where the server has no tokenizer to ask."""

    async def workload(self) -> bytes | None:
        """Changes as the server works, for anyone. None where it does not tell."""

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float: ...

    async def revive(self, *, wedged: bool) -> bool:
        """Restart an owned server if it is `wedged`, dead or deaf, and say whether that was done."""

    async def close(self) -> None: ...


def openai_body(call: Call, model: str, extras: dict[str, Any]) -> dict[str, Any]:
    optional = {"temperature": call.temperature, "seed": call.seed, "stream_options": {"include_usage": True}, **extras}
    if call.schema is not None:
        optional["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": call.schema}}
    cap = "max_completion_tokens" if "max_tokens" in call.without else "max_tokens"
    body = {"model": model, "messages": call.messages, "stream": True, cap: call.max_tokens}
    return body | {name: value for name, value in optional.items() if name not in call.without}


def openai_delta(chunk: dict[str, Any]) -> Delta:
    choice = (chunk.get("choices") or [{}])[0]
    said = choice.get("delta") or choice.get("message") or {}
    usage, timings, reading = (chunk.get(name) or {} for name in ("usage", "timings", "prompt_progress"))
    timed_prompt = timings.get("prompt_n", 0) + timings.get("cache_n", 0)
    if choice.get("finish_reason") in ("error", "abort"):
        raise Fault("broken", "The server gave up in the middle of its reply.")
    return Delta(
        text=_text(said.get("content")),
        reasoning=_text(said.get("reasoning_content") or said.get("reasoning")),
        finish=choice.get("finish_reason") or "",
        prompt_tokens=int(usage.get("prompt_tokens") or reading.get("total") or timed_prompt),
        read_tokens=int(reading.get("processed") or 0),
        cached_tokens=int(reading.get("cache") or 0),
        completion_tokens=int(usage.get("completion_tokens") or timings.get("predicted_n") or 0),
        reasoning_tokens=int((usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0),
    )


def _text(value: object) -> str:
    if not isinstance(value, str | None):
        raise TypeError(value)
    return value or ""
