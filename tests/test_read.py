"""OpenAI chat messages in the shapes and files that people really have."""

import gc
import gzip
import json
import math
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pyarrow
import pytest
from chat import call, calls, exchange, frames, result, says, user
from hypothesis import given
from hypothesis import strategies as st

import msgframe as mf

ONE, TWO = exchange(question="héllo"), exchange("search", "Error: down", "again")
RECORDS = [{"messages": ONE, "reward": 1}, {"messages": TWO, "reward": 0}]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS).encode()


def read_bytes(tmp_path, data, name="log.json", **options):
    (tmp_path / name).write_bytes(data)
    return mf.read(tmp_path / name, **options)


@pytest.mark.parametrize(
    "document",
    [
        [ONE, TWO],
        [{"traj": ONE}, {"traj": TWO}],
        {"simulations": [{"messages": ONE}, {"messages": TWO}]},
        {"runs": [ONE, TWO]},
        [{"a": {"b": {"anything": ONE}}}, {"a": {"b": {"anything": TWO}}}],
        [
            {"history": ONE, "steps": [{"messages": TWO}]},
            {"history": TWO, "people": [{"role": "admin", "id": 1}]},
        ],
        [{"prompt": ONE[:1], "completion": ONE[1:]}, {"messages": json.dumps(TWO)}],
    ],
)
def test_messages_are_found_in_any_envelope(tmp_path, document):
    logs = read_bytes(tmp_path, json.dumps(document).encode(), strict=True)
    assert frames(logs, "metadata") == frames(mf.from_messages([ONE, TWO]), "metadata")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("bom.jsonl", b"\xef\xbb\xbf" + LINES),
        ("crlf.jsonl", LINES.replace(b"\n", b"\r\n")),
        ("blank.jsonl", b"\n" + LINES.replace(b"\n", b"\n  \n")),
        ("unended.jsonl", LINES.rstrip()),
        ("run together.json", LINES.replace(b"\n", b"")),
        ("pretty.jsonl", "\n".join(json.dumps(record, indent=2) for record in RECORDS).encode()),
        ("array.jsonl", b"\xef\xbb\xbf" + json.dumps(RECORDS, indent="\t", ensure_ascii=False).encode()),
        ("rows.json", b"[\n" + LINES.rstrip().replace(b"\n", b",\n") + b"\n]"),
        ("é [1].TXT", LINES),
        ("upper.JSONL", LINES.replace(b'"user"', b'"USER"').replace(b'"tool"', b'"Tool"')),
        ("log.jsonl.gz", gzip.compress(LINES)),
        ("two members", gzip.compress(LINES[:50]) + gzip.compress(LINES[50:])),
        ("log.zst", pyarrow.compress(LINES, "zstd", asbytes=True)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_saved_another_way_reads_the_same(tmp_path, name, data):
    logs = read_bytes(tmp_path, data, name)
    assert frames(logs) == frames(read_bytes(tmp_path, LINES, "clean.jsonl"))
    assert logs.problems.is_empty()


def test_nan_and_lone_surrogates_are_ordinary(tmp_path):
    records = [
        {"messages": [user("a\ud83db"), calls(call("f\ud83d", "\ud83d", x=math.nan))], "score": math.nan}
    ] * 2
    for text in (json.dumps(records), "\n".join(map(json.dumps, records))):
        logs = read_bytes(tmp_path, text.encode(), strict=True)
        assert logs.messages["content"].to_list() == ["a\ufffdb", None] * 2
        assert logs.tool_calls["arguments_valid"].all()


@pytest.mark.parametrize(
    "time",
    [
        1735689600,
        1735689600000,
        1735689600.0,
        "1735689600",
        "2025-01-01T00:00:00Z",
        "2025-01-01 02:00:00+02:00",
        "2025-01-01T00:00:00",
        "2025/01/01 00:00:00",
        "Wed, 01 Jan 2025 00:00:00 GMT",
    ],
)
def test_times_in_any_spelling(time):
    logs = mf.from_messages([[says(timestamp=time)]])
    assert logs.conversations["started_at"][0].isoformat() == "2025-01-01T00:00:00+00:00"


def test_an_ambiguous_date_is_named_and_not_guessed():
    logs = mf.from_messages([[says(timestamp="01/02/2025")]])
    assert logs.messages["created_at"][0] is None
    assert logs.problems["kind"].to_list() == ["bad_time"]


def test_harness_spellings():
    logs = mf.from_messages(
        [
            [
                {
                    "role": "developer",
                    "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}],
                },
                {"role": "assistant", "content": None, "tool_calls": None, "refusal": "No."},
                {"role": "assistant", "function_call": {"name": "old", "arguments": "{broken"}},
                {"role": "function", "name": "old", "content": "1"},
                {"role": "assistant", "tool_calls": [{"id": 7, "name": "flat", "arguments": {"a": 1}}]},
                {"role": "tool", "id": "7", "content": {"b": 2}},
                calls(call("listed", "x"), extra={"response": {"model": "m", "usage": {"prompt_tokens": 5}}}),
                {"role": "tool", "tool_call_ids": ["x"], "content": "3"},
            ]
        ],
        strict=True,
    )
    assert logs.messages.select("role", "content").rows()[:2] == [("system", "a\nb"), ("assistant", "No.")]
    assert logs.tool_calls.select("tool_name", "arguments", "arguments_valid", "answered").rows() == [
        ("old", "{broken", False, True),
        ("flat", '{"a":1}', True, True),
        ("listed", "{}", True, True),
    ]
    assert logs.tool_results["content"].to_list() == ["1", '{"b":2}', "3"]
    assert logs.messages.select("model", "input_tokens").row(6) == ("m", 5)
    assert len(logs.filter(role="developer")) == len(logs.filter(role="system")) == 1


def test_one_message_a_line_is_grouped_by_id_across_files(jsonl, tmp_path):
    tagged = [
        message | {"session_id": number}
        for pair in zip(ONE, TWO, strict=True)
        for number, message in enumerate(pair)
    ]
    jsonl(tagged[:3], "logs/1.jsonl")
    jsonl(tagged[3:], "logs/2.jsonl")
    assert frames(mf.read(tmp_path / "logs")) == frames(mf.from_messages({0: ONE, 1: TWO}))


def test_one_message_a_line_without_ids_is_a_conversation_a_file(jsonl):
    logs = mf.read(jsonl(ONE, "a.jsonl"), jsonl(TWO, "b.jsonl"), shard_bytes=60, workers=1)
    assert logs.conversations.select("messages", "tool_calls").rows() == [(4, 1), (4, 1)]


@pytest.mark.parametrize("key", ["messages", "turns_taken"])
def test_an_empty_list_is_still_a_conversation(jsonl, key):
    logs = mf.read(jsonl([{key: []}, {key: ONE}, {key: []}]), strict=True)
    assert logs.conversations["messages"].to_list() == [0, 4, 0]


def test_messages_key_settles_an_ambiguous_file(jsonl):
    path = jsonl([{"chosen": ONE, "rejected": TWO}])
    assert "chosen, rejected" in mf.read(path).problems["detail"][0]
    assert mf.read(path, messages_key="rejected").tool_calls["tool_name"].to_list() == ["search"]


def test_repeated_ids_get_suffixes_that_no_log_uses(jsonl):
    logs = mf.read(jsonl([{"id": name, "messages": ONE} for name in ("a", "a", "a#2", 7)]))
    assert list(logs) == ["a", "a#3", "a#2", "7"]
    assert logs.tool_calls["conversation_id"].to_list() == list(logs)


def test_the_same_conversation_twice_counts_twice(jsonl):
    first, second = mf.read(jsonl([ONE, ONE]))
    assert second == f"{first}#2"


@pytest.mark.parametrize("options", [{"workers": 1, "shard_bytes": 700}, {"workers": 2, "shard_bytes": 9000}])
def test_results_do_not_depend_on_workers_or_shards(tmp_path, options):
    lines = [
        json.dumps({"n": n, "messages": [ONE, TWO, [says(usage={"prompt_tokens": n})]][n % 3]})
        for n in range(90)
    ]
    lines[41] = "{broken"
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    (tmp_path / "b.json").write_text(json.dumps(RECORDS * 20, indent=1))
    whole, split = mf.read(tmp_path), mf.read(tmp_path, **options)
    assert frames(whole) == frames(split)
    assert whole.problems["line"].to_list() == split.problems["line"].to_list() == [42]


MAYBE = {
    "content": [None, "", "a", [], [{"type": "text", "text": "a"}] * 2, [{"type": "text", "text": ""}]],
    "timestamp": [None, "", 5, "2025-01-01", "soon"],
    "created_at": [7.5],
    "model": ["", "m"],
    "usage": [{}, {"prompt_tokens": 3}],
    "reasoning_content": ["", "hm"],
    "tool_calls": [[], [call("f", "c")], [call("f", "")]],
    "tool_call_id": ["", "c"],
    "name": ["", "f"],
}
MESSAGES = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["system", "user", "assistant", "tool"]),
        "content": st.sampled_from(MAYBE["content"]),
    },
    optional={key: st.sampled_from(values) for key, values in MAYBE.items() if key != "content"},
)


@given(st.lists(st.lists(MESSAGES, max_size=2), min_size=8, max_size=12))
def test_typed_decoding_gives_what_reading_dicts_does(tmp_path_factory, corpus):
    path = tmp_path_factory.mktemp("typed") / "log.jsonl"
    path.write_text("".join(json.dumps({"messages": messages}) + "\n" for messages in corpus))
    # An unknown key sends a message the general way.
    general = mf.from_messages([[message | {"other": 1} for message in messages] for messages in corpus])
    assert frames(mf.read(path)) == frames(general)


def test_any_executor_can_do_the_reading(jsonl):
    path = jsonl(RECORDS * 5)
    with ThreadPoolExecutor(2) as executor:
        assert frames(mf.read(path, executor=executor, shard_bytes=500)) == frames(mf.read(path))


def test_a_script_needs_no_main_guard_and_leaves_no_files(jsonl, tmp_path):
    script, temporary = tmp_path / "job.py", tmp_path / "temporary"
    temporary.mkdir()
    script.write_text(
        f"import msgframe\nprint(len(msgframe.read({str(jsonl(RECORDS * 9))!r}, workers=2, shard_bytes=500)))"
    )
    done = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, env=os.environ | {"TMPDIR": str(temporary)}
    )
    assert (done.stdout, done.stderr, list(temporary.iterdir())) == ("18\n", "", [])


def test_a_lazy_frame_outlives_its_logs(jsonl):
    lazy = mf.read(jsonl(RECORDS * 3), workers=1, shard_bytes=500).scan("tool_calls")
    gc.collect()
    assert len(lazy.collect()) == 6


def test_a_file_named_twice_is_read_once(jsonl, tmp_path):
    path = jsonl(RECORDS, "logs/deep/a.jsonl")
    (tmp_path / "logs" / "latest").symlink_to(path)
    assert len(mf.read([tmp_path / "logs", path, f"{tmp_path}/**/*.jsonl"])) == 2


def test_http_urls(jsonl, tmp_path):
    jsonl(RECORDS)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.handle_request).start()
        address = f"http://127.0.0.1:{server.server_port}/log.jsonl"
        assert mf.read(f"{address}?signature=secret").conversations["source"].to_list() == [address] * 2


def test_a_missing_path_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="No file matches"):
        mf.read(tmp_path / "*.jsonl")


def test_empty_frames_keep_their_schema(tmp_path):
    empty, full = mf.read(tmp_path), mf.from_messages([ONE])
    for frame in ("conversations", "messages", "tool_calls", "tool_results", "problems"):
        assert getattr(empty, frame).schema == getattr(full, frame).schema
    assert empty.tool_report().schema == full.tool_report().schema


def test_media_adds_no_text_tokens():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * 100_000}}
    blocks = [{"type": "text", "text": "look"}, image]
    logs = mf.from_messages([[user(blocks), result("c", blocks)], [user("look"), result("c", "look")]])
    counts = logs.messages["token_count"].to_list()
    assert counts[:2] == counts[2:]
