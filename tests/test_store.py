import errno
import gzip
import json
import os
import shutil
import stat
import subprocess
import sys
import threading
from pathlib import Path

import duckdb
import polars as pl
import pyarrow.dataset
import pytest
from chat import call, calls, exchange, frames, result, user
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st

import msgframe as mf


def whole(*names):
    return "".join(json.dumps({"id": name, "messages": exchange(question=name)}) + "\n" for name in names)


def lines(session, *messages):
    return "".join(json.dumps(message | {"session_id": session}) + "\n" for message in messages)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def unordered(logs):
    return {name: sorted(rows, key=str) for name, rows in frames(logs).items()}


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def test_a_store_answers_as_the_logs_do(examples, store):
    stored, read = mf.ingest(examples, store), mf.read(examples)
    assert frames(stored) == frames(read) == frames(mf.read(store))
    assert stored.tool_report(by="task").equals(read.tool_report(by="task"))


def test_other_programs_read_it_as_it_is(logs, store):
    (logs / "a.jsonl").write_text(whole("x", "x"))
    mf.ingest(logs, store)
    (logs / "a.jsonl").write_text(whole("x", "x", "y").replace("lookup", "search"))
    mf.ingest(logs, store)
    query = f"select conversation_id, tool_name from '{store}/tool_calls/*.parquet' order by 1"
    assert duckdb.sql(query).fetchall() == [("x", "search"), ("x#2", "search"), ("y", "search")]
    assert pyarrow.dataset.dataset(store / "messages").count_rows() == 12


def test_nothing_new_changes_nothing(logs, store):
    (logs / "a.jsonl").write_text(whole("a"))
    mf.ingest(logs, store)
    before = contents(store)
    mf.ingest(logs, store)
    assert contents(store) == before


def test_an_append_adds_files_and_finishes_a_half_written_line(logs, store):
    path, text = logs / "a.jsonl", whole("a", "b", "c")
    path.write_text(text[:-50])
    assert mf.ingest(logs, store).problems["kind"].to_list() == ["half_written"]
    before = contents(store / "messages")
    append(path, text[-50:] + "{broken\n")
    after = mf.ingest(logs, store)
    assert (list(after), after.problems.select("line", "kind").rows()) == (["a", "b", "c"], [(4, "bad_json")])
    assert before.items() < contents(store / "messages").items()


def test_a_rewritten_file_is_replaced_even_with_its_size_and_time_kept(logs, store):
    path = logs / "a.jsonl"
    path.write_text(whole("a", "b"))
    (logs / "b.jsonl").write_text(whole("other"))
    mf.ingest(logs, store)
    status = path.stat()
    path.write_text(whole("a", "c"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert sorted(mf.ingest(logs, store)) == ["a", "c", "other"]


def test_a_conversation_that_spans_runs_is_paired_again(logs, store):
    (logs / "1.jsonl").write_text(lines("s", user(), calls(call("f", "c"))) + lines("t", user()))
    assert not mf.ingest(logs, store).tool_calls["answered"].item()
    (logs / "2.jsonl").write_text(lines("s", result("c")))
    assert unordered(mf.ingest(logs, store)) == unordered(mf.read(logs))


@pytest.mark.parametrize("named", ["", "app.log"], ids=["folder", "one file"])
def test_rotation_counts_nothing_twice_and_loses_nothing(logs, store, named):
    live = logs / "app.log"
    live.write_text(whole("a"))
    mf.ingest(logs / named, store)
    append(live, whole("b"))
    live.rename(logs / "app.log.1")
    live.write_text(whole("c"))
    assert sorted(mf.ingest(logs / named, store)) == ["a", "b", "c"]
    (logs / "app.log.2.gz").write_bytes(gzip.compress((logs / "app.log.1").read_bytes()))
    shutil.copy(live, logs / "app.log.1")
    live.write_text(whole("d"))
    found = mf.ingest(logs, store).conversations.sort("conversation_id")
    assert [Path(name).name for name in found["source"]] == [
        "app.log.2.gz",
        "app.log.2.gz",
        "app.log.1",
        "app.log",
    ]


def test_a_deleted_source_stays_until_pruned_and_ids_never_change(logs, store, tmp_path):
    (logs / "b.jsonl").write_text(whole("x"))
    mf.ingest(logs, store)
    (logs / "a.jsonl").write_text(whole("x").replace("lookup", "second"))
    mf.ingest(logs, store)
    (logs / "b.jsonl").unlink()
    kept = mf.ingest(logs, store)
    assert kept.tool_calls.select("conversation_id", "tool_name").rows() == [
        ("x", "lookup"),
        ("x#2", "second"),
    ]
    assert kept.where(conversation_id="x").write(tmp_path / "kept.jsonl").read_text() == whole("x")
    (logs / "a.jsonl").write_text(whole("x").replace("lookup", "third"))
    assert mf.ingest(logs, store, prune=True).tool_calls.select("conversation_id", "tool_name").rows() == [
        ("x#2", "third")
    ]


STEPS = st.tuples(
    st.sampled_from(["append", "append lines", "rewrite", "rename", "compress", "delete"]), st.integers(0, 2)
)


@settings(max_examples=15)
@given(st.lists(STEPS, min_size=3, max_size=8))
def test_any_history_of_changes_equals_a_fresh_read(tmp_path_factory, steps):
    logs, store = tmp_path_factory.mktemp("logs"), tmp_path_factory.mktemp("store")
    for number, (step, which) in enumerate([("append", 0), ("append lines", 1), *steps]):
        path = logs / f"{which}.jsonl"
        if step == "rewrite":
            path.write_text(whole(f"new{number}"))
        elif step.startswith("append"):
            message = [calls(call("f", "c")), result("c", str(number))][number % 2]
            append(path, whole(f"w{number}") if step == "append" else lines(f"s{number % 3 // 2}", message))
        elif path.exists():
            if step != "delete":
                data = path.read_bytes()
                (logs / f"{which}.{number}.old").write_bytes(
                    gzip.compress(data) if step == "compress" else data
                )
            path.unlink()
        assert unordered(mf.ingest(logs, store, prune=True, workers=1, shard_bytes=600)) == unordered(
            mf.read(logs)
        )


def test_real_logs_added_a_few_at_a_time(shared_logs, logs, store):
    files = sorted(
        path
        for kind in ("request_response_logs", "openai_batch", "agno", "codex")
        for path in (shared_logs / kind).rglob("*.*")
    )
    files = [path for path in files if path.is_file()]
    for start in range(3):
        for path in files[start::3]:
            shutil.copy(path, logs / f"{files.index(path):03}{path.suffix}")
        stored = mf.ingest(logs, store)
    fresh = mf.read(logs)
    assert stored.tool_report().equals(fresh.tool_report())
    assert stored.stats() == fresh.stats()
    assert stored.messages["input_tokens"].sum() == fresh.messages["input_tokens"].sum()


def test_what_was_opened_stays_as_it_was(logs, store):
    (logs / "a.jsonl").write_text(whole("old"))
    opened = mf.ingest(logs, store)
    (logs / "a.jsonl").write_text(whole("new"))
    assert list(mf.ingest(logs, store)) == ["new"]
    assert opened.messages["content"][0] == "old"


KILL_AT_NTH_RENAME = """
import os, sys, msgframe
replace, left = os.replace, int(sys.argv[3])
def dying(*paths):
    global left
    left -= 1
    replace(*paths) if left else os._exit(9)
os.replace = dying
msgframe.ingest(sys.argv[1], sys.argv[2])
"""


@pytest.mark.parametrize("rename", [1, 4, 8, 9, 12])
def test_a_kill_leaves_one_state_or_the_other(logs, store, rename):
    (logs / "a.jsonl").write_text(whole("old"))
    mf.ingest(logs, store)
    (logs / "a.jsonl").write_text(whole("new", "newer"))
    assert (
        subprocess.run([sys.executable, "-c", KILL_AT_NTH_RENAME, logs, store, str(rename)]).returncode == 9
    )
    assert list(mf.read(store)) == (["old"] if rename <= 8 else ["new", "newer"])
    assert frames(mf.ingest(logs, store)) == frames(mf.read(logs))
    assert len(pl.read_parquet(store / "conversations")) == 2


def test_a_full_disk_leaves_the_previous_state(logs, store, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (logs / "a.jsonl").write_text(whole("a"))
    mf.ingest(logs, store)
    append(logs / "a.jsonl", whole("b"))
    with monkeypatch.context() as patch, pytest.raises(mf.StoreError, match="No space left"):
        patch.setattr(os, "fsync", full)
        mf.ingest(logs, store)
    assert list(mf.read(store)) == ["a"]
    assert list(mf.ingest(logs, store)) == ["a", "b"]


def test_a_second_writer_waits(logs, store, caplog):
    mf.ingest(logs, store)
    (logs / "a.jsonl").write_text(whole("a"))
    second = threading.Thread(target=mf.ingest, args=(logs, store))
    with FileLock(store / ".lock"):
        second.start()
        while "Waiting" not in caplog.text and second.is_alive():
            second.join(0.01)
        assert len(mf.read(store)) == 0
    second.join()
    assert list(mf.read(store)) == ["a"]


def test_strict_leaves_the_store_as_it_was(logs, store):
    (logs / "a.jsonl").write_text(whole("a") + "{broken\n")
    with pytest.raises(mf.RecordError):
        mf.ingest(logs, store, strict=True)
    assert len(mf.read(store)) == 0


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [("notes.txt", "mine", "not a store"), ("msgframe-store.json", '{"format_version": 2}', "newer")],
)
def test_other_folders_are_refused_untouched(logs, store, name, text, reason):
    store.mkdir()
    (store / name).write_text(text)
    with pytest.raises(mf.StoreError, match=reason):
        mf.ingest(logs, store)
    assert contents(store) == {store / name: text.encode()}


def test_another_encoding_is_refused(examples, store):
    mf.ingest(examples, store, encoding="cl100k_base")
    assert len(mf.ingest(examples, store)) == 240
    with pytest.raises(mf.UsageError, match="counted with cl100k_base"):
        mf.ingest(examples, store, encoding="o200k_base")


def test_new_options_read_the_files_again(jsonl, store):
    path = jsonl([{"chosen": exchange(), "rejected": exchange("other")}])
    assert len(mf.ingest(path, store)) == 0
    settled = mf.ingest(path, store, messages_key="chosen")
    assert (len(settled), len(settled.problems)) == (1, 0)


def test_files_follow_the_umask(logs, store):
    (logs / "a.jsonl").write_text(whole("a") + lines("s", user()))
    previous = os.umask(0o077)
    try:
        mf.ingest(logs, store)
    finally:
        os.umask(previous)
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [store, *store.rglob("*")]} == {0}


def test_a_store_may_live_among_its_logs(logs):
    (logs / "a.jsonl").write_text(whole("a"))
    mf.ingest(logs, logs / "store")
    again = mf.ingest(logs, logs / "store")
    assert (list(again), len(again.problems), list(mf.read(logs))) == (["a"], 0, ["a"])


def test_a_version_1_store_opens_and_grows(logs, store, tmp_path):
    shutil.copytree(Path(__file__).parent / "fixtures" / "store-v1", store)
    opened = mf.read(store)
    assert opened.tool_calls.select("conversation_id", "tool_name", "answered").rows() == [
        ("a", "lookup", True),
        ("s", "f", False),
    ]
    assert opened.problems["kind"].to_list() == ["bad_json"]
    assert opened.write(tmp_path / "out.jsonl").read_text() == whole("a") + lines(
        "s", user(), calls(call("f", "c"))
    )
    (logs / "more.jsonl").write_text(lines("s", result("c")))
    assert mf.ingest(logs, store).tool_calls["answered"].to_list() == [True, True]
