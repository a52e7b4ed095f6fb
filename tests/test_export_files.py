import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from chat import exchange

import msgframe as mf

pytestmark = pytest.mark.skipif(os.name != "posix", reason="links, modes and pipes")


@pytest.fixture
def log(jsonl):
    return jsonl([{"id": "a", "messages": exchange()}])


def test_an_input_is_never_written_over(log, tmp_path):
    logged, logs = log.read_bytes(), mf.read(log)
    (tmp_path / "soft.csv").symlink_to(log)
    (tmp_path / "hard.csv").hardlink_to(log)
    for path in (log, tmp_path / "soft.csv", tmp_path / "hard.csv"):
        with pytest.raises(mf.UsageError, match="one of the logs"):
            logs.write(path)
    assert log.read_bytes() == logged


def test_a_store_and_its_logs_are_inputs(log, jsonl, tmp_path):
    other = jsonl([{"id": "b", "messages": exchange()}], "other.jsonl")
    narrowed = mf.ingest([log, other], tmp_path / "store").where(conversation_id="a")
    with pytest.raises(mf.UsageError, match="one of the logs"):
        narrowed.write(other)
    with pytest.raises(mf.UsageError, match="inside the store"):
        narrowed.write(tmp_path / "store" / "out.csv")


def test_a_failure_leaves_the_old_file_and_nothing_else(log, tmp_path):
    logs, out = mf.read(log), tmp_path / "out.json"
    out.write_text("old")
    log.write_text("changed")
    with pytest.raises(mf.SourceError, match="has changed"):
        logs.write(out)
    assert out.read_text() == "old"
    assert set(tmp_path.iterdir()) == {log, out}


def test_a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode(log, tmp_path):
    logs, before = mf.read(log), os.umask(0o027)
    try:
        out = logs.write(tmp_path / "out.csv")
    finally:
        os.umask(before)
    assert stat.S_IMODE(out.stat().st_mode) == 0o640
    out.chmod(0o600)
    assert stat.S_IMODE(logs.write(out).stat().st_mode) == 0o600


def test_a_link_is_written_through(log, tmp_path):
    (tmp_path / "link.jsonl").symlink_to(tmp_path / "real")
    assert mf.read(log).write(tmp_path / "link.jsonl").is_symlink()
    assert (tmp_path / "real").read_bytes() == log.read_bytes()


def test_a_pipe_is_written_into(log, tmp_path):
    pipe, logs = tmp_path / "pipe", mf.read(log)
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        logs.write(pipe, format="jsonl")
        assert received.result() == log.read_bytes()


def test_a_missing_folder_is_named(log, tmp_path):
    with pytest.raises(mf.MsgframeError, match=r"there is no folder .*absent"):
        mf.read(log).write(tmp_path / "absent" / "out.csv")
