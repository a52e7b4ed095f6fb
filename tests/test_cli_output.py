import csv
import io
import json
import os
import subprocess
import sys
from contextlib import suppress
from datetime import UTC, date, datetime

import polars as pl
import pytest
from chat import exchange
from markdown_it import MarkdownIt

from msgframe.cli.outputs import Output

TABLE = pl.DataFrame(
    {
        "=name": ["=a|<b>\n", None],
        "tools": [["f", "g"], None],
        "day": [date(2025, 1, 2), None],
        "at": [datetime(2025, 1, 2, 3, 4, tzinfo=UTC), None],
        "change": [-1.5, None],
    }
)


def saved(table, path):
    Output(output=path).show(table)
    return path.read_bytes().decode(errors="replace")


def test_json_is_an_array_of_rows(tmp_path):
    rows = json.loads(saved(TABLE, tmp_path / "out.json"))
    assert list(rows[0].values()) == ["=a|<b>\n", ["f", "g"], "2025-01-02", "2025-01-02T03:04:00+00:00", -1.5]
    assert rows[1] == dict.fromkeys(TABLE.columns)
    assert list(map(json.loads, saved(TABLE, tmp_path / "out.jsonl").splitlines())) == rows
    assert json.loads(saved(TABLE.clear(), tmp_path / "out.json")) == []
    assert len(json.loads(saved(pl.DataFrame({"n": range(50_000)}), tmp_path / "out.json"))) == 50_000


def test_csv_holds_no_formula(tmp_path):
    header, first, second = csv.reader(io.StringIO(saved(TABLE, tmp_path / "out.csv"), newline=""))
    assert header == ["'=name", "tools", "day", "at", "change"]
    assert (first[:3], first[4]) == (["'=a|<b>\n", '["f","g"]', "2025-01-02"], "-1.5")
    assert second == [""] * 5


def test_markdown_cells_stay_cells(tmp_path):
    html = MarkdownIt("commonmark").enable("table").render(saved(TABLE, tmp_path / "out.md"))
    assert "<td>=a|&lt;b&gt;</td>" in html
    assert html.count("<td") == 10


def test_parquet_keeps_the_types(tmp_path):
    saved(TABLE, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(TABLE)


def test_a_file_with_no_extension_gets_the_drawn_table(tmp_path):
    assert "f, g" in saved(TABLE, tmp_path / "out")


def test_the_format_option_beats_the_extension(cli, jsonl, tmp_path):
    done = cli("tools", jsonl([exchange()]), "--format", "json", "-o", tmp_path / "out.csv")
    assert (done.returncode, done.stdout) == (0, "")
    assert json.loads((tmp_path / "out.csv").read_text())[0]["tool_name"] == "lookup"


def test_an_unknown_extension_or_an_input_is_a_wrong_call(cli, jsonl, tmp_path):
    log = jsonl([exchange()])
    for path, reason in [(tmp_path / "out.xlsx", "Valid formats"), (log, "one of the logs")]:
        refused = cli("tools", log, "-o", path)
        assert refused.returncode == 2
        assert reason in refused.stderr


@pytest.mark.parametrize("options", [["--format", "table"], ["--format", "csv", "-o", "/dev/stdout"]])
def test_standard_output_is_utf8(cli, jsonl, options):
    done = cli("tools", jsonl([exchange("調べる")]), *options, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "調べる" in done.stdout


def on_a_terminal(*arguments):
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "msgframe", *map(str, arguments)]
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=subprocess.DEVNULL) as process:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen, suppress(OSError):
            while more := screen.read(4096):
                shown += more
    return process.returncode, shown.decode()


@pytest.mark.parametrize(("command", "format"), [("tools", "json"), ("tools", "csv"), ("export", "markdown")])
def test_no_escape_reaches_a_terminal(jsonl, command, format):
    status, shown = on_a_terminal(command, jsonl([exchange("a\x1bc\x9bc")]), "--format", format)
    assert status == 0
    assert r"a\u001bc\u009bc" in shown
    assert not {"\x1b", "\x9b"} & set(shown)


def test_parquet_is_not_sent_to_a_terminal(jsonl):
    assert on_a_terminal("tools", jsonl([exchange()]), "--format", "parquet") == (2, "")


@pytest.mark.parametrize("name", ["tools", "export"])
@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_closed_pipe_ends_quietly(jsonl, name, format):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "msgframe", name, jsonl([exchange()]), "--format", format]
    with open(writing, "wb") as pipe:
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
