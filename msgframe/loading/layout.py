"""How a file holds its records, judged from its first bytes."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from enum import StrEnum

from msgframe.formats.base import UnreadableError
from msgframe.loading.csv_files import find_header

HEAD_BYTES = 2**18

_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson|traj)([.-][\w-]+)*$", re.IGNORECASE)
_PROSE_NAME = re.compile(r"\.(md|rst|html?|py|[jt]s|ipynb|toml|ya?ml)$", re.IGNORECASE)


class Layout(StrEnum):
    """The ways in which a file can hold records."""

    LINES = "lines"
    VALUES = "values"
    """An array of records, or records that span lines."""
    PARQUET = "parquet"
    SQLITE = "sqlite"
    CSV = "csv"


def is_named_json(name: str) -> bool:
    """Say whether a file's name promises JSON, so that anything else in it is damage."""
    return _JSON_NAME.search(name) is not None


def layout_of(head: bytes, name: str) -> Layout:
    """Return a file's layout, or raise UnreadableError."""
    if head.startswith(b"PAR1"):
        return Layout.PARQUET
    if head.startswith(b"SQLite format 3"):
        return Layout.SQLITE
    text = head.removeprefix(BOM_UTF8).lstrip()
    if text.startswith(b"{"):
        return Layout.VALUES if _spans_lines(text) and not _next_is_record(text) else Layout.LINES
    if text.startswith(b"["):
        return (
            Layout.LINES
            if text.partition(b"\n")[0].rstrip().endswith(b"]") and _next_is_record(text)
            else Layout.VALUES
        )
    if not text:
        raise UnreadableError("not_a_log", "the file is empty")
    if head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and "role" in head.decode("utf-16", "replace").lower():
        raise UnreadableError("bad_file", "the file is UTF-16; save it as UTF-8")
    if _PROSE_NAME.search(name):
        raise UnreadableError("not_a_log", "not JSON, CSV, Parquet or SQLite")
    lines = text.splitlines()[:50]
    if 2 * sum(line.startswith((b'{"', b"[{")) for line in lines) >= len(lines):
        return Layout.LINES
    if find_header(head):
        return Layout.CSV
    if is_named_json(name):
        return Layout.LINES if any(line.startswith(b'{"') for line in lines) else Layout.VALUES
    if head.startswith((b"PK\x03\x04", b"\xfd7zXZ")) or head[257:262] == b"ustar":
        raise UnreadableError("not_a_log", "an archive; unpack it if it holds logs")
    if b'"role"' in head and b"\0" not in head:
        raise UnreadableError("unknown_format", "holds messages among other text; keep only the JSON")
    raise UnreadableError("not_a_log", "not JSON, CSV, Parquet or SQLite")


def _spans_lines(text: bytes) -> bool:
    line, newline, rest = text.partition(b"\n")
    return bool(newline) and (
        line.rstrip()[-1] in b"{[,:" or rest.lstrip().startswith((b'"', b"]", b"}", b","))
    )


def _next_is_record(text: bytes) -> bool:
    """A first line that was cut short is still followed by a line that starts a record."""
    line, _, rest = text.partition(b"\n")
    return rest.lstrip(b"\r\n").startswith((b"{", b"[")) and not line.rstrip().endswith(b"[")
