import csv
import json
import math

import polars as pl
import pytest
from chat import call, calls, exchange, result, says, user
from polars.testing import assert_frame_equal

import msgframe as mf

DETAILED = [
    {"role": "developer", "content": "Be brief.", "created_at": 1735787045.25},
    user(""),
    calls(
        call("f", "a", x=1),
        call("g", "b"),
        {"id": "c", "type": "custom", "custom": {"name": "patch", "input": "*** Begin"}},
        reasoning_content="Hmm",
        model="m",
        usage={"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 4}},
    ),
    result("b", "denied", is_error=True, duration=1.5),
    result("a", "Error: only in name", is_error=False),
    result("z", "Error: lost"),
]


@pytest.fixture
def logs(jsonl):
    records = [
        {"id": "a", "reward": 1, "messages": DETAILED},
        {"id": "empty", "reward": 0, "messages": []},
        {"id": "a", "messages": exchange()},
    ]
    return mf.read(jsonl(records), shard_bytes=64, workers=1)


def assert_same(logs, again, but=()):
    for name in ("conversations", "messages", "tool_calls", "tool_results"):
        frames = (getattr(one, name).drop("source", *but, strict=False) for one in (logs, again))
        assert_frame_equal(*frames)
    assert again.problems.is_empty()


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_records_read_back_the_same(logs, tmp_path, name):
    assert_same(logs, mf.read(logs.write(tmp_path / name)))


def test_narrowed_records_come_out_as_they_went_in(tmp_path):
    picture = user(
        [{"type": "image_url", "image_url": {"url": "data:x"}}, {"type": "text", "text": "\ud83d"}]
    )
    kept = {"tools": [{"name": "f"}], "loss": math.nan, "messages": [picture, *exchange(outcome="Error: no")]}
    (tmp_path / "in.json").write_text(json.dumps([{"messages": exchange()}, kept], indent=2))
    out = mf.read(tmp_path / "in.json").where(pl.col("errors") > 0).write(tmp_path / "out.jsonl")
    assert [json.dumps(json.loads(line)) for line in out.read_text().splitlines()] == [json.dumps(kept)]


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_files_of_bare_messages_stay_apart(jsonl, tmp_path, name):
    paths = [jsonl(exchange(question=word), f"{word}.jsonl") for word in ("one", "two")]
    logs = mf.read([*paths, jsonl([{"messages": exchange()}], "z.jsonl")])
    assert len(logs) == 3
    assert_same(logs, mf.read(logs.write(tmp_path / name)), but=["metadata"])


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_named_lines_beside_envelopes_read_back(jsonl, tmp_path, name):
    lines = jsonl([message | {"session_id": "s"} for message in exchange()], "a.jsonl")
    logs = mf.read([lines, jsonl([{"id": "t", "messages": exchange()}], "b.jsonl")])
    again = mf.read(logs.write(tmp_path / name))
    assert sorted(again.messages.rows()) == sorted(logs.messages.rows())


def test_parquet_is_typed_and_reads_back(logs, tmp_path):
    path = logs.write(tmp_path / "out.parquet")
    table = pl.read_parquet(path)
    assert table.schema["created_at"] == pl.Datetime("us", "UTC")
    assert table["tool_calls"][2].struct.field("name").to_list() == ["f", "g", "patch"]
    assert table["is_error"].sum() == logs.conversations["errors"].sum() == 2
    again = mf.read(path)
    assert_same(logs, again, but=["metadata", "error_source"])
    assert [json.loads(text).get("reward") for text in again.conversations["metadata"]] == [1, 0, None]


def test_parquet_keeps_what_marked_each_failure(logs, tmp_path):
    again = mf.read(logs.write(tmp_path / "out.parquet"))
    assert again.tool_results["error_source"].to_list() == ["flag", None, "text", None]


def test_csv_has_one_header_and_keeps_the_calls(logs, tmp_path):
    path = logs.write(tmp_path / "out.csv")
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["conversation_id"] for row in rows] == ["a"] * 6 + ["a#2"] * 4
    assert (rows[2]["tool_name"], rows[3]["is_error"]) == ("f, g, patch", "true")
    kept = ["conversation_id", "tool_name", "arguments", "answered", "is_error"]
    assert_frame_equal(mf.read(path).tool_calls[kept], logs.tool_calls[kept])


def test_markdown_is_each_conversations_own_under_its_id(logs, tmp_path):
    first, second = (logs[name].export("markdown") for name in ("a", "a#2"))
    expected = f"## a\n\n{first}\n\n## empty\n\n## a\\#2\n\n{second}\n\n"
    assert logs.write(tmp_path / "out.md").read_text() == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("out.jsonl", b""),
        ("out.json", b"[\n]"),
        ("out.md", b""),
        ("out.csv", b"conv"),
        ("out.parquet", b"PAR1"),
    ],
)
def test_no_conversations_still_make_a_file(logs, tmp_path, name, expected):
    assert logs.where(reward=7).write(tmp_path / name).read_bytes()[:4].strip() == expected


def test_a_store_exports_without_its_logs(jsonl, tmp_path):
    path = jsonl([{"messages": exchange(), "note": "kept"}])
    logged, logs = path.read_bytes(), mf.ingest(path, tmp_path / "store")
    path.unlink()
    assert logs.write(tmp_path / "out.jsonl").read_bytes() == logged


def test_a_query_writes_as_logs_do(tmp_path):
    path = mf.MessageQuery([*exchange(), says("More")]).write(tmp_path / "out.parquet")
    assert mf.read(path).conversations.select("messages", "tool_calls").rows() == [(5, 1)]


def test_unclear_requests_are_refused(logs, tmp_path):
    with pytest.raises(mf.UsageError, match="Valid formats: json, jsonl, csv, markdown, parquet"):
        logs.write(tmp_path / "out.xlsx")
    with pytest.raises(mf.UsageError, match="for csv and markdown"):
        logs.write(tmp_path / "out.json", max_content_length=5)


def test_the_export_command(cli, jsonl, tmp_path):
    path = jsonl([{"messages": exchange()}])
    assert cli("export", path).stdout == path.read_text()
    done = cli("export", path, "-o", tmp_path / "out.md", "--max-content-length", 2)
    assert (done.returncode, done.stdout) == (0, "")
    assert "### User\n\nHe...\n" in (tmp_path / "out.md").read_text()
