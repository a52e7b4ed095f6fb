import json
import subprocess
import sys

import pytest
from chat import exchange

import msgframe as mf

GOOD = json.dumps({"messages": exchange()}) + "\n"


def rows(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("by", [None, "task"])
def test_tools_gives_the_library_report(cli, examples, by):
    done = cli("tools", examples, "--format", "json", *(["--by", by] if by else []))
    assert rows(done) == mf.read(examples).tool_report(by).to_dicts()


def test_tools_on_every_real_format(cli, shared_logs):
    assert (
        rows(cli("tools", shared_logs, "--format", "json", "--no-tokens"))
        == mf.read(shared_logs, tokens=False).tool_report().to_dicts()
    )


def test_stats_and_search_read_standard_input(cli):
    assert rows(cli("stats", "-", "--format", "json", input=GOOD))[-1] == {
        "role": "user",
        "messages": 1,
        "tokens": 9,
    }
    found = rows(cli("search", "-", "--content", "DONE", "--format", "json", input=GOOD))
    assert [row["message_index"] for row in found] == [3]


@pytest.mark.parametrize(
    ("extra", "status", "named"),
    [(GOOD[:30], 0, "log.jsonl:2: half_written"), ("{broken\n", 3, "log.jsonl:2: bad_json")],
)
def test_exit_status_says_whether_records_are_missing(cli, tmp_path, extra, status, named):
    (tmp_path / "log.jsonl").write_text(GOOD + extra)
    (tmp_path / "notes.txt").write_text("Not a log")
    done = cli("tools", tmp_path, "--format", "json")
    assert (done.returncode, json.loads(done.stdout)[0]["calls"]) == (status, 1)
    assert named in done.stderr
    assert len(json.loads(cli("problems", tmp_path, "--format", "json").stdout)) == 2


def test_an_unknown_format_gives_no_report(cli, jsonl):
    done = cli("tools", jsonl([{"resourceSpans": []}]))
    assert (done.returncode, done.stdout) == (3, "")
    assert "OpenTelemetry" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["tools", "missing"], 1),
        (["tools", ".", "--by", "nothing"], 2),
        (["search", ".", "--regex", "-c", "("], 2),
    ],
)
def test_errors_are_one_line(cli, examples, arguments, status):
    done = cli(*arguments, cwd=examples)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)


@pytest.mark.parametrize("format", ["table", "jsonl"])
def test_a_closed_pipe_ends_quietly(examples, format):
    command = [sys.executable, "-m", "msgframe", "search", examples, "--limit", "5000", "--format", format]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "msgframe", "--help"], capture_output=True, text=True
    )
    assert "Example" in done.stdout
    assert not [name for name in ("polars", "rich", "pydantic", "pyarrow") if f" {name}\n" in done.stderr]


def test_containing_keeps_whole_conversations(cli, jsonl):
    log = jsonl([exchange("f", "Error: Card declined"), exchange("g")])
    found = rows(cli("tools", log, "--containing", "card DECLINED", "--format", "json"))
    assert [(row["tool_name"], row["calls"]) for row in found] == [("f", 1)]
