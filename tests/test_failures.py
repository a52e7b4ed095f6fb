import json

import polars as pl
import pytest
from chat import call, calls, result, user
from steps import FAILED, steps

import msgframe as mf


def test_groups_by_tool_and_signature_with_recovery():
    logs = mf.from_messages(
        {
            "a": steps(("pay", "Error: short by 5"), "look", ("pay", "Error: short by 12.50"), "pay"),
            "b": steps(("pay", "Error: short by 1,200"), ("look", "Error: short by 3")),
            "c": steps("pay", "look"),
        }
    )
    assert logs.failures().drop("tokens").rows() == [
        ("pay", "Error: short by <n>", 3, 2, 2, 1, 0.5, "Error: short by 5", ["a", "b"]),
        ("look", "Error: short by <n>", 1, 1, 0, 0, None, "Error: short by 3", ["b"]),
    ]


def test_tokens_are_those_of_the_failed_calls_and_their_results():
    made = calls(call("get", "1", city="Oslo"), call("get", "2", city="Rome"))
    messages = [user(), made, result("1", FAILED), result("2"), result("lost", FAILED, name="get")]
    count = mf.TokenCounter().count

    assert mf.from_messages([messages]).failures()["tokens"].item() == count('{"city": "Oslo"}') + 2 * count(
        FAILED
    )
    assert mf.from_messages([messages], tokens=False).failures()["tokens"].item() is None


def test_a_parallel_call_is_no_retry():
    both = [user(), calls(call("get", "1"), call("get", "2")), result("1", FAILED), result("2")]
    assert mf.from_messages([both]).failures().select("count", "retried").rows() == [(1, 0)]


def test_counts_orphans_and_failures_without_text():
    logs = mf.from_messages([[user(), result("lost", None)]]).with_errors(pl.col("content").is_null())
    assert logs.failures().select("tool_name", "signature", "count").rows() == [("unknown", "(no text)", 1)]


@pytest.mark.parametrize(
    ("text", "signature"),
    [
        ("Error: flight HAT030 is full on 2024-05-13", "Error: flight <id> is full on <date>"),
        ("Error: at 2024-05-13T10:00:00.5Z, order #W123 or A-12", "Error: at <date>, order <id> or <id>"),
        ("Error: no 550e8400-e29b-41d4-a716-446655440000 here", "Error: no <id> here"),
        ("Error: cannot open '/tmp/a/b.txt' or src/main.py.", "Error: cannot open '<path>' or <path>."),
        (r"Error: C:\Users\me\x.txt is read/write", "Error: <path> is read/write"),
        ("Error: GET https://a.example/x?y=1 took 30s", "Error: GET <url> took <n>s"),
        ("Error: no user a.b@example.com", "Error: no user <email>"),
        ("Error: items [1, 2, 3] cost -4", "Error: items [<n>] cost <n>"),
        ('{"error": {"message": "row 7 is locked", "at": 1}}', "row <n> is locked"),
        ("Exit code: 2\nWall time: 1 s\nOutput:\nmake: no rule\nmore", "make: no rule"),
        ("Error:\n  disk full\nmore", "Error: disk full"),
        (
            'Traceback (most recent call last):\n  File "a.py", line 3\n    f()\nKeyError: 4\n',
            "KeyError: <n>",
        ),
    ],
)
def test_signatures(text, signature):
    assert mf.from_messages([steps(("run", text))]).failures()["signature"].to_list() == [signature]


def test_a_field_may_share_a_name_with_a_column(jsonl):
    records = [{"signature": name, "count": 7, "messages": steps(("pay", FAILED))} for name in "xy"]
    table = mf.read(jsonl(records)).failures(by=["signature", "count", "tool_name"])
    assert table.select("by_signature", "by_count", "signature", "count").rows() == [
        ("x", 7, FAILED, 1),
        ("y", 7, FAILED, 1),
    ]


def test_airline(airline):
    table = mf.read(airline, tokens=False).failures()
    assert table["count"].to_list() == [24, 15, 11, 8, 4, 4, 3, 2, 1, 1]
    assert "payment amount does not add up" in table["signature"][0]


def test_command(cli, jsonl):
    done = cli("failures", jsonl([{"id": "a", "messages": steps(("pay", FAILED))}]), "--format", "json")
    assert [(row["signature"], row["examples"]) for row in json.loads(done.stdout)] == [(FAILED, ["a"])]
