"""What a display shows, decided once. Every string in a view is already cut and printable."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from msgframe.display.text import printable, printable_line
from msgframe.jsontext import as_plain, as_text

if TYPE_CHECKING:
    from msgframe.display.presets import DisplayPreset
    from msgframe.display.results import MessageStats, ToolCallInfo, Turn

_STATS_TITLE = "Message Statistics"
_TOOLS_TITLE = "Tool Summary"
_CALLS_WORTH_A_TOTAL = 10


class Labelled(NamedTuple):
    """A text and the word that introduces it."""

    label: str
    text: str


class CallView(NamedTuple):
    """One call: its tool name or id, then its arguments and result."""

    heading: str
    parts: list[Labelled]


class RowView(NamedTuple):
    """A name and its numbers, with any calls listed beside them."""

    cells: list[str]
    calls: Sequence[CallView] = ()


class TableView(NamedTuple):
    """A table whose first column holds names and whose others hold numbers."""

    title: str
    headers: list[str]
    rows: list[RowView]
    total: list[str] | None = None
    note: str | None = None
    calls_header: str | None = None
    """Set when the rows list their calls."""


class TurnView(NamedTuple):
    """One turn: who said what, then any calls in detail."""

    title: str
    lines: list[Labelled]
    calls: list[CallView]


class TimelineView(NamedTuple):
    """The turns shown, and a note about those that are not."""

    turns: list[TurnView]
    note: str | None


class EmptyView(NamedTuple):
    """What stands in when there is nothing to show."""

    title: str
    text: str


def by_role(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    """Sort counts by role, which a log may have left null."""
    return sorted(counts.items(), key=lambda item: str(item[0]))


def stats_view(stats: MessageStats, preset: DisplayPreset) -> TableView | EmptyView:
    """Lay out messages and tokens by role."""
    if not stats.total_messages:
        return EmptyView(_STATS_TITLE, "No messages recorded")
    with_tokens = preset.show_tokens and stats.tokens_counted

    def cells(name: str, messages: int, tokens: int) -> list[str]:
        return [_name(name), str(messages)] + ([f"{tokens:,}"] if with_tokens else [])

    note = None
    if with_tokens:
        note = f"Average tokens/message: {stats.avg_tokens_per_message:,.1f}"
    elif preset.show_tokens:
        note = "Tokens were not counted"
    return TableView(
        _STATS_TITLE,
        ["Role", "Messages"] + (["Tokens"] if with_tokens else []),
        [
            RowView(cells(role, count, stats.tokens_by_role.get(role, 0)))
            for role, count in by_role(stats.messages_by_role)
        ],
        total=cells("Total", stats.total_messages, stats.total_tokens),
        note=note,
    )


def tools_view(tools: Sequence[ToolCallInfo], preset: DisplayPreset) -> TableView | EmptyView:
    """Lay out the calls of each tool."""
    if not tools:
        return EmptyView(_TOOLS_TITLE, "No tool calls recorded")
    detailed = preset.show_tool_details
    rows = [
        RowView([_name(tool.tool_name), str(tool.call_count)], _calls_of(tool, preset) if detailed else ())
        for tool in tools
    ]
    return TableView(_TOOLS_TITLE, ["Tool Name", "Calls"], rows, calls_header="Details" if detailed else None)


def timeline_view(turns: Sequence[Turn], preset: DisplayPreset) -> TimelineView | EmptyView:
    """Lay out the first `preset.limit` turns."""
    if not turns:
        return EmptyView("Timeline", "No conversation turns found")
    shown = [turn_view(turn, preset) for turn in turns[: preset.limit]]
    hidden = len(turns) - len(shown)
    return TimelineView(shown, f"... {hidden} more turn(s) not shown" if hidden else None)


def turn_view(turn: Turn, preset: DisplayPreset) -> TurnView:
    """Lay out one turn."""
    length = None if preset.expand else preset.max_content_length
    texts = {"System": turn.system_context, "User": turn.user_content, "Assistant": turn.assistant_content}
    lines = [Labelled(speaker, _cut(text, length)) for speaker, text in texts.items() if text is not None]
    calls = []
    if preset.show_tool_details:
        for call in turn.tool_interactions:
            parts = [_arguments(call["arguments"], preset)] if call.get("arguments") else []
            parts += [_result(call["result"], preset)] if call.get("result") else []
            calls.append(CallView(_name(call.get("tool_name")), parts))
    elif turn.tool_interactions:
        lines.append(Labelled("Tools", _tally(turn.tool_interactions)))
    return TurnView(f"Turn {turn.index}", lines, calls)


def _tally(calls: Sequence[Mapping[str, Any]]) -> str:
    counts = Counter(_name(call.get("tool_name")) for call in calls)
    tally = ", ".join(f"{name} x{count}" for name, count in counts.items())
    return f"{len(calls)} calls: {tally}" if len(calls) >= _CALLS_WORTH_A_TOTAL else tally


def _calls_of(tool: ToolCallInfo, preset: DisplayPreset) -> list[CallView]:
    calls = []
    for position in range(tool.call_count):
        this = slice(position, position + 1)
        call_id = next(iter(tool.tool_call_ids[this]), None)
        parts = [_arguments(arguments, preset) for arguments in tool.arguments[this]]
        parts += [_result(result, preset) for result in tool.results[this]]
        calls.append(CallView(_name(call_id or f"call {position}"), parts))
    return calls


def _arguments(arguments: object, preset: DisplayPreset) -> Labelled:
    text = json.dumps(arguments, indent=2, ensure_ascii=False, default=as_plain)
    return Labelled("args", _cut(text, preset.max_tool_arg_length))


def _result(result: object, preset: DisplayPreset) -> Labelled:
    return Labelled("result", _cut(result, preset.max_tool_arg_length))


def _name(name: object) -> str:
    return "unknown" if name is None else printable_line(str(name))


def _cut(value: object, length: int | None) -> str:
    text = as_text(value)
    if length is not None and len(text) > length:
        text = f"{text[:length]}... ({len(text) - length} more characters)"
    return printable(text)
