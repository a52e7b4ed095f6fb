"""JSON written one way, so that equal values are equal text whatever their spacing and key order."""

import json

import msgspec

from msgframe.jsontext import parse

_encode = msgspec.json.Encoder(order="sorted").encode


def canonical(value: object) -> bytes:
    """Encode a decoded JSON value compactly, with sorted keys."""
    try:
        return _encode(value)
    except UnicodeEncodeError:
        return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def canonical_arguments(text: str) -> bytes:
    """Rewrite a call's arguments. Text that is not JSON stays as it is."""
    try:
        return canonical(parse(text or "{}"))
    except (ValueError, RecursionError):
        return text.encode()
