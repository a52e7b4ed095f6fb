"""Turn plain rows into columns, a small batch at a time so that they stay in cache."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, cast

import msgspec
import polars as pl
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from msgframe.frames.failures import reads_as_failure
from msgframe.frames.schemas import BILLED, TIME
from msgframe.jsontext import as_text, encodable, parse
from msgframe.rows import Call, Conversation, Fragment, FreeformCall, Row, Rows, Usage, widened
from msgframe.tokenizer import Encoding, count_tokens


class Detail(IntEnum):
    """How much of the logs a question needs. Less is faster and smaller."""

    CALLS = 0
    """Calls and results without text: enough for the ungrouped tool report."""
    COUNTS = 1
    """Every row and the envelopes, without text."""
    FULL = 2


@dataclass
class Block:
    """Columns of rows that are not yet paired or numbered.

    `heads` has a row for each conversation or fragment; its `size` says how many of `rows` are its own,
    and a row's `calls` says the same of `calls`. Columns that no row fills are left out.
    """

    heads: pl.DataFrame
    rows: pl.DataFrame
    calls: pl.DataFrame

    @staticmethod
    def concat(blocks: Sequence["Block"]) -> "Block":
        """Join blocks end to end."""
        frames = ([getattr(block, field.name) for block in blocks] for field in fields(Block))
        return Block(*(pl.concat(same, how="diagonal", rechunk=False, parallel=False) for same in frames))


class Batch:
    """Collects conversations, or fragments, until they are turned into a Block."""

    def __init__(self, encoding: Encoding | None, detail: Detail = Detail.FULL) -> None:
        self._encoding = encoding
        self._detail = detail
        self._heads: list[Conversation] = []
        self._places: list[tuple[int, int]] = []
        self._sizes: list[int] = []
        self._rows: list[Any] = []
        self._all_plain = True

    def __len__(self) -> int:
        return len(self._heads)

    def add(self, head: Conversation, source_id: int = 0, offset: int = 0) -> None:
        """Add a conversation, or a fragment, whose messages are rows."""
        rows = cast(Rows, head.messages)
        if rows and type(rows[0]) is Row:
            self._all_plain = False
        if isinstance(head, Fragment):
            head.group = head.group or f"source:{source_id}"
            if self._continues(head, source_id):
                self._rows += rows
                self._sizes[-1] += len(rows)
                self._heads[-1].metadata = self._heads[-1].metadata or head.metadata
                return
        elif self._detail is Detail.CALLS:
            rows = cast(Rows, [row for row in rows if row.tool_calls or row.role == "tool"])
        if head.id is None and self._detail is not Detail.CALLS:
            head.id = _fingerprint(rows)
        self._heads.append(head)
        self._places.append((source_id, offset))
        self._sizes.append(len(rows))
        self._rows += rows

    def _continues(self, fragment: Fragment, source_id: int) -> bool:
        last = self._heads[-1] if self._heads else None
        return (
            isinstance(last, Fragment)
            and last.group == fragment.group
            and (last.order, last.is_copy, last.model) == (fragment.order, fragment.is_copy, fragment.model)
            and fragment.side is None
            and fragment.replies is None
            and self._places[-1][0] == source_id
        )

    def build(self) -> Block:
        """Make the columns, count tokens and judge results; then text can be dropped."""
        rows = self._rows
        if not self._all_plain:
            rows = widened(rows)
        calls = [call for row in rows if row.tool_calls for call in row.tool_calls]
        return Block(self._head_columns(), self._row_columns(rows), self._call_columns(calls))

    def _head_columns(self) -> pl.DataFrame:
        heads = self._heads
        columns = {
            "size": pl.Series(self._sizes, dtype=pl.UInt32),
            "source_id": pl.Series([place[0] for place in self._places], dtype=pl.Int64),
            "offset": pl.Series([place[1] for place in self._places], dtype=pl.Int64),
        }
        if self._detail is not Detail.CALLS:
            columns |= {
                "base_id": _texts([head.id for head in heads]),
                "format": _texts([head.format for head in heads]),
                "model": _texts([head.model for head in heads]),
                "started_at": _times([head.started_at for head in heads]),
                "metadata": _texts([as_text(head.metadata or "{}") for head in heads]),
            }
        if heads and isinstance(heads[0], Fragment):
            parts = cast(list[Fragment], heads)
            columns |= {
                "group": _keys([part.group for part in parts]),
                "order": pl.Series([part.order for part in parts], dtype=pl.Float64),
                "is_copy": pl.Series([part.is_copy for part in parts], dtype=pl.Boolean),
                "side": pl.Series([part.side for part in parts], dtype=pl.Int64),
                "replies": pl.Series([part.replies for part in parts], dtype=pl.Int64),
                "response_id": _keys([part.response_id for part in parts]),
                "continues": _keys([part.continues for part in parts]),
            }
        return pl.DataFrame(columns)

    def _row_columns(self, rows: list[Row]) -> pl.DataFrame:
        texts = [row.content for row in rows]
        columns = {
            "role": _texts([row.role for row in rows]),
            "content": _texts(texts),
            "calls": pl.Series([len(row.tool_calls or ()) for row in rows], dtype=pl.UInt32),
            "tool_call_id": _texts([row.tool_call_id or None for row in rows]),
            "name": _texts([row.name or None for row in rows]),
        }
        columns["has_content"] = columns["content"].is_not_null()
        results = (columns["role"] == "tool").arg_true()
        failures = results.filter(reads_as_failure(columns["content"].gather(results)))
        columns["reads_as_failure"] = columns["has_content"].clear(len(rows)).scatter(failures, True)
        if not self._all_plain:
            columns |= self._detail_columns(rows)
        if self._encoding is not None:
            if self._detail is Detail.CALLS:
                texts = [row.content if row.role == "tool" else None for row in rows]
            else:
                columns["role_tokens"] = self._tokens(
                    [row.role for row in rows]
                    if self._all_plain
                    else [row.role if row.logged_role is None else row.logged_role for row in rows]
                )
            columns["content_tokens"] = self._tokens(texts)
        if self._detail is not Detail.FULL:
            del columns["content"]
        return pl.DataFrame(columns)

    def _detail_columns(self, rows: list[Row]) -> dict[str, pl.Series]:
        columns = {
            "logged_role": _texts([row.logged_role for row in rows]),
            "tool_name": _texts([row.tool_name for row in rows]),
            "model": _texts([row.model for row in rows]),
            "created_at": _times([row.created_at for row in rows]),
            "failed": pl.Series([row.failed for row in rows], dtype=pl.Boolean),
            "duration": pl.Series([row.duration for row in rows], dtype=pl.Float64),
            "key": _keys([row.key for row in rows]),
            "part_of": _keys([row.part_of for row in rows]),
        }
        if self._detail is Detail.FULL:
            columns["reasoning"] = _texts([row.reasoning for row in rows])
        usages = [row.usage or _NO_USAGE for row in rows]
        if self._detail is not Detail.CALLS and any(usage is not _NO_USAGE for usage in usages):
            for name in BILLED:
                columns[name] = pl.Series([getattr(usage, name) for usage in usages], dtype=pl.Int64)
        return columns

    def _call_columns(self, calls: list[Call]) -> pl.DataFrame:
        names = [call.function.name for call in calls]
        arguments = [call.function.arguments for call in calls]
        columns = {
            "tool_call_id": _texts([call.id or None for call in calls]),
            "tool_name": _texts(names),
            "arguments_valid": pl.Series(_validity(calls, arguments), dtype=pl.Boolean),
        }
        if self._detail is Detail.FULL:
            columns["arguments"] = _texts(arguments)
        if self._encoding is not None:
            columns["argument_tokens"] = self._tokens(arguments)
            columns["name_tokens"] = self._tokens(names)
        return pl.DataFrame(columns)

    def _tokens(self, texts: Sequence[str | None]) -> pl.Series:
        assert self._encoding is not None
        return pl.Series(count_tokens(texts, self._encoding), dtype=pl.Int64)


_NO_USAGE = Usage()


def _fingerprint(rows: Rows) -> str:
    """Hash what was said rather than its bytes, so that re-saving a file keeps its ids."""
    said = [row.content or "" for row in rows]
    said += [call.function.name for row in rows if row.tool_calls for call in row.tool_calls]
    return xxh3_64_hexdigest("\0".join(said).encode(errors="replace"))[:12]


def _texts(values: Sequence[str | None]) -> pl.Series:
    try:
        return pl.Series(values, dtype=pl.String)
    except UnicodeEncodeError:
        return pl.Series([value and encodable(value) for value in values], dtype=pl.String)


def _times(seconds: list[float | None]) -> pl.Series:
    microseconds = [None if second is None else round(second * 1e6) for second in seconds]
    return pl.Series(microseconds, dtype=pl.Int64).cast(TIME)


def _keys(names: list[str | None]) -> pl.Series:
    keys = [None if name is None else xxh3_64_intdigest(name.encode(errors="replace")) for name in names]
    return pl.Series(keys, dtype=pl.UInt64)


class _AnyObject(msgspec.Struct, gc=False):
    """Decoding into this checks a JSON object and builds nothing."""


_check_object = msgspec.json.Decoder(_AnyObject).decode


def _validity(calls: list[Call], arguments: list[str]) -> list[bool]:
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
