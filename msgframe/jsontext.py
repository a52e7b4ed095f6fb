"""JSON as programs really write it: msgspec for speed, the standard library for what msgspec refuses."""

import json
import re
from typing import Any

import msgspec

LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_decode = msgspec.json.Decoder().decode


def parse(text: str | bytes | memoryview) -> Any:
    """Decode JSON, accepting the NaN and lone surrogates that `json.dumps` writes. Raises ValueError."""
    try:
        return _decode(text)
    except ValueError:
        return json.loads(text if isinstance(text, str) else str(text, "utf-8"))


def as_plain(value: object) -> Any:
    """Turn a model object into a dict, and anything else that JSON lacks into text."""
    if isinstance(value, msgspec.Raw):
        return parse(bytes(value))
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_none=True)
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encode = msgspec.json.Encoder(enc_hook=as_plain).encode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def dump(value: object) -> bytes:
    """Encode any value as compact JSON."""
    try:
        return _encode(value)
    except (UnicodeEncodeError, TypeError):
        return json.dumps(value, default=as_plain, separators=(",", ":")).encode()


def as_text(value: object) -> str:
    """Return text as it is, and any other value as compact JSON."""
    return value if isinstance(value, str) else dump(value).decode()


def canonical(value: object) -> str:
    """Write a decoded value one way, so that equal values are equal text whatever their key order."""
    try:
        return _encode_sorted(value).decode()
    except UnicodeEncodeError:
        return json.dumps(value, sort_keys=True, separators=(",", ":"))


def canonical_arguments(text: str) -> str:
    """Rewrite a call's arguments as `canonical` does. Text that is not JSON stays as it is."""
    try:
        return canonical(parse(text or "{}"))
    except (ValueError, RecursionError):
        return text


def encodable(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold, with U+FFFD."""
    return LONE_SURROGATE.sub("\ufffd", text)
