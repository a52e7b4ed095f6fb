import io
import subprocess
import sys
from datetime import date
from html import unescape

import pytest
from rich.cells import cell_len
from rich.console import Console

import msgframe as mf
from msgframe.display.text import printable

FORMATS = ["rich", "plain", "html"]
STATS = mf.MessageStats(5, {"user": 2, "assistant": 3}, 6170, {"user": 170, "assistant": 6000})


def call(name="tide", arguments=None, result="high"):
    return {"tool_name": name, "tool_call_id": "t1", "arguments": arguments or {}, "result": result}


def holding(text):
    """One result of each kind, with the text in every place that takes any."""
    return (
        mf.MessageStats(1, {text: 1}, 1, {text: 1}),
        mf.ToolCallInfo(text, 1, [{"key": text}], [text], [text]),
        mf.Turn(0, text, text, [call(text, {"key": text}, text)], text),
    )


def show_all(text, **options):
    stats, tool, turn = holding(text)
    return [
        mf.print_stats(stats, **options),
        mf.print_tools([tool], **options),
        mf.print_timeline([turn], **options),
    ]


def test_plain_stats_are_printed_and_returned(capsys):
    text = mf.print_stats(STATS, format="plain")
    assert text.splitlines() == [
        "Message Statistics",
        "",
        "  Role       Messages  Tokens",
        "  ---------  --------  ------",
        "  assistant         3   6,000",
        "  user              2     170",
        "  ---------  --------  ------",
        "  Total             5   6,170",
        "",
        "Average tokens/message: 1,234.0",
    ]
    assert capsys.readouterr().out == text + "\n"


def test_html_is_only_returned(capsys):
    assert "<td><strong>6,170</strong></td>" in mf.print_stats(STATS, format="html")
    assert capsys.readouterr().out == ""


def test_rich_writes_to_the_console_and_returns_it_unstyled(capsys):
    console = Console(file=io.StringIO(), force_terminal=True, color_system="standard", record=True)
    text = mf.print_stats(STATS, console=console)
    assert "6,170" in text
    assert "\x1b" not in text
    assert "\x1b[" in console.file.getvalue()
    assert console.export_text() == text
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("format", FORMATS)
def test_tokens_that_were_not_counted_are_not_shown_as_zero(format):
    stats = mf.MessageStats(2, {"user": 2})
    text = mf.print_stats(stats, format=format)
    assert "not counted" in text
    assert "0" not in text
    assert "not counted" in str(stats)
    assert "not counted" not in mf.print_stats(stats, format=format, preset="compact")
    assert "not counted" not in mf.print_stats(mf.MessageStats(2, {"user": 2}, 0, {"user": 0}), format=format)


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_to_show(format):
    assert "No messages recorded" in mf.print_stats(mf.MessageStats(), format=format)
    assert "No conversation turns found" in mf.print_timeline([], format=format)
    assert "No tool calls recorded" in mf.print_tools([], format=format)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("limit", "hidden"), [(0, 3), (2, 1), (3, 0), (9, 0)])
def test_limit(format, limit, hidden):
    text = mf.print_timeline([mf.Turn(index, "hi") for index in range(3)], format=format, limit=limit)
    assert text.count("[User]") == 3 - hidden
    assert (f"... {hidden} more turn(s) not shown" in text) == bool(hidden)


@pytest.mark.parametrize("format", FORMATS)
def test_cutting_counts_logged_characters_and_expand_spares_only_turn_text(format):
    turns = [mf.Turn(0, "<\x1b>defg", tool_interactions=[call(result="0123456789")])]
    options = {"format": format, "max_content_length": 3, "max_tool_arg_length": 4, "show_tool_details": True}
    assert r"<\x1b>... (4 more characters)" in unescape(mf.print_timeline(turns, **options))
    expanded = mf.print_timeline(turns, expand=True, **options)
    assert "defg" in expanded
    assert "0123... (6 more characters)" in expanded


@pytest.mark.parametrize(("calls", "line"), [(9, "[Tools] a x8, b x1"), (10, "[Tools] 10 calls: a x9, b x1")])
def test_calls_are_tallied(calls, line):
    turn = mf.Turn(tool_interactions=[call("a")] * (calls - 1) + [call("b")])
    assert mf.print_timeline([turn], format="plain").splitlines()[1] == line


@pytest.mark.parametrize("format", FORMATS)
def test_details_name_each_call(format):
    tool = mf.ToolCallInfo("tide", 2, [{"on": date(2031, 5, 6)}, {}], ["high"], ["call_a"])
    text = mf.print_tools([tool], format=format, preset="verbose")
    assert all(part in text for part in ("[call_a]", "2031-05-06", "[call 1]"))
    assert text.count("result:") == 1


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("text", ["list[int]", "[/bold]", "[link=x]y[/link]", ":smile:", "潮汐表🌊"])
def test_text_is_shown_whole(format, text):
    shown = show_all(text, format=format, preset="verbose", console=Console(width=120, file=io.StringIO()))
    assert [output.count(text) for output in shown] == [1, 4, 6]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("preset", ["detailed", "verbose"])
def test_control_characters_and_lone_surrogates_are_spelled_out(format, preset, capsys):
    for text in [*show_all("\x1b[2J\x9b\r\u202e\ud83d", format=format, preset=preset)]:
        assert r"\x1b[2J" in text
        assert text.replace("\n", "").isprintable()
    assert capsys.readouterr().out.replace("\n", "").isprintable()


def test_str_is_safe_to_print():
    for result in holding("\x1b[2J\ud83d"):
        assert r"\x1b[2J\ud83d" in str(result)
        assert str(result).replace("\n", "").isprintable()


def test_printable_keeps_ordinary_text():
    assert printable("a\tb\r\nשמש 👩\u200d🔬 C:\\x\n") == "a\tb\nשמש 👩\u200d🔬 C:\\x\n"
    assert printable("\x00\x7f\r\u2066") == r"\x00\x7f\r\u2066"


def test_html_is_escaped():
    text = "<img src=x>"
    pages = show_all(text, format="html", preset="verbose") + [part._repr_html_() for part in holding(text)]
    for page in pages:
        assert "<img" not in page
        assert "&lt;img src=x&gt;" in page


def test_wide_characters_line_up():
    text = mf.print_tools([mf.ToolCallInfo("潮汐表を調べる", 1), mf.ToolCallInfo("tide", 2)], format="plain")
    assert len({cell_len(line) for line in text.splitlines()[2:]}) == 1


def test_a_narrow_console_wraps_and_loses_nothing():
    shown = show_all("潮" * 90, preset="verbose", console=Console(width=41, file=io.StringIO()))
    assert [text.count("潮") for text in shown] == [90, 4 * 90, 6 * 90]


def test_rich_draws_results_in_the_detailed_preset():
    stats, tool, turn = holding("tide")
    console = Console(file=io.StringIO())
    console.print(stats, tool, turn)
    assert console.file.getvalue() == "".join(show_all("tide"))


def test_str():
    stats, tool, turn = holding("x")
    assert str(stats) == (
        "Message Statistics\n  Total messages: 1\n  Total tokens:   1\n  Avg tokens/msg: 1.0\n"
        "  Messages by role:\n    x: 1\n  Tokens by role:\n    x: 1"
    )
    assert str(tool) == "Tool: x (called 1 time(s))\n  [x]\n    args: {'key': 'x'}\n    result: x"
    assert str(turn) == (
        "Turn 0:\n  System: x\n  User: x\n  Assistant: x\n  Tool interactions:\n"
        "    [x] id=t1\n      args: {'key': 'x'}\n      result: x"
    )


def test_presets_are_shared_and_overrides_copy():
    assert mf.get_preset("compact") is mf.COMPACT
    assert mf.get_preset(limit=2) == mf.DisplayPreset(limit=2)
    assert mf.DETAILED.limit is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"preset": "x", "format": "x"},
            "Unknown preset name: 'x'. Valid presets: compact, detailed, verbose",
        ),
        ({"format": "x"}, "Unknown format: 'x'. Valid formats: html, plain, rich"),
        ({"limit": -1}, "limit cannot be negative"),
        ({"max_content_length": -1}, "max_content_length cannot be negative"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(mf.UsageError, match=message):
        mf.print_timeline([], **options)


def test_unknown_option():
    with pytest.raises(TypeError, match="colour"):
        mf.print_stats(STATS, colour=True)


def test_importing_the_result_classes_loads_no_heavy_library():
    code = "import sys, msgframe.display; print({'rich', 'polars', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("width", [24, 41, 100])
@pytest.mark.parametrize("text", ["", "a", "word " * 40, "東京" * 30, "one\n\ttwo  "])
def test_a_printed_turn_looks_like_its_panel(width, text):
    turn = mf.Turn(12, user_content=text, tool_interactions=[{"tool_name": "f", "arguments": {"a": text}}])
    printed, panel = (Console(file=io.StringIO(), width=width, force_terminal=True) for _ in range(2))
    mf.print_timeline([turn], preset="verbose", console=printed)
    panel.print(mf.RichRenderer().render_turn_renderable(turn, mf.VERBOSE))
    assert printed.file.getvalue() == panel.file.getvalue()
