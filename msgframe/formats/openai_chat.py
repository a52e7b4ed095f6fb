"""OpenAI chat messages, with the spellings that agent harnesses add. Other formats build on this one."""

from collections.abc import Callable
from typing import Any, ClassVar

from msgframe.formats.base import Format, Record, Shape
from msgframe.formats.blocks import add_call, add_reasoning, add_text, place, read_block, text_of
from msgframe.formats.usage import usage_of
from msgframe.formats.values import (
    TIME_KEYS,
    first,
    flag,
    label,
    mapping,
    number,
    objects,
    seconds,
    unwrapped,
)
from msgframe.rows import UNKNOWN, FreeformCall, Row

_ROLES = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "model", "gpt", "chatgpt", "function_call"], "assistant"),
    **dict.fromkeys(["tool", "function", "ipython", "observation"], "tool"),
}
_BODY_KEYS = frozenset(
    ["content", "tool_calls", "toolCalls", "function_call", "tool_call_id", "refusal", "reasoning_content"]
)
MESSAGE_KEYS = frozenset(
    [*_BODY_KEYS, *TIME_KEYS, "role", "name", "tool_name", "toolCallId", "tool_call_ids", "id", "is_error"]
) | {"reasoning", "usage", "model", "duration", "parts", "extra", "raw_data"}


def start_row(role: object) -> Row:
    """Make an empty row with its role normalised."""
    if isinstance(role, str) and _ROLES.get(role) == role:
        return Row(role)
    logged = label(role) or ""
    tidy = logged.strip().lower()
    return Row(_ROLES.get(tidy, tidy or UNKNOWN), logged_role=tidy)


def _read_calls(row: Row, calls: Any, message: Record) -> None:
    calls = unwrapped(calls)
    for call in calls if isinstance(calls, list | tuple) else [calls]:
        if not isinstance(call, dict):
            row.problem = ("bad_call", "a tool call is not an object")
        elif isinstance(custom := call.get("custom"), dict):
            add_call(row, call.get("id"), custom.get("name"), custom.get("input"), FreeformCall)
        else:
            function = call.get("function") or call
            if not isinstance(function, dict):
                function = {"name": function, **call} if "arguments" in call else {}
            add_call(
                row,
                first(call, ("id", "call_id", "tool_call_id")),
                function.get("name") or function.get("tool_name"),
                first(function, ("arguments", "args", "input", "parameters")),
            )


def _read_older_calls(row: Row, calls: Any, message: Record) -> None:
    """Some SDKs repeat `tool_calls` under an older name."""
    if calls and not message.get("tool_calls"):
        _read_calls(row, calls, message)


def _list_unknown(row: Row, found: Any, message: Record) -> None:
    if found:
        row.problem = ("unknown_block", "a message holds tool calls or results in a field that is not known")


def _read_time(row: Row, value: Any, message: Record) -> None:
    if row.created_at is None:
        row.created_at = seconds(value)
        if row.created_at is None and value == value:
            row.problem = (
                "bad_time",
                f"the time {value!r:.40} is unclear; write it year first, as in 2025-01-31",
            )


def _read_response(row: Row, response: Any, message: Record) -> None:
    """Harnesses keep the provider's whole response beside the message it gave."""
    response = mapping(response)
    response = mapping(response.get("response")) or response
    row.usage = usage_of(response.get("usage")) or row.usage
    row.model = row.model or label(response.get("model"))
    if row.created_at is None and not any(message.get(key) for key in TIME_KEYS):
        row.created_at = seconds(response.get("created"))


def _read_usage(row: Row, usage: Any, message: Record) -> None:
    row.usage = row.usage or usage_of(unwrapped(usage))


def _read_count(row: Row, count: Any, message: Record) -> None:
    _read_usage(row, message, message)
    if isinstance(count, str) and number(count) is None:
        row.problem = ("bad_number", f"the token count {count!r:.40} is not a plain number")


def _sets(field: str, convert: Callable[[Any], Any]) -> Callable[[Row, Any, Record], None]:
    return lambda row, value, _: setattr(row, field, convert(value))


_FIELD_READERS: dict[str, Callable[[Row, Any, Record], None]] = {
    **dict.fromkeys(["tool_calls", "toolCalls"], _read_calls),
    **dict.fromkeys(["toolInvocations", "tool_results", "tool_responses", "tool_uses"], _list_unknown),
    **dict.fromkeys(["function_call", "function_calls", "functionCall", "tool_call"], _read_older_calls),
    **dict.fromkeys(["tool_call_id", "toolCallId"], _sets("tool_call_id", label)),
    "name": _sets("name", label),
    "tool_name": _sets("tool_name", label),
    "model": _sets("model", label),
    "duration": _sets("duration", number),
    **dict.fromkeys(["is_error", "isError", "tool_call_error"], _sets("failed", flag)),
    "error": lambda row, error, _: setattr(row, "failed", flag(error) is not False),
    "refusal": lambda row, text, _: add_text(row, text_of(text)),
    "audio": lambda row, audio, _: add_text(row, text_of(mapping(audio).get("transcript"))),
    **dict.fromkeys(
        ["reasoning_content", "reasoning", "thinking"],
        lambda row, text, _: None if row.reasoning else add_reasoning(row, text_of(text)),
    ),
    "usage": _read_usage,
    # A table with one row a message has a column for each count.
    **dict.fromkeys(
        ["input_tokens", "output_tokens", "prompt_tokens", "completion_tokens"],
        _read_count,
    ),
    **dict.fromkeys(["extra", "raw_data"], _read_response),
    **dict.fromkeys(TIME_KEYS, _read_time),
}


def _is_one_result(blocks: list[Any]) -> bool:
    """Say whether a tool message's blocks are one output, to be read whole."""
    return not any(
        isinstance(block, dict) and ("tool_use_id" in block or "toolCallId" in block or "toolResult" in block)
        for block in blocks
    )


class OpenAIChat(Format):
    """Messages with a `role`, as the Chat Completions API takes and returns them."""

    name: ClassVar[str] = "openai_chat"

    def is_message(self, item: Record) -> bool:
        return "role" in item and (len(item) == 1 or not _BODY_KEYS.isdisjoint(item))

    def speaks(self, shape: Shape) -> bool:
        return True

    def add(self, message: Record, rows: list[Row]) -> None:
        row = start_row(message.get("role"))
        results: list[Row] = []
        content = message.get("content")
        if type(content) is str:
            row.content = content
        elif isinstance(content, list) and not (row.role == "tool" and _is_one_result(content)):
            for block in content:
                self.add_block(block, row, results)
        else:
            row.content = text_of(content)
        for field, value in message.items():
            if field in _FIELD_READERS and value is not None and value != "":
                _FIELD_READERS[field](row, value, message)
        if row.role == "tool" and row.tool_call_id is None and not results:
            # One observation can answer several calls; its text is counted once.
            ids = message.get("tool_call_ids")
            first_id, *others = ids if isinstance(ids, list) and ids else [self.answered_id(message)]
            row.tool_call_id = label(first_id)
            rows += [
                row,
                *(Row("tool", "", None, label(other), created_at=row.created_at) for other in others),
            ]
        elif results:
            place(row, results, rows)
        else:
            rows.append(row)

    def add_block(self, block: Any, row: Row, results: list[Row]) -> None:
        """Read one content block into its message, or into `results`."""
        read_block(block, row)

    def answered_id(self, message: Record) -> object:
        """Return the call id of a result that has no `tool_call_id`."""
        return message.get("call_id") or message.get("id")

    def reply(self, response: Record) -> list[Record] | None:
        choices = objects(response.get("choices"))
        if not choices or not isinstance(choices[0].get("message"), dict):
            return None
        stamp = {key: response[key] for key in ("usage", "model", "created") if key in response}
        messages = [{"role": "assistant", **mapping(choice.get("message"))} for choice in choices]
        return [*messages[:-1], messages[-1] | stamp]
