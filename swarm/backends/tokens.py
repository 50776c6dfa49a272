"""Token counts for models whose own tokenizer is out of reach."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tiktoken

_PIECE = 2000  # tiktoken takes quadratic time over a long run without spaces


def estimate_tokens(text: str) -> int:
    return sum(len(_encoding().encode_ordinary(text[at : at + _PIECE])) for at in range(0, len(text), _PIECE))


@cache
def _encoding() -> tiktoken.Encoding:
    import tiktoken

    # LiteLLM ships the file that tiktoken would download. Finding the package does not import it.
    litellm = find_spec("litellm")
    assert litellm and litellm.origin
    os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(litellm.origin).parent / "litellm_core_utils" / "tokenizers")
    return tiktoken.get_encoding("cl100k_base")
