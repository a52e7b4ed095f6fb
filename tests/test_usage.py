import json
import random
import socket
from datetime import UTC, date, datetime, timedelta

import genai_prices
import pytest
from chat import exchange, says, user
from genai_prices.data import providers

import msgframe as mf

OWN = {"mine": {"input": 2, "output": 10, "cache_read": 1}}


def reply(model, given, made, read=0, written=0, reasoned=0, at="2025-03-04T12:00:00Z"):
    usage = {"prompt_tokens": given, "completion_tokens": made, "cached_tokens": read}
    usage |= {"cache_write_tokens": written, "reasoning_tokens": reasoned}
    return says(model=model, usage=usage, timestamp=at)


def test_sums_tokens_and_applies_own_prices():
    logs = mf.from_messages(
        {
            "cheap": [user(), reply("mine", 1000, 100)],
            "dear": [
                user(),
                reply("mine", 2000, 100, read=1000, written=500),
                user(),
                reply("mine", 1000, 0),
            ],
        }
    )
    (row,) = logs.usage(prices=OWN).to_dicts()
    assert (row["model"], row["requests"], row["conversations"]) == ("mine", 3, 2)
    assert (row["input_tokens"], row["output_tokens"], row["cache_hit_rate"]) == (4000, 200, 0.25)
    assert row["cost"] == pytest.approx((3000 * 2 + 1000 * 1 + 200 * 10) / 1e6)
    assert row["examples"] == ["dear", "cheap"]


def test_equals_calc_price_across_tiers_dates_and_hours():
    rng = random.Random(0)
    listed = [(provider, model) for provider in providers for model in provider.models]
    marks = (
        "Tier",
        "TimeOfDate",
        "StartDate",
        "requests_kcount",
        "output_reasoning",
        "cache_write",
        "input_mtok",
    )
    chats, expected = {}, {}
    for mark in marks:
        fitting = [(provider, model) for provider, model in listed if mark in repr(model.prices)]
        fitting = [pair for pair in fitting if "input_mtok" in repr(pair[1].prices)]
        for provider, model in rng.sample(fitting, min(len(fitting), 8)):
            name = f"{provider.id}/{model.id}"
            for given in (1000, 128_000, 200_000, 200_001, 272_001, 900_000):
                at = datetime(2024, 6, 1, tzinfo=UTC) + timedelta(minutes=30 * rng.randrange(50_000))
                usage = genai_prices.Usage(
                    input_tokens=given,
                    output_tokens=700,
                    cache_read_tokens=300,
                    cache_write_tokens=200,
                    output_reasoning_tokens=100,
                )
                try:
                    price = genai_prices.calc_price(
                        usage, name, provider_id="litellm", genai_request_timestamp=at
                    )
                except LookupError:
                    continue
                key = str(len(chats))
                chats[key] = [user(), reply(name, given, 700, 300, 200, 100, at.isoformat())]
                expected[key] = float(price.total_price)
    table = mf.from_messages(chats, tokens=False).usage(by="conversation_id")
    assert len(expected) > 150
    assert dict(table.select("conversation_id", "cost").rows()) == pytest.approx(expected, abs=1e-9)


def test_tiers_apply_to_each_request_not_to_their_sum():
    one = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=150_000, output_tokens=10), "gemini-2.5-pro"
    )
    now = datetime.now(UTC).isoformat()
    logs = mf.from_messages([[user(), reply("gemini-2.5-pro", 150_000, 10, at=now)] * 2])
    assert logs.usage()["cost"].item() == pytest.approx(2 * float(one.total_price))


def test_an_unknown_model_is_named_and_never_costs_zero(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
    logs = mf.from_messages([[user(), reply(model, 1000, 0)] for model in ("mine", "home-made", None)])
    assert logs.usage(prices=OWN).select("model", "cost", "unpriced_models").rows() == [
        ("mine", 0.002, []),
        ("home-made", None, ["home-made"]),
        (None, None, ["(not logged)"]),
    ]
    whole = logs.usage(by=None, prices=OWN)
    assert whole.select("cost", "known_cost", "unpriced_requests").rows() == [(None, 0.002, 2)]


def test_a_gateway_prefix_keeps_the_price():
    logs = mf.from_messages(
        [[user(), reply(name, 1000, 10)] for name in ("gpt-4o", "litellm_proxy/openai/gpt-4o")]
    )
    assert logs.usage()["cost"].to_list() == [pytest.approx(0.0026)] * 2


def test_days_come_in_order_and_follow_each_request():
    late, early = (
        reply("mine", 900, 0, at="2025-03-05T00:01:00Z"),
        reply("mine", 1, 0, at="2025-03-04T23:59:00Z"),
    )
    table = mf.from_messages([[user(), early, user(), late]]).usage(by="day", prices=OWN)
    assert table.select("day", "input_tokens").rows() == [(date(2025, 3, 4), 1), (date(2025, 3, 5), 900)]


def test_logs_without_usage_give_no_rows():
    logs = mf.from_messages([exchange()])
    assert logs.usage().is_empty()
    assert logs.usage(by=None).is_empty()


@pytest.mark.parametrize(
    "prices",
    [
        [],
        {"m": 3},
        {"m": {"input": 1}},
        {"m": {"input": "1", "output": 1}},
        {"m": {"input": -1, "output": 1}},
        {"m": {"input": 1, "output": 1, "cached": 1}},
    ],
)
def test_refuses_bad_prices(prices):
    with pytest.raises(mf.UsageError):
        mf.from_messages([exchange()]).usage(prices=prices)


def test_command_takes_prices_and_names_unknown_models(cli, jsonl, tmp_path):
    log = jsonl([{"messages": [user(), reply(model, 1000, 0)]} for model in ("mine", "home-made")])
    (tmp_path / "prices.json").write_text(json.dumps(OWN))
    done = cli("usage", log, "--prices", tmp_path / "prices.json", "--format", "json")
    assert [row["cost"] for row in json.loads(done.stdout)] == [0.002, None]
    assert "home-made" in done.stderr
