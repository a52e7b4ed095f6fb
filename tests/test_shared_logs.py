"""Real logs, against counts made independently."""

import json
from pathlib import Path

import pytest

import msgframe as mf

EXPECTED_FILE = Path(__file__).parents[2] / "shared" / "logs" / "EXPECTED.json"
EXPECTED = json.loads(EXPECTED_FILE.read_text()) if EXPECTED_FILE.exists() else {}


@pytest.mark.parametrize("name", EXPECTED)
def test_counts(shared_logs, name):
    logs = mf.read(shared_logs / name, strict=True)
    made, results = logs.tool_calls, logs.tool_results
    billed = logs.messages.select("^.*_tokens$").sum().row(0, named=True)
    # The expected counts are as each provider wrote them.
    if name.startswith(("anthropic", "claude_code", "bedrock")):
        billed["input_tokens"] -= billed["cache_read_tokens"] + billed["cache_write_tokens"]
    if name.startswith("gemini"):
        billed["output_tokens"] -= billed["reasoning_tokens"]
    found = billed | {
        "conversations": len(logs),
        "tool_calls": len(made),
        "calls_by_tool": dict(made.group_by("tool_name").len().iter_rows()),
        "tool_results": len(results),
        "flagged_errors": (results["error_source"] == "flag").sum(),
        "unanswered_calls": (~made["answered"]).sum(),
        "orphan_results": results["call_index"].null_count(),
    }
    expected = {key: value for key, value in EXPECTED[name].items() if key in found and value is not None}
    assert {key: found[key] for key in expected} == expected
    assert logs.problems.is_empty()


def test_the_airline_file(airline):
    logs = mf.read(airline)
    assert (len(logs), len(logs.messages)) == (200, 5308)
    assert len(logs.tool_calls.join(logs.tool_results, on=["conversation_id", "call_index"])) == 1164
    errors = dict(logs.tool_report().select("tool_name", "errors").iter_rows())
    assert (sum(errors.values()), errors["update_reservation_flights"], errors["book_reservation"]) == (
        73,
        42,
        30,
    )
    by_reward = logs.tool_report(by="reward")
    assert (set(by_reward["reward"]), by_reward["calls"].sum()) == ({0, 1}, 1164)


def test_six_requests_are_one_conversation(shared_logs):
    logs = mf.read(shared_logs / "request_response_logs")
    assert (len(logs), len(logs.tool_calls), len(logs.tool_results)) == (1, 6, 5)
    assert logs.messages.select("input_tokens", "output_tokens").sum().row(0) == (35_428, 804)


def test_batch_input_and_output_are_joined(shared_logs):
    logs = mf.read(shared_logs / "openai_batch")
    assert logs.messages["role"].to_list() == ["system", "user", "assistant"] * 3


def test_the_whole_folder_reads_alike_in_any_shards(shared_logs):
    whole, split = mf.read(shared_logs), mf.read(shared_logs, workers=2, shard_bytes=100_000)
    for frame in ("conversations", "messages", "tool_calls", "tool_results", "problems"):
        assert getattr(whole, frame).equals(getattr(split, frame)), frame
    assert set(whole.problems["kind"]) == {"not_a_log"}
