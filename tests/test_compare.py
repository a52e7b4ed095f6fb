import json
import random

import polars as pl
import pytest
from steps import FAILED, steps

import msgframe as mf
from msgframe.analysis.compare import ALL_TOOLS, compare

CALLS = {
    "conversation_key": pl.UInt64,
    "tool_name": pl.String,
    "is_error": pl.Boolean,
    "result_tokens": pl.Int64,
}


class Simulated:
    """Conversations whose calls fail together and are of a size together. Tools are independent trials."""

    def __init__(self, rng, conversations, tools, error_rate, scale=1.0):
        rows = []
        for key in range(conversations):
            for tool in range(tools):
                failing = rng.betavariate(2 * error_rate, 2 * (1 - error_rate))
                size = scale * rng.expovariate(1 / 200)
                for _ in range(rng.choice([0, 0, 1, 2, 3, 9])):
                    rows.append(
                        (key, f"t{tool}", rng.random() < failing, round(size * rng.uniform(0.5, 1.5)))
                    )
        calls = pl.DataFrame(rows, CALLS, orient="row")
        self.frames = {
            "tool_calls": calls.with_columns(conversation_id=pl.col("conversation_key").cast(pl.String)),
            "conversations": pl.DataFrame({"conversation_key": range(conversations)}),
        }

    def scan(self, name):
        return self.frames[name].lazy()


def coverage(seed, sizes, error_rates, trials):
    rng = random.Random(seed)
    table = compare(
        Simulated(rng, sizes[0], trials, error_rates[0]),
        Simulated(rng, sizes[1], trials, error_rates[1], 1.2),
    )
    true = {
        "calls_per_conversation": 0.0,
        "error_rate": error_rates[1] - error_rates[0],
        "result_tokens": 40.0,
    }
    covered = pl.col("metric").replace_strict(true).is_between("low", "high")
    return dict(
        table.filter(pl.col("tool_name") != ALL_TOOLS).group_by("metric").agg(covered=covered.mean()).rows()
    )


def false_flags(logs, trials):
    rng, ids, flagged = random.Random(0), list(logs), 0
    for _ in range(trials):
        half = pl.col("conversation_id").is_in(rng.sample(ids, len(ids) // 2))
        flagged += mf.compare(logs.where(half), logs.where(~half))["flagged"].any()
    return flagged


def test_intervals_cover_about_95_percent_with_clustered_calls():
    assert (
        list(coverage(1, (100, 100), (0.1, 0.2), trials=500).values()) == [pytest.approx(0.95, abs=0.03)] * 3
    )


def test_random_halves_are_seldom_flagged(examples):
    assert false_flags(mf.read(examples), trials=40) <= 3


def test_values_by_hand():
    before = mf.from_messages([steps("a", "a", "old"), steps(("a", FAILED)), steps()])
    after = mf.from_messages({"x": steps(("a", FAILED), "new"), "y": steps(("a", "a b c d e"))})
    table = mf.compare(before, after)
    assert table.filter(tool_name="a").select("metric", "before", "after").rows() == [
        ("calls_per_conversation", 1.0, 1.0),
        ("error_rate", 1 / 3, 0.5),
        ("result_tokens", 5 / 3, 4.0),
    ]
    assert table.drop_nulls("change").select("tool_name", "change").rows() == [
        ("new", "new"),
        ("old", "gone"),
    ]
    assert not table["flagged"].any()


def test_one_bad_conversation_is_no_regression():
    before = [steps(*"aaaaa")] * 30
    after = [*before, steps(*[("a", "Error")] * 100)]
    assert not mf.compare(mf.from_messages(before), mf.from_messages(after))["regression"].any()


def test_a_new_tool_that_always_fails_is_a_regression():
    table = mf.compare(mf.from_messages([steps("a")] * 30), mf.from_messages([steps(("b", FAILED))] * 30))
    assert table.filter("regression").select("tool_name", "metric").rows() == [(ALL_TOOLS, "error_rate")]


def test_one_conversation_a_side_has_no_interval():
    one = mf.from_messages([steps("a")])
    assert mf.compare(one, one)["low"].is_null().all()


def test_uncounted_tokens_are_not_compared():
    logs = mf.from_messages([steps("a")] * 2, tokens=False)
    assert "result_tokens" not in mf.compare(logs, logs)["metric"]


def test_refuses_different_encodings():
    with pytest.raises(mf.UsageError, match="encodings"):
        mf.compare(mf.from_messages([steps("a")]), mf.from_messages([steps("a")], encoding="cl100k_base"))


def test_two_models_on_the_same_tasks(shared_logs):
    folder = shared_logs / "openai_chat" / "tau-bench-kanda"
    table = mf.compare(*(mf.read(folder / f"tool-calling-l0-{model}.json") for model in ("4o", "4.1")))
    assert table.filter(change="new")["tool_name"].to_list() == ["get_input_from_user"]
    assert table.filter(pl.col("high") < 0).select("tool_name", "before", "after").rows() == [
        ("think", 49 / 115, 18 / 115)
    ]
    assert not table["regression"].any()


def test_command_fails_on_a_regression_only(cli, examples):
    before, after = examples / "before.jsonl", examples / "after.jsonl"
    worse = cli("compare", before, after, "--fail-on-regression", "--format", "json")
    assert worse.returncode == 1
    assert "issue_refund: error_rate rose" in worse.stderr
    assert json.loads(worse.stdout)[0]["regression"]
    assert cli("compare", before, before, "--fail-on-regression").returncode == 0
    assert cli("compare", before, before, "--fail-on-regression", "--model", "none").returncode == 1
