"""Views as Rich tables and panels. Logged text is always a `Text`, so markup in it never acts."""

from collections.abc import Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.panel import Panel
from rich.segment import Segments
from rich.table import Table
from rich.text import Text

from msgframe.display.panel import FittedPanel
from msgframe.display.presets import DisplayPreset
from msgframe.display.renderer import MessageRenderer
from msgframe.display.results import MessageStats, ToolCallInfo, Turn
from msgframe.display.views import (
    CallView,
    EmptyView,
    TableView,
    TurnView,
    stats_view,
    timeline_view,
    tools_view,
    turn_view,
)

_LABEL_STYLES = {
    "System": "bold magenta",
    "User": "bold blue",
    "Assistant": "bold yellow",
    "Tools": "bold red",
}


class RichRenderer(MessageRenderer):
    """Prints to `console` (standard output by default) and returns the same text without styles."""

    def render_stats(self, stats: MessageStats, preset: DisplayPreset, console: Console | None = None) -> str:
        return _print(self.render_stats_renderables(stats, preset), console)

    def render_timeline(
        self, turns: Sequence[Turn], preset: DisplayPreset, console: Console | None = None
    ) -> str:
        view = timeline_view(turns, preset)
        if isinstance(view, EmptyView):
            return _print([_empty(view)], console)
        return _print(
            [*(FittedPanel(_turn_text(turn), turn.title) for turn in view.turns), *_note(view.note)], console
        )

    def render_tools(
        self, tools: Sequence[ToolCallInfo], preset: DisplayPreset, console: Console | None = None
    ) -> str:
        return _print(self.render_tools_renderables(tools, preset), console)

    def render_stats_renderables(self, stats: MessageStats, preset: DisplayPreset) -> list[RenderableType]:
        """Return the statistics as Rich objects, for a layout of your own."""
        return _table(stats_view(stats, preset), name_style="bold cyan")

    def render_tools_renderables(
        self, tools: Sequence[ToolCallInfo], preset: DisplayPreset
    ) -> list[RenderableType]:
        """Return the tool summary as Rich objects, for a layout of your own."""
        return _table(tools_view(tools, preset), name_style="bold green")

    def render_turn_renderable(self, turn: Turn, preset: DisplayPreset) -> Panel:
        """Return one turn as a Rich panel, for a layout of your own."""
        view = turn_view(turn, preset)
        return Panel.fit(_turn_text(view), title=Text(view.title))


def _print(renderables: Sequence[RenderableType], console: Console | None) -> str:
    console = console or Console()
    segments = list(console.render(Group(*renderables)))
    console.print(Segments(segments))
    return "".join(segment.text for segment in segments)


def _empty(view: EmptyView) -> Panel:
    return Panel.fit(Text(view.text), title=Text(view.title))


def _note(note: str | None) -> list[Text]:
    return [Text(note, style="dim")] if note else []


def _table(view: TableView | EmptyView, name_style: str) -> list[RenderableType]:
    if isinstance(view, EmptyView):
        return [_empty(view)]
    table = Table(title=view.title)
    table.add_column(view.headers[0], style=name_style, overflow="fold")
    for header in view.headers[1:]:
        table.add_column(header, justify="right", overflow="fold")
    if view.calls_header:
        table.add_column(view.calls_header, overflow="fold")
    for row in view.rows:
        cells = [Text(cell) for cell in row.cells]
        if view.calls_header:
            cells.append(_join([line for call in row.calls for line in _call(call, f"[{call.heading}]", "")]))
        table.add_row(*cells)
    if view.total:
        table.add_section()
        table.add_row(*map(Text, view.total), style="bold")
    return [table, *_note(view.note)]


def _turn_text(view: TurnView) -> Text:
    lines = [Text.assemble((f"[{label}] ", _LABEL_STYLES[label]), text) for label, text in view.lines]
    for call in view.calls:
        lines += _call(call, f"[Tool: {call.heading}]", "  ")
    return _join([*lines, Text()])


def _call(call: CallView, heading: str, indent: str) -> Iterator[Text]:
    yield Text.assemble(indent, (heading, _LABEL_STYLES["Tools"]))
    for label, text in call.parts:
        yield Text.assemble((f"{indent}  {label}: ", "dim"), text)


def _join(lines: list[Text]) -> Text:
    text = Text("\n").join(lines)
    # Rich measures a tab as nothing, and would then wrap lines that fit.
    text.expand_tabs()
    return text
