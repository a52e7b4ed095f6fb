"""Build the returned objects from rows that the frames have paired and numbered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgframe.analysis.outline import Outline
from msgframe.display import MessageStats, ToolCallInfo, Turn
from msgframe.jsontext import parse
from msgframe.rows import Call, PlainRow, Row

_TURN_TEXTS = {"system": "system_context", "user": "user_content", "assistant": "assistant_content"}


def stats_of(rows: Sequence[Row | PlainRow], tokens: Sequence[int] | None) -> MessageStats:
    """Sum up rows by role."""
    roles = [row.role for row in rows]
    by_role = dict.fromkeys(roles if tokens else (), 0)
    for role, count in zip(roles, tokens or (), strict=False):
        by_role[role] += count
    return MessageStats(len(roles), dict(Counter(roles)), sum(by_role.values()), by_role)


def tools_of(outline: Outline) -> list[ToolCallInfo]:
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

    for _, call, result in _answered_calls(outline):
        add(call.function.name, call.id, result).arguments.append(_arguments(call))
    for place in outline.results:
        if place not in outline.call_of:
            add(outline.tool_of(place), outline.rows[place].tool_call_id, outline.rows[place].content or "")
    return list(tools.values())


def turns_of(outline: Outline) -> list[Turn]:
    """Gather rows into their turns."""
    numbers = outline.turns()
    texts: dict[int, dict[str, list[str]]] = {}
    for row, number in zip(outline.rows, numbers, strict=True):
        if row.role in _TURN_TEXTS:
            said = texts.setdefault(number, {})
            if row.content is not None:
                said.setdefault(_TURN_TEXTS[row.role], []).append(row.content)
    turns = {number: Turn(number) for number in texts}
    for number, said in texts.items():
        for field, parts in said.items():
            setattr(turns[number], field, "\n".join(parts))
    for place, call, result in _answered_calls(outline):
        interaction = {
            "tool_name": call.function.name,
            "tool_call_id": call.id or "",
            "arguments": _arguments(call),
            "result": result or "",
        }
        turns.setdefault(numbers[place], Turn(numbers[place])).tool_interactions.append(interaction)
    return list(turns.values())


def _answered_calls(outline: Outline) -> Iterator[tuple[int, Call, str | None]]:
    """Yield each call's row, the call, and its result's text if it has one."""
    answers = {call: outline.rows[result].content or "" for result, call in outline.call_of.items()}
    for call_index, (place, call) in enumerate(outline.calls):
        yield place, call, answers.get(call_index)


def _arguments(call: Call) -> dict[str, Any]:
    try:
        arguments = parse(call.function.arguments)
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
