"""What is asked of a model, and what comes back."""

from collections.abc import Callable
from typing import Any, Literal

from swarm.core.schema import Data

# Sees the reply so far, prefill included, whenever a line ends. True ends the request there.
Cut = Callable[[str], bool]


class Request(Data):
    prompt: str
    system: str = ""
    max_tokens: int  # for the answer; the client adds room for a model that reasons first
    temperature: float = 0.0
    seed: int = 0
    prefill: str = ""  # the start of the reply, for servers that continue one
    json_schema: dict[str, Any] | None = None
    may_repeat: bool = False  # the answer is never taken for a loop, though the reasoning still is


class Reply(Data):
    text: str  # without leading reasoning; begins with the prefill where the server took it
    finish: Literal["stop", "cut", "length", "loop"]  # after "length" and "loop" the text is incomplete
    model: str
    prompt_tokens: int
    completion_tokens: int  # reasoning included
    reasoning_tokens: int = 0
    seconds: float
    cost_usd: float = 0.0


class PromptTooLong(Exception):
    """The prompt leaves no room for a reply. The client's `window` is now right: shrink it and ask again."""
