"""Which format a file is to be written in."""

from collections.abc import Collection
from pathlib import Path

from msgframe.errors import UsageError

CONVERSATION_FORMATS = ("json", "jsonl", "csv", "markdown", "parquet")
_ALIASES = {"md": "markdown", "ndjson": "jsonl", "pq": "parquet", "txt": "table"}


def format_for(path: Path, format: str | None, valid: Collection[str]) -> str:
    """Return the format that was named, or else the one that the file's extension stands for."""
    named = (path.suffix[1:] if format is None else format).lower()
    named = _ALIASES.get(named, named)
    if named in valid:
        return named
    fault = f"The name {path} gives no format" if format is None else f"Invalid export format: {format!r}"
    raise UsageError(f"{fault}. Valid formats: {', '.join(valid)}")
