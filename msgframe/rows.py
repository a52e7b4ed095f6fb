"""The plain rows that formats make and frames are built from."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

UNKNOWN = "unknown"


class Function(Struct, gc=False):
    """What a call asks for."""

    name: Annotated[str, Meta(min_length=1)]
    arguments: str


class Call(Struct, gc=False):
    """One tool call."""

    function: Function
    id: str | None = None


class FreeformCall(Call, gc=False):
    """A call whose input is text by design, so it need not be JSON."""


class Usage(Struct, gc=False):
    """What the provider billed. Input includes cached tokens; output includes reasoning."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class PlainRow(Struct, gc=False, forbid_unknown_fields=True):
    """An OpenAI chat message that needs no normalising, so JSON decodes straight into it."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str | None = None
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None
    name: str | None = None
    # The SDK writes these on every reply. Holding anything, they make the message not plain.
    function_call: None = None
    refusal: None = None
    audio: None = None
    annotations: tuple[()] | None = None


class Row(Struct, gc=False):
    """One normalised message. A tool result is always a row of its own."""

    role: str
    content: str | None = None
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None
    name: str | None = None
    logged_role: str | None = None
    reasoning: str | None = None
    tool_name: str | None = None
    model: str | None = None
    created_at: float | None = None
    usage: Usage | None = None
    failed: bool | None = None
    """The log's own verdict on a result; None leaves it to the text rules."""
    duration: float | None = None
    key: str | None = None
    """In a fragment: rows with one key are copies, and count once across all files."""
    part_of: str | None = None
    """In a fragment: rows that share it are one message, whose last usage stands."""
    problem: tuple[str, str] | None = None
    """The kind and detail of something in the message that could not be read."""
    said: int | None = None
    """In a request that resends its history: a hash of this message alone, by which an echo is known."""


Rows = list[Row] | list[PlainRow]


def widened(rows: Sequence[Row | PlainRow]) -> list[Row]:
    """Return rows that all have every field."""
    return [
        row
        if isinstance(row, Row)
        else Row(row.role, row.content, row.tool_calls, row.tool_call_id, row.name)
        for row in rows
    ]


class Conversation(Struct, gc=False):
    """A whole conversation, never merged with another.

    `messages` are dicts in any message format that msgframe reads. `original` is what exports write for
    it when its record holds several conversations. `usage` is billed to the last reply if no message has any.
    """

    messages: Sequence[Any]
    id: str | None = None
    metadata: Any = None
    model: str | None = None
    started_at: float | None = None
    format: str | None = None
    original: Any = None
    usage: Any = None


class Fragment(Conversation, gc=False, kw_only=True):
    """Part of a conversation. Fragments of one `group` are merged across records and files.

    `keys` name the messages: copies with one key count once, and `is_copy` makes this fragment's give way.
    Fragments are arranged by `order`, then by where they were logged. The group "" is the file itself.
    """

    group: str
    keys: Sequence[str | None] | None = None
    order: float = 0
    is_copy: bool = False
    side: int | None = None
    """For groups whose name recurs: the nth fragment of one side joins the nth of the other."""
    replies: int | None = None
    """For a request that resends its history: how many of the last messages are the response."""
    response_id: str | None = None
    continues: str | None = None
    """The response that a request builds on without resending it."""
