"""Replace a conversation's messages with rows, and give them what only the conversation knows."""

from collections.abc import Sequence
from typing import Any

from msgframe.formats.agno import Agno
from msgframe.formats.messages import Dialects
from msgframe.formats.usage import usage_of
from msgframe.rows import Conversation, Fragment, Row, widened


def normalise(conversation: Conversation, dialects: Dialects) -> Conversation:
    """Change a conversation or fragment in place, and return it."""
    rows = conversation.messages
    keys, own_model = None, None
    if isinstance(conversation, Fragment):
        # Fragments of one conversation may name different models, so each says so on its own replies.
        keys, own_model = conversation.keys, conversation.model
    if keys is not None:
        origins: list[int] = []
        rows, name = dialects.rows(rows, origins)
        rows = widened(rows)
        _key_rows(rows, origins, keys)
        conversation.format = conversation.format or name
    elif not rows or type(rows[0]) is not Row:
        rows, name = dialects.rows(rows)
        if name == Agno.name and len(own := own_messages(conversation)) < len(conversation.messages):
            rows = dialects.rows(own)[0]
        conversation.format = conversation.format or name
    if conversation.usage or own_model:
        rows = widened(rows)
        _complete_replies(rows, conversation.usage, own_model)
    conversation.messages = rows
    return conversation


def own_messages(conversation: Conversation) -> Sequence[Any]:
    """Return a conversation's messages without Agno's copies of earlier runs."""
    messages = conversation.messages
    if messages and type(messages[0]) is not Row and any(map(_is_history, messages)):
        return [message for message in messages if not _is_history(message)]
    return messages


def _is_history(message: Any) -> bool:
    return bool(
        message.get("from_history") if type(message) is dict else getattr(message, "from_history", False)
    )


def _key_rows(rows: list[Row], origins: list[int], keys: Sequence[str | None]) -> None:
    first_row: dict[int, int] = {}
    for place, (row, origin) in enumerate(zip(rows, origins, strict=True)):
        if keys[origin] is not None:
            row.key = f"{keys[origin]}:{place - first_row.setdefault(origin, place)}"


def _complete_replies(rows: list[Row], usage: object, model: str | None) -> None:
    replies = [row for row in rows if row.role == "assistant"]
    for reply in replies:
        reply.model = reply.model or model
    if usage and replies and not any(row.usage for row in rows):
        replies[-1].usage = usage_of(usage)
