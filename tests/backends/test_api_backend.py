"""Providers through LiteLLM, and what their requests cost."""

import asyncio
from contextlib import closing
from datetime import date, datetime

import pytest

from swarm.backends.connect import connect
from swarm.backends.ledger import Ledger
from swarm.backends.messages import PromptTooLong, Reply
from swarm.backends.profiles import save_profile
from swarm.core.config import Config, Costs
from swarm.core.errors import BackendError, UsageError
from swarm.core.profile import Profile
from tests.support.clients import ask, limits, notices, scripted
from tests.support.model_formats import OpenAiStream, tokenize
from tests.support.model_server import Drop, Raw, Stall, Status, rate_limit

KEY = "sk-test-0123456789abcdef"
MODELS = {"openai": "openai/gpt-4o-mini", "anthropic": "anthropic/claude-haiku-4-5"}


@pytest.fixture(params=MODELS)
def provider(request, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    profile = {"type": "api", "model": MODELS[request.param], "key_env": "MY_KEY"}
    return {"flavour": request.param, "profile": profile, "key": KEY}


async def test_a_reply_is_priced_and_recorded(provider):
    async with scripted("Hello there!", **provider) as (client, server):
        reply = await client.complete(ask(system="Be brief.", prefill="Hel"))
    assert (reply.text, reply.finish, reply.prompt_tokens, reply.completion_tokens) == ("Hello there!", "stop", 12, 3)
    assert (server.requests[0].system, server.requests[0].max_tokens) == ("Be brief.", 500)
    assert client.window >= 128_000
    with closing(Ledger()) as ledger:
        assert 0 < reply.cost_usd == ledger.spent_today() < 0.001


@pytest.mark.parametrize("fault", [Drop("half"), Drop("half", politely=True), Status(500)])
async def test_only_swarm_retries(provider, fault):
    async with scripted(fault, config=limits(max_retry=1), **provider) as (client, server):
        with pytest.raises(BackendError):
            await client.complete(ask())
    assert len(server.requests) == 2


def billed(*pieces, **usage):
    """A reply with this usage in its last chunk."""
    stream = OpenAiStream({"model": "any"}, 0)
    tokens = "".join(stream.token(piece, 0, False) for piece in pieces)
    last = stream._chunk({}, "stop") + stream._chunk(usage={"prompt_tokens": 10, "completion_tokens": 4000} | usage)
    return Raw(f"{tokens}{last}data: [DONE]\n\n")


async def test_a_cut_reply_is_charged_for_its_hidden_reasoning():
    answer = billed("one\n", "two\n", completion_tokens_details={"reasoning_tokens": 3990})
    async with scripted(answer, flavour="openai", profile={"type": "api", "model": MODELS["openai"]}) as (client, _):
        whole, cut = await client.complete(ask()), await client.complete(ask(), cut=lambda text: True)
    assert (cut.text, cut.finish, cut.completion_tokens) == ("one\n", "cut", 4000)
    assert cut.cost_usd == whole.cost_usd > 0.001


@pytest.mark.parametrize(
    ("rest", "max_tokens"),
    [("again and again\n" * 400, 5000), (" ".join(map(str, range(2000))), 20)],
    ids=["loops", "ignores the cap"],
)
async def test_reading_on_after_a_cut_is_bounded(rest, max_tokens):
    answer = billed("one\n", *tokenize(rest))
    async with scripted(answer, flavour="openai", profile={"type": "api", "model": MODELS["openai"]}) as (client, _):
        reply = await client.complete(ask(max_tokens=max_tokens), cut=lambda text: True)
    assert (reply.text, reply.finish) == ("one\n", "cut")
    assert 50 < reply.completion_tokens < 500


@pytest.mark.parametrize("fault", [Stall, Drop])
async def test_a_cut_reply_stands_when_its_usage_never_comes(provider, fault):
    async with scripted(fault("one\ntwo\nthree"), config=limits(stall_seconds=2), **provider) as (client, server):
        assert (await client.complete(ask(), cut=lambda text: True)).text == "one\n"
        assert fault is Drop or await asyncio.to_thread(server.hung_up.wait, 3)


async def test_retry_after_and_overflow_are_understood(provider):
    too_long = Status(400, {"error": {"message": "prompt is too long: 3000 tokens > 2048 maximum"}})
    async with scripted(too_long, rate_limit(60), **provider) as (client, server):
        with pytest.raises(PromptTooLong):
            await client.complete(ask("word " * 3000))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.complete(ask()), 0.3)
    assert (client.window, len(server.requests)) == (2048, 2)


async def test_a_wrong_key_is_named_but_not_shown(provider):
    async with scripted("x", **provider | {"key": "another"}) as (client, _):
        with pytest.raises(BackendError, match="key in MY_KEY") as raised:
            await client.complete(ask())
    assert KEY not in str(raised.value)


async def test_keys_that_the_profile_does_not_name_stay_here(provider, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, KEY)
    profile = provider["profile"] | {"key_env": None}
    async with scripted("x", flavour=provider["flavour"], profile=profile) as (client, server):
        await client.complete(ask())
    assert KEY not in str(server.requests[0].headers)


@pytest.mark.parametrize(
    ("model", "targets", "remedy"),
    [
        ("openrouter/qwen/qwen3-coder", {"routes": {"reviewer": "openai/gpt-4o"}}, "openrouter/openai/gpt-4o"),
        ("openrouter/qwen/qwen3-coder", {"fallback": "gpt-4o"}, "openrouter/gpt-4o"),
        ("gpt-4o-mini", {"fallback": "claude-haiku-4-5"}, "save it as a backend"),
    ],
)
async def test_a_target_cannot_take_the_key_to_another_provider(model, targets, remedy):
    with pytest.raises(UsageError, match=remedy):
        async with connect(Profile(type="api", model=model, **targets), limits(), [].append):
            pass


async def test_a_target_may_be_saved_or_at_the_same_provider_or_url():
    save_profile("other", Profile(type="api", model=MODELS["anthropic"]))
    profile = Profile(type="api", model=MODELS["openai"], routes={"deep": "gpt-4o"}, fallback="other")
    async with connect(profile, limits(), [].append) as models:  # which sends nothing
        assert models.for_role("coder", "deep") is not models.default
    async with scripted("x", profile={"type": "api", "model": MODELS["openai"], "fallback": MODELS["anthropic"]}):
        pass


async def test_a_dead_provider_fails_on_connecting(provider):
    async with scripted("x", **provider) as (_, server):
        profile = Profile(**provider["profile"], url=server.url)
    with pytest.raises(BackendError, match="cannot be reached"):
        async with connect(profile, limits(), [].append):
            pass


async def test_an_unknown_provider_or_price_is_said():
    with pytest.raises(BackendError, match="provider/model"):
        async with scripted("x", profile={"type": "api", "model": "nonsense"}):
            pass
    events = []
    async with scripted("x", profile={"type": "api", "model": "openai/homemade"}, events=events):
        assert "price of openai/homemade is unknown" in notices(events)[0]


async def test_the_daily_cap_stops_paid_requests_only(provider):
    config = Config(costs=Costs(daily_cap_usd=1e-9))
    async with scripted("x", config=config, **provider) as (client, server):
        await client.complete(ask())
        with pytest.raises(BackendError, match="raise `daily_cap_usd`"):
            await client.complete(ask())
    assert len(server.requests) == 1
    async with scripted("free", config=config) as (client, _):
        assert (await client.complete(ask())).text == "free"
    async with scripted("x", config=config, profile={"type": "api", "model": "openai/homemade"}) as (client, _):
        with pytest.raises(BackendError, match="daily cap"):  # no price does not mean no charge
            await client.complete(ask())


@pytest.mark.parametrize("cut", [None, lambda text: True])
async def test_the_cost_that_a_provider_reports_counts_toward_the_cap(cut):
    profile, events = {"type": "api", "model": "openrouter/qwen/qwen3-coder"}, []
    options = {"profile": profile, "config": Config(costs=Costs(daily_cap_usd=0.05)), "events": events}
    async with scripted(billed("one\n", "two", cost=0.04), flavour="openai", **options) as (client, _):
        assert [(await client.complete(ask(), cut=cut)).cost_usd for _ in range(2)] == [0.04, 0.04]
        with pytest.raises(BackendError, match="daily cap"):
            await client.complete(ask())
    assert not notices(events)


@pytest.mark.parametrize(("reported", "counted"), [(0.5, 0.5), (0, 0), (-1, 0.0024), (None, 0.0024)])
async def test_a_reported_cost_comes_before_the_list_price(reported, counted):
    profile = {"type": "api", "model": MODELS["openai"]}
    async with scripted(billed("x", cost=reported), flavour="openai", profile=profile) as (client, _):
        assert (await client.complete(ask())).cost_usd == pytest.approx(counted, abs=1e-5)


def test_the_ledger_sums_by_day_model_and_project():
    with closing(Ledger()) as ledger:
        for day, model, project in [(1, "a", "x"), (1, "a", "x"), (1, "b", ""), (2, "a", "it's")]:
            used = {"prompt_tokens": 10, "completion_tokens": 1, "seconds": 1, "cost_usd": 0.5}
            ledger.record(
                Reply(text="", finish="stop", model=model, **used), project, datetime(2020, 3, day).timestamp()
            )
        assert [(row.day, row.model, row.project, row.requests) for row in ledger.totals()] == [
            ("2020-03-01", "a", "x", 2),
            ("2020-03-01", "b", "", 1),
            ("2020-03-02", "a", "it's", 1),
        ]
        assert [(row.prompt_tokens, row.cost_usd) for row in ledger.totals(["model"])] == [(30, 1.5), (10, 0.5)]
        assert len(ledger.totals(since=date(2020, 3, 2))) == 1
        assert ledger.spent_today() == 0
