"""Model servers that are already running on this machine."""

import asyncio
import os
from typing import NamedTuple

from swarm.backends.probe import ServerInfo, probe
from swarm.core.errors import SwarmError
from swarm.core.profile import Kind, Profile

# The usual ports of LM Studio, llama.cpp, Ollama and vLLM.
USUAL = "127.0.0.1:1234 127.0.0.1:8080 127.0.0.1:11434 127.0.0.1:8000"
PATIENCE_SECONDS = 2
_TITLES = {"lm_studio": "LM Studio", "llama_cpp": "llama.cpp", "ollama": "Ollama", "vllm": "vLLM"}
_OWN_KINDS: dict[str, Kind] = {"lm_studio": "lm_studio", "ollama": "ollama"}


class Found(NamedTuple):
    url: str
    info: ServerInfo

    @property
    def title(self) -> str:
        return f"{_TITLES.get(self.info.kind, 'a server')} at {self.url}"

    def profile(self, model: str | None = None) -> Profile:
        return Profile(type=_OWN_KINDS.get(self.info.kind, "custom"), url=self.url, model=model)


async def discover() -> list[Found]:
    """Those with a model loaded come first. SWARM_DISCOVER replaces the addresses to try; empty means none."""
    addresses = os.environ.get("SWARM_DISCOVER", USUAL).replace(",", " ").split()
    found = filter(None, await asyncio.gather(*map(_look_at, addresses)))
    return sorted(found, key=lambda server: not any(model.loaded for model in server.info.models))


async def _look_at(address: str) -> Found | None:
    url = address if "://" in address else f"http://{address}"
    try:
        info = await asyncio.wait_for(probe(url), PATIENCE_SECONDS)
    except SwarmError, TimeoutError:
        return None  # nothing there, or something else
    return Found(url, info) if info.models else None
