"""HTTP exchanges: in prose, as raw requests and responses, and as curl commands against this machine."""

import json
import re
import shlex
from typing import NamedTuple

from pydantic import JsonValue

from swarm.checks.examples import prose
from swarm.checks.examples.kinds import Exchange, HttpSession, ShellStep, Span
from swarm.checks.examples.prose import ARROW, GAP, MODAL
from swarm.checks.examples.source import literal, value_of

_LOCAL = r"(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::\d+)?"
_REQUEST = re.compile(
    rf"\b(?P<method>GET|POST|PUT|PATCH|DELETE|HEAD)`? (?:to )?`?(?:{_LOCAL})?"
    r"(?P<path>/[^\s`]{0,500}?)(?=[.,:;]?(?:[\s`]|$))"
)
_HEADERS = r"(?P<headers>(?>(?:\n[ \t]*[\w-]+: .*){0,30}))"
_RAW_REQUEST = re.compile(rf"(?: HTTP/[\d.]+)?{_HEADERS}\s{{0,40}}")
_RAW_RESPONSE = re.compile(
    rf"(?>(?:\s|```\w*|Response:){{0,40}})HTTP/[\d.]+ (?P<status>[1-5]\d\d)\b.*{_HEADERS}(?P<gap>\s{{0,40}})"
)
_BODY = r"(?:(?:the|a|this) )?(?:JSON ?)?(?:body|payload)?:?"
_WITH = re.compile(rf"{GAP}(?:with|and|sending)? ?{_BODY}{GAP}(?=[\[{{])", re.IGNORECASE)
_REASON = (
    r"(?: \(?(?:OK|Created|Accepted|No Content|Bad Request|Unauthorized|Forbidden|Not Found|Conflict"
    r"|Method Not Allowed|Unprocessable (?:Entity|Content))\)?)?"
)
_DOES = r"(?:add|create|store|save|delete|remove|update|mark|set)s(?: [a-z]+){1,5}? and "
_ANSWER = re.compile(
    rf"{GAP},?{GAP}(?:then |now )?(?:{_DOES})?"
    rf"(?:{ARROW}|{MODAL}(?:returns?|gives?|responds?|answers?|repl(?:y|ies)|yields?)(?: with)?:?){GAP}"
    rf"(?:(?:an? )?(?:HTTP |status (?:code )?)?`?(?P<status>[1-5]\d\d)\b{_REASON})?",
    re.IGNORECASE,
)
_AND = re.compile(rf"{GAP}[,:]?{GAP}(?:and|with)? ?{_BODY}{GAP}(?=[\[{{])", re.IGNORECASE)
_DESCRIBED = re.compile(r"`? (?:and|with) (?:the|an?|its|all) ")
_CONDITION = re.compile(r"\b(?:if|when|unless|without|for|on|after|once|otherwise|or|only|token|key)\b", re.IGNORECASE)
_PLACEHOLDER_PATH = re.compile(r"[<>{}\[\]*…$]|/:|\.\.\.|[/=](?:ID|id|[A-Z])(?:[/&]|$)|=$")
_PLACEHOLDER_VALUE = re.compile(r'"(?:<[^"]*>|[^"]*(?:\.\.\.|…)|string|str|int|integer|number|bool|boolean|uuid)"')
_PLAIN_HEADERS = ("content-type", "content-length", "accept", "host", "user-agent")


class Request(NamedTuple):
    """A request that the text makes. `exchange` is None where it cannot be replayed."""

    span: Span
    method: str
    path: str
    exchange: Exchange | None


def is_curl(step: ShellStep) -> bool:
    return step.command.startswith("curl ") and bool(re.search(_LOCAL, step.command))


def read_http(text: str, curls: list[ShellStep]) -> list[HttpSession]:
    requests = [_written(text, found) for found in _REQUEST.finditer(text)] + [_curled(step) for step in curls]
    written = {_collection(request.path) for request in requests if request.method not in ("GET", "HEAD")}
    steps: list[Exchange] = []
    known: dict[str, bool] = {}  # for each collection that was written to: whether every write is among the steps
    for _, method, path, exchange in sorted(requests, key=lambda request: request.span):
        collection, writes = _collection(path), method not in ("GET", "HEAD")
        if _PLACEHOLDER_PATH.search(path):
            continue
        if exchange is None:
            if writes and collection in known:
                known[collection] = False
            continue
        creates = method in ("POST", "PUT")
        reads_state = collection in written and not creates and (exchange.response or path.strip("/") != collection)
        is_unfounded = reads_state and collection not in known and (exchange.status or 200) < 400
        if known.get(collection, True) and not is_unfounded:
            steps.append(exchange)
            if writes:
                known[collection] = True
    has_outcome = any(step.status or step.response is not None for step in steps)
    return [HttpSession(steps=steps)] if has_outcome else []


def _collection(path: str) -> str:
    found = re.match(r"/((?:api/)?(?:v\d+/)?[^/?]*)", path)
    return found[1] if found else ""


def _written(text: str, found: re.Match[str]) -> Request:
    exchange = _raw(text, found) or _in_prose(text, found)
    lacks_body = exchange and exchange.method[0] == "P" and exchange.body is None and (exchange.status or 200) < 400
    return Request(found.span(), found["method"], found["path"], None if lacks_body else exchange)


def _raw(text: str, found: re.Match[str]) -> Exchange | None:
    head = _RAW_REQUEST.match(text, found.end())
    if not head or not all(line.strip().lower().startswith(_PLAIN_HEADERS) for line in head["headers"].split("\n")[1:]):
        return None
    body, at = _json(text, head.end()) or (None, head.end())
    if not (answer := _RAW_RESPONSE.match(text, at)):
        return None
    response, end = _json(text, answer.end()) or (None, answer.start("gap"))
    return Exchange(
        span=(found.start(), end), body=body, status=int(answer["status"]), response=response, **found.groupdict()
    )


def _in_prose(text: str, found: re.Match[str]) -> Exchange | None:
    body, at = None, found.end()
    if sent := _WITH.match(text, at):
        body, at = _json(text, sent.end()) or (None, at)
    if not (answer := _ANSWER.match(text, at)):
        return None
    status = int(answer["status"]) if answer["status"] else None
    response, end = None, answer.end()
    if shown := _AND.match(text, end):
        response, end = _json(text, shown.end()) or (None, end)
    if response is not None and (late := re.match(r"`? with (?:status )?([1-5]\d\d)\b", text[end : end + 20])):
        status, end = int(late[1]), end + late.end()
    rest = _REQUEST.split(prose.after(text, end), maxsplit=1)[0]
    is_described = response is None and (shown or _DESCRIBED.match(text, end))
    if (status is None and response is None) or not (is_described or prose.ends(text, end)):
        return None
    if _CONDITION.search(f"{answer[0]} {rest}") or prose.is_hedged(text, found.start(), end):
        return None
    return Exchange(span=(found.start(), end), body=body, status=status, response=response, **found.groupdict())


def _json(text: str, at: int) -> tuple[JsonValue, int] | None:
    """The object or array at `at`, unless it only sketches a shape."""
    if not text.startswith(("{", "["), at) or not (found := literal(text, at)):
        return None
    try:
        spelled = json.dumps(value_of(found), ensure_ascii=False, allow_nan=False)
    except TypeError, ValueError:
        return None
    return None if _PLACEHOLDER_VALUE.search(spelled) else (json.loads(spelled), found.end)


def _curled(step: ShellStep) -> Request:
    try:
        words = iter(shlex.split(step.command.replace("\\\n", " "))[1:])
    except ValueError:
        words = iter([])
    method, path, data, is_plain = "", "", None, True
    for word in words:
        if word.startswith("-X") or word == "--request":
            method = (word.startswith("-X") and word[2:]) or next(words, "")
        elif word in ("-d", "--data", "--data-raw", "--json"):
            data = next(words, "")
        elif word in ("-H", "--header"):
            is_plain &= next(words, "").lower().startswith(_PLAIN_HEADERS)
        elif url := re.fullmatch(rf"{_LOCAL}(/.*)?", word):
            path = url[1] or "/"
        else:
            is_plain &= bool(re.fullmatch(r"-[sSi]+|--silent|--include", word))
    method = method.upper() or ("GET" if data is None else "POST")
    body = _json(data or "", 0)
    if not (path and is_plain) or (data is not None and not body):
        return Request(step.span, method, path, None)
    output = step.output or ""
    head = _RAW_RESPONSE.match(output)
    response = _json(output, head.end() if head else 0)
    exchange = Exchange(
        span=step.span,
        method=method,
        path=path,
        body=body[0] if body else None,
        status=int(head["status"]) if head else None,
        response=response[0] if response else None,
    )
    return Request(step.span, method, path, exchange)
