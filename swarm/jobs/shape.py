"""The JSON Schema that an answer must fit."""

import json
import re
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from swarm.backends.structured import json_values, parse_json
from swarm.core.errors import UsageError
from swarm.core.text import shorten

_OUTSIDE_REFERENCE = re.compile(r'"\$(?:ref|dynamicRef)": "(?!#)')


class Shape:
    def __init__(self, text: str) -> None:
        if _OUTSIDE_REFERENCE.search(text):
            raise UsageError("The schema refers to another document.", "Copy that into its `$defs`.")
        self.text = text
        self.schema: dict[str, Any] = json.loads(text)
        has_draft = isinstance(self.schema.get("$schema"), str)
        draft = validator_for(self.schema, Draft202012Validator) if has_draft else Draft202012Validator
        try:
            draft.check_schema(self.schema)
        except (SchemaError, RecursionError) as error:
            reason = f"{error.json_path}: {error.message}" if isinstance(error, SchemaError) else "it is too deep"
            raise UsageError(f"The schema is not valid: {shorten(reason, 300)}.", "Correct it.") from None
        # An empty registry, since the default one fetches what it does not know.
        self._validator = draft(self.schema, registry=Registry(), format_checker=draft.FORMAT_CHECKER)

    def read(self, reply: str) -> Any:
        """Raises ValueError, in words that a model can act on, where the reply does not fit."""
        data = parse_json(reply)
        try:
            json.dumps(data, allow_nan=False)  # 1e999 parses, and could not be printed as JSON
            misfit = best_match(self._validator.iter_errors(data))
            values = json_values(reply)
            ambiguous = len(values) > 1 and sum(map(self._validator.is_valid, values)) > 1
        except Unresolvable, RecursionError:
            raise UsageError("A `$ref` in the schema leads nowhere, or in a circle.", "Correct it.") from None
        if misfit:
            raise ValueError(f"The reply does not fit the schema: {misfit.json_path}: {shorten(misfit.message, 300)}.")
        if ambiguous:
            raise ValueError("The reply holds different JSON values that fit the schema. Give one, and nothing else.")
        return data


def shape_of(schema: dict[str, Any]) -> Shape:
    return _cached(json.dumps(schema, ensure_ascii=False))


_cached = lru_cache(maxsize=64)(Shape)  # checking a schema takes longer than all the rest of a task
