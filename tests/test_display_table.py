import io
from datetime import datetime

import polars as pl
import pytest
from rich.cells import cell_len
from rich.console import Console

from msgframe.display.table import print_frame

NAMES = ["mcp__harbour__reschedule_ferry_crossing", "tide"]
MEASURES = [
    *("calls", "conversations", "errors", "unanswered", "orphan_results", "invalid_arguments"),
    *("argument_tokens", "result_tokens", "result_tokens_p50", "result_tokens_p95", "result_tokens_max"),
    *("duration_p50", "duration_p95", "retries"),
]
REPORT = pl.DataFrame({"tool_name": NAMES} | {name: [1_000_000 + n, n] for n, name in enumerate(MEASURES)})


def shown(data, width=80, terminal=True, **options):
    console = Console(file=io.StringIO(), width=width, height=25, force_terminal=terminal, color_system=None)
    print_frame(pl.DataFrame(data), console=console, **options)
    return console.file.getvalue()


def test_layout():
    data = {
        "tool_name": ["tide", "潮汐"],
        "calls": [12345, 6],
        "error_rate": [0.125, None],
        "cost": [None] * 2,
    }
    assert shown(data, title="Tools", caption="Two of them").splitlines() == [
        "Tools",
        "",
        "tool_name   calls  error_rate",
        "─────────  ──────  ──────────",
        "tide       12,345       12.5%",
        "潮汐            6           -",
        "",
        "Two of them",
    ]


@pytest.mark.parametrize(
    ("name", "values", "cells"),
    [
        ("error_rate", [0.0, 0.0001, 0.9999, 1.0], ["0.0%", "<0.1%", ">99.9%", "100.0%"]),
        ("p50", [1200.0, 3.0], ["1,200", "3"]),
        ("p95", [1234.5, 0.5], ["1,234.5", "0.5"]),
        ("duration", [12.34567, 0.123456], ["12.346", "0.123"]),
        ("cost", [2.5, 0.00000012, float("nan"), float("inf")], ["2.5", "1.2e-07", "nan", "inf"]),
        ("task_id", [12345], ["12345"]),
        ("tools", [["a", "b"], ["c", None]], ["a, b", "c, -"]),
        ("metadata", [{"seed": 1}], ['{"seed":1}']),
        ("answered", [True, False], ["true", "false"]),
        ("started_at", [datetime(2031, 5, 6, 7, 8, 9, 123)], ["2031-05-06 07:08:09"]),
    ],
)
def test_cells(name, values, cells):
    assert [line.strip() for line in shown({name: values}).splitlines()[2:]] == cells


@pytest.mark.parametrize("width", [80, 100])
def test_a_wide_report_continues_below_with_its_keys(width):
    text = shown(REPORT, width)
    assert max(map(cell_len, text.splitlines())) <= width
    tables = text.split("\n\n")
    assert len(tables) > 1
    assert all(name in table for table in tables for name in NAMES)
    assert all(text.count(f"{1_000_000 + n:,}") == 1 for n in range(len(MEASURES)))


def test_every_key_of_a_grouped_report_is_repeated():
    report = pl.DataFrame({"reward": [0.25, 0.75]}).join(REPORT, how="cross")
    for table in shown(report).split("\n\n"):
        assert [line.split()[:2] for line in table.splitlines()[-4:]] == [
            [reward, name] for reward in ("0.25", "0.75") for name in NAMES
        ]


def test_a_name_wider_than_the_terminal_is_whole():
    assert NAMES[0] in shown(REPORT, width=20)


def test_a_pipe_gets_one_table():
    header, _, *rows = shown(REPORT, terminal=False).splitlines()
    assert header.split() == REPORT.columns
    assert len(rows) == 2


@pytest.mark.parametrize(("terminal", "widest"), [(True, 80), (False, 120)])
@pytest.mark.parametrize("content", ["ebb and flow " * 40, "潮" * 300, "one\n\ttwo"])
def test_free_text_wraps(content, terminal, widest):
    lines = shown({"role": ["user"], "content": [content]}, terminal=terminal).splitlines()[2:]
    assert len(lines) > 1
    assert max(map(cell_len, lines)) <= widest
    assert "".join("".join(lines).split()) == "user" + "".join(content.split())


def test_text_stays_text():
    text = "[red]\x1b[2J:smile:"
    assert shown({text: [text]}, title=text, caption=text).count(r"[red]\x1b[2J:smile:") == 4


def test_no_rows():
    assert shown(REPORT.clear()) == "No rows\n"
