"""Views as HTML."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

from msgframe.display.renderer import MessageRenderer
from msgframe.display.views import (
    CallView,
    EmptyView,
    TableView,
    TimelineView,
    stats_view,
    timeline_view,
    tools_view,
)

if TYPE_CHECKING:
    from msgframe.display.presets import DisplayPreset
    from msgframe.display.results import MessageStats, ToolCallInfo, Turn


class HtmlRenderer(MessageRenderer):
    """Returns an HTML fragment with no styling, and prints nothing."""

    def render_stats(self, stats: MessageStats, preset: DisplayPreset) -> str:
        return draw(stats_view(stats, preset))

    def render_timeline(self, turns: Sequence[Turn], preset: DisplayPreset) -> str:
        return draw(timeline_view(turns, preset))

    def render_tools(self, tools: Sequence[ToolCallInfo], preset: DisplayPreset) -> str:
        return draw(tools_view(tools, preset))


def for_notebook(fragment: str) -> str:
    """Wrap HTML so that a notebook keeps its line breaks and does not typeset `$...$` as maths."""
    return (
        '<div class="msgframe tex2jax_ignore mathjax_ignore">\n'
        "<style>.msgframe p, .msgframe code { white-space: pre-wrap; overflow-wrap: anywhere }</style>\n"
        f"{fragment}\n</div>"
    )


def draw(view: TableView | TimelineView | EmptyView) -> str:
    """Return a view as escaped HTML."""
    if isinstance(view, EmptyView):
        return _element("p", view.text)
    return "\n".join(_table(view) if isinstance(view, TableView) else _timeline(view))


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def _call_parts(call: CallView) -> list[str]:
    return [f"<br>{label}: {_element('code', text)}" for label, text in call.parts]


def _table(view: TableView) -> Iterator[str]:
    yield from ("<table>", _element("caption", view.title), "<thead>", "<tr>")
    yield from (_element("th", header) for header in [*view.headers, view.calls_header] if header)
    yield from ("</tr>", "</thead>", "<tbody>")
    for row in view.rows:
        yield "<tr>"
        yield from (_element("td", cell) for cell in row.cells)
        if view.calls_header:
            calls = ([_element("strong", f"[{call.heading}]"), *_call_parts(call)] for call in row.calls)
            yield f"<td>{'<br>'.join(piece for call in calls for piece in call)}</td>"
        yield "</tr>"
    yield "</tbody>"
    if view.total:
        yield from ("<tfoot>", "<tr>")
        yield from (f"<td>{_element('strong', cell)}</td>" for cell in view.total)
        yield from ("</tr>", "</tfoot>")
    yield "</table>"
    if view.note:
        yield _element("p", view.note)


def _timeline(view: TimelineView) -> Iterator[str]:
    for turn in view.turns:
        yield from ("<section>", _element("h3", turn.title))
        yield from (f"<p>{_element('strong', f'[{label}]')} {escape(text)}</p>" for label, text in turn.lines)
        if turn.calls:
            yield "<ul>"
            for call in turn.calls:
                yield from (f"<li>{_element('strong', call.heading)}", *_call_parts(call), "</li>")
            yield "</ul>"
        yield "</section>"
    if view.note:
        yield f"<p>{_element('em', view.note)}</p>"
