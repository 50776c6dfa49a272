"""A backend profile: where a model is, and how to reach or start it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from swarm.core.schema import ANY_CASE, Data

Kind = Literal["lm_studio", "llama_cpp", "ollama", "custom", "api", "embedded", "pool"]
Tier = Literal["fast", "standard", "deep"]

_REQUIRED = {"custom": ["url"], "llama_cpp": ["gguf"], "api": ["model"], "pool": ["members"]}


class Profile(Data):
    type: Annotated[Kind, ANY_CASE]
    url: str | None = None
    model: str | None = None
    key_env: str | None = None  # the name of the key's variable, never the key
    context_size: int | None = Field(default=None, ge=512)
    thinking: bool | None = None  # None leaves the model's own setting

    # For servers that swarm starts.
    gguf: str | None = None
    binary: str | None = None
    gpu_layers: int | None = None
    port: int | None = Field(default=None, ge=1, le=65535)
    flags: list[str] = []
    env: dict[str, str] = {}

    members: list[str] = []  # a pool's profiles, first choice first
    routes: dict[str, str] = {}  # a role or a tier -> another profile, or another model on this backend
    fallback: str | None = None  # likewise; only for a unit that the first model could not get to pass

    @property
    def is_started_by_swarm(self) -> bool:
        return self.type in ("embedded", "llama_cpp")

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        for key in _REQUIRED.get(self.type, []):
            if not getattr(self, key):
                raise ValueError(f"A backend of type {self.type} needs {key!r}")
        return self
