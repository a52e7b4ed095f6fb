"""Which calls have well-formed arguments."""

from collections import deque

import msgspec

from msgframe.jsontext import parse
from msgframe.rows import Call, FreeformCall


class _AnyObject(msgspec.Struct, gc=False):
    """Decoding into this checks a JSON object and builds nothing."""


_check_object = msgspec.json.Decoder(_AnyObject).decode


def validity(calls: list[Call], arguments: list[str]) -> list[bool]:
    """Say of each call whether its arguments are a JSON object, empty, or text by design."""
    try:
        deque(map(_check_object, filter(None, arguments)), maxlen=0)
    except (ValueError, RecursionError):
        return [type(call) is FreeformCall or _is_object(call.function.arguments) for call in calls]
    return [True] * len(calls)


def _is_object(text: str) -> bool:
    try:
        return not text or isinstance(parse(text), dict)
    except (ValueError, RecursionError):
        return False
