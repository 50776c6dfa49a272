"""What went wrong with a request, told from the server's words more than from its status."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from swarm.core.errors import BackendError
from swarm.core.text import printable, shorten

FaultKind = Literal[
    "down",  # nothing listens
    "loading",
    "limited",
    "stalled",
    "broken",  # a server error, or a reply that is garbled or incomplete
    "overflow",
    "rejected",  # this request is not acceptable
    "refused",  # no request is: a bad key, no credit, no such model
]

_REMEDIES: dict[FaultKind, str] = {
    "down": "Start the server, or check the backend's URL with `swarm doctor`.",
    "loading": "Load a model in the server, and see its log if that fails.",
    "limited": "Try later, or set `max_rpm` under [execution] in config.toml.",
    "stalled": "Restart the server. If it is only slow, raise `stall_seconds` under [execution] in config.toml.",
    "broken": "See the server's log, and restart it.",
    "overflow": "Load the model with a larger context.",
    "rejected": "Check the backend's model and settings with `swarm backends show`.",
    "refused": "Check the backend's URL and model with `swarm doctor`.",
}
_OVERFLOW = re.compile(
    r"exceed_context_size|context size has been exceeded|exceeds the (available |model's )?context"
    r"|number of tokens to keep|trying to keep the first|maximum context length|context_length_exceeded"
    r"|prompt is too long|contextwindowexceeded"
)
_WINDOW = re.compile(
    r"(?:n_ctx\W{1,4}|context length (?:is|of)(?: only)? |context size \(|tokens > )(\d{3,9})",
)
_NO_CREDIT = re.compile(r"insufficient[_ ](quota|credit|balance|funds)|credit balance|out of credit")
_LOADING = re.compile(r"loading model|model is (still )?loading|no models? (is |are )?loaded|model (is |was )?unloaded")


class Fault(BackendError):
    def __init__(
        self, kind: FaultKind, problem: str, remedy: str = "", *, said: str = "", window: int = 0, wait: float = 0
    ) -> None:
        super().__init__(problem, remedy or _REMEDIES[kind])
        self.kind = kind
        self.said = said  # the server's own words, in lower case
        self.window = window  # where an overflow names it
        self.wait = wait  # where the server says when to come back


def classify(server: str, status: int, body: str, *, retry_after: str = "", key_env: str | None = None) -> Fault:
    """`status` is 200 for an error that came inside a stream. `body` must be free of keys."""
    said = body[:4000].lower()
    message, code = _message_and_code(body)
    if status == 200:
        status = code or 500
    problem = f"{server} answered {status}: {printable(shorten(message, 300)).rstrip('.') or 'no reason given'}."
    if status == 402 or _NO_CREDIT.search(said):
        return Fault("refused", problem, "Add credit to the account, or choose another backend.")
    if status in (401, 403):
        unnamed = "It wants a key: put one in an environment variable, and name that in the backend's `key_env`."
        return Fault("refused", problem, f"Check the key in {key_env}." if key_env else unnamed)
    if status == 429:
        return Fault("limited", problem, wait=_seconds(retry_after))
    if _OVERFLOW.search(said):
        window = _WINDOW.search(said)
        return Fault("overflow", problem, window=int(window[1]) if window else 0)
    if status in (503, 529) or _LOADING.search(said):
        return Fault("loading", problem, wait=_seconds(retry_after))
    if status in (404, 405) or 300 <= status < 400:
        return Fault("refused", problem)
    return Fault("rejected" if 400 <= status < 500 and status != 408 else "broken", problem, said=said)


def redact(text: str, key: str | None) -> str:
    """Without the key, and without the ends of it that some providers quote."""
    if not key or len(key) < 8:  # a placeholder such as "none", which is also a word
        return text
    return re.sub(re.escape(key[:5]) + r"[\w-]{0,20}\*{3,200}[\w-]{0,8}", "[key]", text.replace(key, "[key]"))


def _message_and_code(body: str) -> tuple[str, int]:
    try:
        data: Any = json.loads(body)
    except ValueError, RecursionError:
        return body, 0
    if isinstance(data, dict):
        data = data.get("error") or data
    if not isinstance(data, dict):
        return str(data), 0
    code = data.get("code")
    return str(data.get("message") or data.get("detail") or body), code if isinstance(code, int) else 0


def _seconds(retry_after: str) -> float:
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0
