"""Views as unstyled text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TextIO

from msgframe.display.renderer import MessageRenderer
from msgframe.display.views import EmptyView, TableView, TimelineView, stats_view, timeline_view, tools_view

if TYPE_CHECKING:
    from msgframe.display.presets import DisplayPreset
    from msgframe.display.results import MessageStats, ToolCallInfo, Turn


class PlainTextRenderer(MessageRenderer):
    """Prints plain text to `file` (standard output by default) and returns it."""

    def render_stats(self, stats: MessageStats, preset: DisplayPreset, file: TextIO | None = None) -> str:
        return _print(stats_view(stats, preset), file)

    def render_timeline(
        self, turns: Sequence[Turn], preset: DisplayPreset, file: TextIO | None = None
    ) -> str:
        return _print(timeline_view(turns, preset), file)

    def render_tools(
        self, tools: Sequence[ToolCallInfo], preset: DisplayPreset, file: TextIO | None = None
    ) -> str:
        return _print(tools_view(tools, preset), file)


def _print(view: TableView | TimelineView | EmptyView, file: TextIO | None) -> str:
    if isinstance(view, EmptyView):
        text = view.text
    else:
        text = "\n".join(_table(view) if isinstance(view, TableView) else _timeline(view))
    print(text, file=file)
    return text


def _table(view: TableView) -> Iterator[str]:
    from rich.cells import cell_len

    rows = [view.headers, *(row.cells for row in view.rows), view.total or view.headers]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def line(cells: list[str]) -> str:
        name, *numbers = cells
        padded = name + " " * (widths[0] - cell_len(name))
        return "  ".join(["", padded, *map(str.rjust, numbers, widths[1:])])

    rule = line(["-" * width for width in widths])
    yield from (view.title, "", line(view.headers), rule)
    for row in view.rows:
        yield line(row.cells)
        for call in row.calls:
            yield f"    [{call.heading}]"
            yield from (f"      {label}: {text}" for label, text in call.parts)
    if view.total:
        yield from (rule, line(view.total))
    if view.note:
        yield from ("", view.note)


def _timeline(view: TimelineView) -> Iterator[str]:
    for turn in view.turns:
        yield f"--- {turn.title} ---"
        yield from (f"[{label}] {text}" for label, text in turn.lines)
        for call in turn.calls:
            yield f"  [Tool: {call.heading}]"
            yield from (f"    {label}: {text}" for label, text in call.parts)
    if view.note:
        yield view.note
