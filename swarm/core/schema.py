"""The base of swarm's data types, and validation errors that a user can act on."""

import re
from typing import Any, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from swarm.core.errors import UsageError, suggest


class Data(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


# For a choice of words: `Annotated[Literal["a", "b"], ANY_CASE]`.
ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


def validate[D: BaseModel](kind: type[D], data: Any, source: object) -> D:
    """Check what a user wrote in `source`, and name the first mistake with its remedy."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise _explain(kind, error.errors()[0], source) from None


def _explain(kind: type[BaseModel], error: ErrorDetails, source: object) -> UsageError:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "extra_forbidden":
        *parents, name = error["loc"]
        return UsageError(f"{source}: unknown key {key!r}.", suggest(str(name), _keys_under(kind, parents)))
    if error["type"] == "missing":
        return UsageError(f"{source}: {key!r} is missing.", "Add it.")
    remedy = error["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if error["type"] == "literal_error":
        remedy = suggest(str(error["input"]), re.findall(r"'(.*?)'", error["ctx"]["expected"]))
    if isinstance(error["input"], dict):
        return UsageError(f"{source}: {key or 'this'} is not valid.", remedy)
    return UsageError(f"{source}: {key or 'it'} cannot be {error['input']!r}.", remedy)


def _keys_under(kind: type[BaseModel], parents: list[int | str]) -> list[str]:
    for parent in parents:
        if field := kind.model_fields.get(str(parent)):
            types = (field.annotation, *get_args(field.annotation))
            kind = next((t for t in types if isinstance(t, type) and issubclass(t, BaseModel)), kind)
    return [field.alias or name for name, field in kind.model_fields.items()]
