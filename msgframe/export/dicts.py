"""A caller's own messages as dicts and as JSON, with every key kept."""

import json
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from msgframe.formats.messages import as_dict
from msgframe.jsontext import LONE_SURROGATE, as_plain, dump
from msgframe.rows import UNKNOWN


def annotated(messages: Iterable[Any], tokens: Sequence[int]) -> list[dict[str, Any]]:
    """Return shallow copies, each with its `index`, `token_count` and `role` under a key that none has."""
    dicts = _as_dicts(messages)
    key = "_metadata"
    while any(key in message for message in dicts):
        key = f"_export{key}"
    return [
        {**message, key: {"index": index, "token_count": count, "role": message.get("role") or UNKNOWN}}
        for index, (message, count) in enumerate(zip(dicts, tokens, strict=True))
    ]


def numbered(messages: Iterable[Any], tokens: Sequence[int]) -> list[dict[str, Any]]:
    """Add `index` and `token_count` at the top level, or as `annotated` does if a message has its own."""
    dicts = _as_dicts(messages)
    if any("index" in message or "token_count" in message for message in dicts):
        return annotated(dicts, tokens)
    return [
        {**message, "index": index, "token_count": count}
        for index, (message, count) in enumerate(zip(dicts, tokens, strict=True))
    ]


def json_text(value: object, indent: int | str | None) -> str:
    """Return JSON that any parser takes and UTF-8 can hold: NaN is null, and lone surrogates are escaped."""
    try:
        text = json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False, default=_plain)
    except ValueError:
        finite = json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None)
        text = json.dumps(finite, indent=indent, ensure_ascii=False)
    return text if text.isascii() else LONE_SURROGATE.sub(lambda found: ascii(found[0])[1:-1], text)


def _as_dicts(messages: Iterable[Any]) -> list[dict[str, Any]]:
    return [{"content": message} if (plain := as_dict(message)) is None else plain for message in messages]


def _plain(value: object) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    return json.loads(dump(value)) if isinstance(value, bytes | set | frozenset) else as_plain(value)
