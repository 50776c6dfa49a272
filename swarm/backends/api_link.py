"""The link to a provider's API, through LiteLLM."""

import asyncio
import logging
import math
import os
from collections.abc import AsyncGenerator, Container
from contextlib import suppress
from functools import cache
from typing import Any

import httpx

from swarm.backends.faults import Fault, classify, redact
from swarm.backends.keys import read_key
from swarm.backends.urls import base_url, http_client, is_local, root_url
from swarm.backends.wire import Call, Delta, Loaded, openai_body, openai_delta
from swarm.core.errors import UsageError
from swarm.core.events import Emit, Notice
from swarm.core.profile import Profile

_SLOTS = 4  # providers do not say; their rate limits slow down what is too much
_LONGEST_REQUEST = 24 * 3600  # silence is for the watchdog to judge
_REPORT_COSTS = {"openrouter"}  # with every reply, so they need no list price


@cache
def _litellm() -> Any:
    """Imported with everything that would call out, or read a stranger's `.env`, switched off."""
    os.environ.update(
        LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True", PYTHON_DOTENV_DISABLED="1"
    )
    import litellm

    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").disabled = True
    return litellm


def refuse_other_providers(profile: Profile, saved: Container[str]) -> None:
    """A target that is a model's name keeps the profile's key, and without a URL that name decides where it goes."""
    if profile.type != "api" or profile.url:
        return
    for target in (*profile.routes.values(), profile.fallback):
        if target and target not in saved and (own := _provider(profile.model or "")) not in ("", _provider(target)):
            raise UsageError(
                f"The target {target!r} is not a model at {own}, and this backend's key must go nowhere else.",
                f"Write {own}/{target} if {own} serves it, or save it as a backend with its own key and name that.",
            )


def _provider(model: str) -> str:
    """Empty where none is known."""
    if "/" in model:
        return model.partition("/")[0]
    try:
        return str(_litellm().get_llm_provider(model)[1])
    except _litellm().BadRequestError:
        return ""


class ApiLink:
    owned = False
    takes_prefill = False  # providers ignore or refuse it, and their models do without

    def __init__(self, profile: Profile, emit: Emit) -> None:
        self.name = profile.model or ""
        self.key: str | None = None
        self.paid = True
        self._profile = profile
        self._emit = emit
        self._base = base_url(profile.url) if profile.url else None
        self._facts: dict[str, Any] = {}

    async def open(self) -> Loaded:
        self.key = read_key(self._profile)
        litellm = await asyncio.to_thread(_litellm)
        try:
            model, provider, *_ = litellm.get_llm_provider(self.name, api_key=self.key)
        except litellm.BadRequestError:
            remedy = "Write it as provider/model, such as openrouter/qwen/qwen3-coder or openai/gpt-4o-mini."
            raise Fault("refused", f"No provider is known for the model {self.name!r}.", remedy) from None
        if self._base and provider == "anthropic":
            self._base = root_url(self._base)  # LiteLLM adds /v1/messages
        if self._base and is_local(self._base):
            _bypass_proxies(self._base)
        if self._base:
            await self._knock(self._base)
        # Straight from the map: get_model_info() asks some providers over the network.
        known = litellm.model_cost
        self._facts = known.get(f"{provider}/{model}") or known.get(self.name) or known.get(model) or {}
        if provider not in _REPORT_COSTS:
            self._judge_price()
        return Loaded(self.name, self._profile.context_size or self._facts.get("max_input_tokens"), _SLOTS)

    def _judge_price(self) -> None:
        if "input_cost_per_token" in self._facts:
            self.paid = self.cost(1, 1) > 0
        else:
            text = (
                f"The price of {self.name} is unknown. Unless its provider reports costs, "
                "it adds nothing to the day's total, so the daily cap does not limit what it spends."
            )
            self._emit(Notice(text=text, level="warning"))

    async def _knock(self, url: str) -> None:
        """Any answer will do. It carries no key and costs nothing."""
        try:
            async with http_client(url) as http:
                await http.get("models")
        except httpx.HTTPError:
            raise Fault("down", f"{self.name} cannot be reached at {url}.") from None

    async def stream(self, call: Call) -> AsyncGenerator[Delta]:
        body = openai_body(call, self.name, {})
        for cap in body.keys() & {"max_tokens", "max_completion_tokens"}:
            body[cap] = min(call.max_tokens, self._facts.get("max_output_tokens") or call.max_tokens)
        if call.thinking is not None and "reasoning_effort" not in call.without:
            body["reasoning_effort"] = "medium" if call.thinking else "none"
        stream = None
        try:
            stream = await _litellm().acompletion(
                **body,
                api_base=self._base,
                api_key=self.key or "none",  # without one, LiteLLM sends whichever key it finds in the environment
                max_retries=0,
                timeout=_LONGEST_REQUEST,
                drop_params=True,
            )
            async for chunk in stream:
                delta = openai_delta(data := chunk.model_dump())
                delta.cost_usd = _reported_cost(data)
                if not stream.received_finish_reason:  # LiteLLM makes one up when a stream closes early
                    delta.finish = ""
                yield delta
        except Fault:
            raise
        except Exception as error:  # its errors share no base class
            raise self._fault(error) from None
        finally:
            if stream is not None:
                with suppress(Exception):
                    await stream.aclose()

    def _fault(self, error: Exception) -> Fault:
        said = redact(str(error), self.key)
        if "Connection error" in said or "Cannot connect" in said:
            return Fault("down", f"{self.name} cannot be reached.", "Check the network, and the backend's URL.")
        headers = getattr(error, "litellm_response_headers", None) or {}
        status, wait = getattr(error, "status_code", 500), headers.get("retry-after", "")
        if isinstance(error, _litellm().exceptions.MidStreamFallbackError):  # a 503 of LiteLLM's own making
            status = getattr(error.original_exception, "status_code", 500)
        return classify(self.name, status, said, retry_after=wait, key_env=self._profile.key_env)

    async def count_tokens(self, text: str) -> int | None:
        return None

    async def workload(self) -> bytes | None:
        return None

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float:
        reading, writing = (self._facts.get(f"{side}_cost_per_token") or 0 for side in ("input", "output"))
        return float(prompt_tokens * reading + completion_tokens * writing)

    async def revive(self, *, wedged: bool) -> bool:
        return False

    async def close(self) -> None:
        if _litellm.cache_info().currsize:
            await _litellm().close_litellm_async_clients()


def _reported_cost(chunk: dict[str, Any]) -> float | None:
    cost = (chunk.get("usage") or {}).get("cost")
    return float(cost) if isinstance(cost, int | float) and 0 <= cost < math.inf else None


def _bypass_proxies(url: str) -> None:
    """LiteLLM builds its own HTTP clients, which only the environment can tell."""
    host = httpx.URL(url).host
    exempt = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(",")
    if host not in exempt and "*" not in exempt:
        os.environ["no_proxy"] = ",".join(filter(None, [*exempt, host]))
