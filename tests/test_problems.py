"""What cannot be read is listed, and the rest is read."""

import gzip
import json

import pytest
from chat import exchange, user

import msgframe as mf

GOOD = json.dumps({"messages": exchange()})


def read(tmp_path, text, name="log.jsonl"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    logs = mf.read(tmp_path / name)
    return len(logs), logs.problems.select("line", "kind").rows()


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("{broken", "bad_json"),
        (GOOD[:40], "bad_json"),
        ("a title", "bad_json"),
        ('{"level": "info"}', "no_messages"),
        ('{"messages": "text"}', "unknown_format"),
        ('{"messages": ' + "[" * 200_000 + "]" * 200_000 + "}", "too_deep"),
        ('{"messages": [], "n": ' + "9" * 5000 + "}", "bad_json"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_bad_line(tmp_path, line, kind, place):
    lines = [GOOD, GOOD]
    lines.insert(place, line)
    assert read(tmp_path, "\n".join(lines) + "\n") == (2, [(place + 1, kind)])


def test_bytes_that_are_not_utf8(tmp_path):
    damaged = GOOD.encode().replace(b"Hello", b"H\xe9llo")
    assert read(tmp_path, b"\n".join([GOOD.encode(), damaged, GOOD.encode()])) == (2, [(2, "bad_json")])
    assert read(tmp_path, GOOD.encode("utf-16")) == (0, [(None, "bad_file")])


def test_nesting_up_to_the_limit_is_read(tmp_path):
    assert read(tmp_path, GOOD[:-1] + ', "deep": ' + "[" * 500 + "]" * 500 + "}") == (1, [])


def test_a_record_past_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("msgframe.loading.records.MAX_RECORD_BYTES", 1000)
    large = json.dumps({"messages": [user("x" * 5000)]})
    assert read(tmp_path, f"{GOOD}\n{large}\n{GOOD}\n") == (2, [(2, "too_large")])
    assert read(tmp_path, f"[\n{GOOD},\n{large},\n{GOOD}]") == (2, [(3, "too_large")])


def test_a_half_written_last_line(tmp_path):
    assert read(tmp_path, f"{GOOD}\n{GOOD[:40]}") == (1, [(2, "half_written")])
    assert read(tmp_path, f'{GOOD}\n{{"messages": "é'.encode()[:-1]) == (1, [(2, "half_written")])


def test_a_broken_record_in_an_array_costs_only_itself(tmp_path):
    text = json.dumps([{"messages": [user(word)]} for word in ("one", "two", "three")], indent=2)
    assert read(tmp_path, text.replace('"two"', "two"), "log.json") == (2, [(10, "bad_json")])
    assert read(tmp_path, text[:-30], "log.json") == (2, [(18, "bad_json")])
    assert read(tmp_path, text[:-1], "log.json") == (3, [(26, "bad_json")])


def test_a_cut_compressed_file(tmp_path):
    assert read(tmp_path, gzip.compress(f"{GOOD}\n".encode() * 50)[:-20], "log.gz")[1] == [(None, "bad_file")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", f"# Logs\n{GOOD}\n"),
        ("settings.json", '{"tools": {"search": true}}'),
        ("metrics.jsonl", '{"loss": 1}\n{"loss": 2}\n'),
        ("setup.cfg", "[section]\nkey = 1\n"),
        ("prices.csv", "item,price\ntea,2\n"),
        ("picture.png", b"\x89PNG\r\n\x1a\n\0\0"),
        ("empty.jsonl", ""),
    ],
)
def test_a_file_that_is_no_log(tmp_path, name, text):
    assert read(tmp_path, text, name) == (0, [(None, "not_a_log")])


def test_an_unknown_format_is_named(jsonl, caplog):
    span = {"traceId": "1", "spanId": "2", "attributes": [{"key": "gen_ai.tool.name"}]}
    logs = mf.read(jsonl([{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}] * 3))
    assert logs.problems["kind"].to_list() == ["unknown_format"]
    assert "OpenTelemetry" in caplog.text


def test_unknown_tool_blocks_and_nameless_calls_are_listed(jsonl):
    block = {"role": "assistant", "content": [{"type": "tool-invocation", "toolName": "f"}]}
    logs = mf.read(
        jsonl([[user(), block], [{"role": "assistant", "tool_calls": [{"id": "c"}]}], [user(), 3]])
    )
    assert logs.problems["kind"].to_list() == ["unknown_block", "bad_call", "bad_message"]
    assert len(logs) == 3


def test_odd_values_that_fuzzing_found():
    metrics = {"input_tokens": 1, "output_tokens": {"a": 1}}
    odd = {
        "role": "assistant",
        "from_history": False,
        "metrics": metrics,
        "timestamp": "0001-01-01T00:00:00+23:00",
    }
    logs = mf.from_messages([[odd]])
    assert logs.messages.select("input_tokens", "output_tokens", "created_at").rows() == [(1, None, None)]
    assert logs.problems["kind"].to_list() == ["bad_time"]


def test_strict_raises_at_the_first(tmp_path):
    (tmp_path / "log.jsonl").write_text(f"{GOOD}\n{{one\n{{two\n")
    with pytest.raises(mf.RecordError, match=r"log\.jsonl:2: bad_json"):
        mf.read(tmp_path, strict=True)


@pytest.mark.parametrize("option", [{"format": "xml"}, {"encoding": "utf-8"}])
def test_a_wrong_option_lists_the_valid_ones(jsonl, option):
    with pytest.raises(mf.UsageError, match="Valid"):
        mf.read(jsonl([exchange()]), **option)
