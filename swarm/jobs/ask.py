"""One question, and its answer as text or as data that fits a schema."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarm.backends.client import Client
from swarm.backends.faults import Fault
from swarm.backends.messages import PromptTooLong, Reply, Request
from swarm.core.errors import UsageError
from swarm.core.files import read_user_text
from swarm.core.text import fenced
from swarm.jobs.folders import locate
from swarm.jobs.shape import Shape, shape_of
from swarm.project import tree

MAX_PROMPT_BYTES = 1_000_000  # with its files
MAX_FILES = 100
REPLY_TOKENS = 2048
TRIES = 3

Result = dict[str, Any]  # status, then text, data or error, then model, seconds, tokens and cost_usd


@dataclass(frozen=True)
class Question:
    prompt: str
    shape: Shape | None


class RequestFailed(Exception):
    """The server is there, and fails this request. Others may still work."""

    def __init__(self, fault: Fault, result: Result) -> None:
        self.fault = fault
        self.result = result


def compose(prompt: str, schema: dict[str, Any] | None, files: Sequence[str], folder: Path) -> Question:
    """The files come first, so that a server's cache serves several questions about the same ones."""
    if not prompt.strip():
        raise UsageError("The prompt is empty.", "Say what to do.")
    if len(files) > MAX_FILES:
        raise UsageError(f"It names {len(files):,} files, and the limit is {MAX_FILES}.", "Split the task.")
    shape = None if schema is None else shape_of(schema)
    parts = [*(f"{name}:\n{fenced(_read(name, folder))}" for name in files), prompt]
    if shape:
        parts.append(f"Reply with JSON alone, which fits this schema: {shape.text}")
    text = "\n\n".join(parts).encode(errors="replace")
    if len(text) > MAX_PROMPT_BYTES:
        raise UsageError(f"The prompt and its files pass the limit of {MAX_PROMPT_BYTES:,} bytes.", "Split the task.")
    return Question(text.decode(), shape)


def _read(name: str, folder: Path) -> str:
    path = locate(name, folder, [folder])
    if tree.is_secret(name) or tree.is_secret(path.name):
        raise UsageError(f"{name} is the kind of file that holds secrets, so no model sees it.", "Leave it out.")
    if not path.is_file():
        raise UsageError(f"{path} is not a file.", "Name each file by itself.")
    return read_user_text(path, MAX_PROMPT_BYTES)


async def answer(client: Client, question: Question, max_tokens: int = REPLY_TOKENS) -> Result:
    """Raises RequestFailed, or a BackendError where no request can work."""
    replies: list[Reply] = []
    shape, problem = question.shape, ""
    for attempt in range(TRIES):
        request = Request(
            prompt=f"{question.prompt}\n\nAn earlier reply was refused. {problem}" if attempt else question.prompt,
            max_tokens=max_tokens,
            temperature=0.7 if attempt else 0,
            seed=attempt,
            json_schema=shape.schema if shape else None,
            may_repeat=shape is not None,  # as a list of labels does; max_tokens ends a true loop
        )
        try:
            replies.append(reply := await client.complete(request))
            text = _whole(reply)
            return _result(replies, status="ok", **({"data": shape.read(text)} if shape else {"text": text}))
        except PromptTooLong:
            window = f"The prompt does not fit the model's window of {client.window:,} tokens."
            return failure(f"{window} Shorten it, or load the model with a larger context.", replies)
        except UsageError as error:
            return failure(str(error), replies)
        except Fault as fault:
            if fault.kind in ("rejected", "overflow", "broken", "stalled"):
                raise RequestFailed(fault, failure(str(fault), replies)) from None
            raise
        except ValueError as error:
            problem = str(error)
        if replies[-1].finish == "length" and not shape:  # another try would be as long
            return failure(f"{problem} Allow more tokens, or ask for less.", replies)
    return failure(f"No good reply came in {TRIES} tries. {problem}", replies)


def _whole(reply: Reply) -> str:
    if reply.finish == "length":
        raise ValueError(f"The reply was cut off after {reply.completion_tokens:,} tokens.")
    if reply.finish == "loop":
        raise ValueError("The reply kept repeating itself.")
    if not reply.text.strip():
        raise ValueError("The reply was empty.")
    return reply.text.strip("\n")


def failure(error: str, replies: Sequence[Reply] = ()) -> Result:
    return _result(replies, status="failed", error=error, **({"text": replies[-1].text} if replies else {}))


def _result(replies: Sequence[Reply], **outcome: Any) -> Result:
    return outcome | {
        "model": replies[-1].model if replies else None,
        "seconds": round(sum(reply.seconds for reply in replies), 3),
        "tokens": sum(reply.prompt_tokens + reply.completion_tokens for reply in replies),
        "cost_usd": round(sum(reply.cost_usd for reply in replies), 10),
    }
