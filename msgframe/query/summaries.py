"""Build the returned objects from rows that the frames have paired and numbered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from msgframe.display import MessageStats, ToolCallInfo, Turn
from msgframe.frames.assemble import TURN_ROLES
from msgframe.jsontext import parse
from msgframe.rows import Call, PlainRow, Row

Rows = Sequence[Row | PlainRow]
_TURN_TEXTS = {"system": "system_context", "user": "user_content", "assistant": "assistant_content"}


def stats_of(rows: Rows, tokens: Sequence[int] | None) -> MessageStats:
    """Sum up rows by role."""
    roles = [row.role for row in rows]
    by_role = dict.fromkeys(roles if tokens else (), 0)
    for role, count in zip(roles, tokens or (), strict=False):
        by_role[role] += count
    return MessageStats(len(roles), dict(Counter(roles)), sum(by_role.values()), by_role)


def tools_of(rows: Rows, results: pl.DataFrame) -> list[ToolCallInfo]:
    """Group calls by tool, in order of first use. Orphan results come last, and have no arguments."""
    tools: dict[str, ToolCallInfo] = {}

    def add(name: str, call_id: str | None, result: str | None) -> ToolCallInfo:
        tool = tools.get(name) or tools.setdefault(name, ToolCallInfo(name))
        if result is not None:
            tool.results += [""] * (tool.call_count - len(tool.results))
            tool.results.append(result)
        tool.call_count += 1
        tool.tool_call_ids.append(call_id or "")
        return tool

    for _, call, result in _answered_calls(rows, results):
        add(call.function.name, call.id, result).arguments.append(_arguments(call))
    for call_index, place, name in results[["call_index", "message_index", "tool_name"]].iter_rows():
        if call_index is None:
            add(name, rows[place].tool_call_id, rows[place].content or "")
    return list(tools.values())


def turns_of(rows: Rows, numbers: Sequence[int], results: pl.DataFrame) -> list[Turn]:
    """Gather rows into turns, given each one's turn number."""
    texts: dict[int, dict[str, list[str]]] = {}
    for row, number in zip(rows, numbers, strict=True):
        if row.role in TURN_ROLES:
            said = texts.setdefault(number, {})
            if row.content is not None:
                said.setdefault(_TURN_TEXTS[row.role], []).append(row.content)
    turns = {number: Turn(number) for number in texts}
    for number, said in texts.items():
        for field, parts in said.items():
            setattr(turns[number], field, "\n".join(parts))
    for place, call, result in _answered_calls(rows, results):
        interaction = {
            "tool_name": call.function.name,
            "tool_call_id": call.id or "",
            "arguments": _arguments(call),
            "result": result or "",
        }
        turns.setdefault(numbers[place], Turn(numbers[place])).tool_interactions.append(interaction)
    return list(turns.values())


def _answered_calls(rows: Rows, results: pl.DataFrame) -> Iterator[tuple[int, Call, str | None]]:
    """Yield each call's row, the call, and its result's text if it has one."""
    answers = dict(zip(results["call_index"].to_list(), results["message_index"].to_list(), strict=True))
    calls = ((place, call) for place, row in enumerate(rows) for call in row.tool_calls or ())
    for call_index, (place, call) in enumerate(calls):
        yield place, call, (rows[answers[call_index]].content or "") if call_index in answers else None


def _arguments(call: Call) -> dict[str, Any]:
    try:
        arguments = parse(call.function.arguments)
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
