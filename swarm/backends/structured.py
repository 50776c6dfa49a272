"""JSON out of a model's reply."""

import json
import re
from contextlib import suppress
from typing import Any, NoReturn

_FENCED = re.compile(r"^[ \t]*```[^\n`]*\n(.*?)(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_OPENING = re.compile(r"[{\[]")
_STRUCTURE = re.compile(r'"(?>(?:[^"\\]|\\.)*)"?|[{}\[\]]', re.DOTALL)


def parse_json(text: str) -> Any:
    """The one JSON value in `text`, which may have a fence or prose around it. Raises ValueError."""
    text = text.lstrip("\ufeff")
    errors = []
    for candidate in (text, *_FENCED.findall(text), *sorted(_bracketed(text), key=len, reverse=True)[:1]):
        try:
            return _load(candidate)
        except ValueError as error:
            errors.append(str(error))
        except RecursionError:
            errors.append("It is nested too deeply")
    raise ValueError(f"The reply is not valid JSON. {errors[-1]}.")


def json_values(text: str) -> list[Any]:
    """Each different value that `text` could be taken to give."""
    text = text.lstrip("\ufeff")
    with suppress(ValueError, RecursionError):
        return [_load(text)]
    values = {}
    for candidate in (*_FENCED.findall(text), *_bracketed(text)):
        with suppress(ValueError, RecursionError):
            value = _load(candidate)
            values[json.dumps(value, sort_keys=True)] = value
    return list(values.values())


def _load(text: str) -> Any:
    return json.loads(text, strict=False, parse_constant=_refuse)


def _bracketed(text: str) -> list[str]:
    """The outermost spans in brackets. Only those, so that a part of a broken value never passes for the whole."""
    spans, end = [], 0
    while opening := _OPENING.search(text, end):
        depth, end = 0, len(text)
        for token in _STRUCTURE.finditer(text, opening.start()):
            depth += (token[0] in "{[") - (token[0] in "}]")
            if not depth:
                end = token.end()
                break
        spans.append(text[opening.start() : end])
    return spans


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON number")
