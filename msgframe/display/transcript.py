"""A conversation as a notebook shows it: every message, and each call beside its result."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING, Any

from msgframe.display.html_renderer import for_notebook
from msgframe.display.text import printable

if TYPE_CHECKING:
    import polars as pl

_MOST_MESSAGES = 500
_OPEN_CHARACTERS = 600
_MOST_CHARACTERS = 20_000

# Greys are translucent, so that the transcript suits light and dark themes alike.
_STYLE = """<style>
.msgframe .mf-message { margin: 6px 0; padding: 2px 10px; border-left: 3px solid #8886; text-align: left }
.msgframe .mf-user { border-color: #3b82f6 }
.msgframe .mf-assistant { border-color: #d97706 }
.msgframe .mf-note { opacity: .7; font-size: .85em }
.msgframe .mf-text { white-space: pre-wrap; overflow-wrap: anywhere }
.msgframe .mf-call { display: flex; flex-wrap: wrap; gap: 4px; margin: 4px 0 }
.msgframe .mf-call > div { flex: 1 1 18em; min-width: 0; padding: 4px 8px; background: #8882 }
.msgframe .mf-call .mf-text { font-family: monospace; font-size: .9em }
.msgframe .mf-call > .mf-error { background: #ef444433 }
.msgframe summary { cursor: pointer }
</style>"""

_Row = dict[str, Any]


def transcript_html(messages: pl.DataFrame, calls: pl.DataFrame, results: pl.DataFrame) -> str:
    """Return one conversation's frames as HTML. Long texts are folded, and very long ones cut."""
    if messages.is_empty():
        return for_notebook("<p>No messages recorded</p>")
    tally = f"{len(messages):,} messages, {len(calls):,} tool calls, {results['is_error'].sum():,} failed"
    parts = [_STYLE, _note(tally), *_messages(messages.head(_MOST_MESSAGES), calls, results)]
    if len(messages) > _MOST_MESSAGES:
        parts.append(_note(f"... {len(messages) - _MOST_MESSAGES:,} more message(s) not shown"))
    return for_notebook("\n".join(parts))


def _messages(messages: pl.DataFrame, calls: pl.DataFrame, results: pl.DataFrame) -> Iterator[str]:
    made = calls.rows_by_key("message_index", named=True)
    outcomes = {result["message_index"]: result for result in results.iter_rows(named=True)}
    answers = {result["call_index"]: result for result in outcomes.values()}
    for message in messages.iter_rows(named=True):
        place, role = message["message_index"], message["role"]
        if place in outcomes and outcomes[place]["call_index"] is not None:
            continue
        style = f" mf-{role}" if role in ("user", "assistant") else ""
        yield f'<div class="mf-message{style}">'
        yield f"<strong>{_safe(role)}</strong> {_note(f'message {place}, turn ' + str(message['turn']))}"
        if message["reasoning"]:
            yield f"<details><summary>{_note('reasoning')}</summary>{_text(message['reasoning'])}</details>"
        if place in outcomes:
            yield _pair(outcomes[place]["tool_name"], _note("no call"), outcomes[place])
        elif message["content"]:
            yield _text(message["content"])
        for call in made.get(place, ()):
            yield _pair(call["tool_name"], _text(call["arguments"]), answers.get(call["call_index"]))
        yield "</div>"


def _pair(tool: str, asked: str, result: _Row | None) -> str:
    if result is None:
        answer = f"<div>{_note('no result')}</div>"
    else:
        opening = (
            '<div class="mf-error"><strong>error</strong>'
            if result["is_error"]
            else f"<div>{_note('result')}"
        )
        took = "" if result["duration"] is None else " " + _note(f"{result['duration']:,.2f} s")
        answer = f"{opening}{took}{_text(result['content'] or '')}</div>"
    return f'<div class="mf-call"><div><strong>{_safe(tool)}</strong> {asked}</div>{answer}</div>'


def _text(text: str) -> str:
    shown, folded = text[:_OPEN_CHARACTERS], text[_OPEN_CHARACTERS:_MOST_CHARACTERS]
    html = f'<div class="mf-text">{_safe(shown)}</div>'
    if not folded:
        return html
    if len(text) > _MOST_CHARACTERS:
        folded += f"... ({len(text) - _MOST_CHARACTERS:,} more characters)"
    more = _note(f"{len(text) - len(shown):,} more characters")
    return f'{html}<details><summary>{more}</summary><div class="mf-text">{_safe(folded)}</div></details>'


def _note(text: str) -> str:
    return f'<span class="mf-note">{text}</span>'


def _safe(text: str) -> str:
    return escape(printable(text))
