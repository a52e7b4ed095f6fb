"""Turn plain rows into columns."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from itertools import zip_longest
from typing import Any

import msgspec
import polars as pl
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from msgframe.frames.failures import reads_as_failure
from msgframe.frames.schemas import BILLED, TIME
from msgframe.jsontext import as_text, encodable, parse
from msgframe.rows import Call, Conversation, Fragment, FreeformCall, Row, Rows, Usage, widened
from msgframe.tokenizer import Encoding, count_each, count_tokens


class Detail(IntEnum):
    """How much of the logs a question needs. Less is faster and smaller."""

    CALLS = 0
    """Calls with their outcomes, and orphan results: enough for the ungrouped tool report."""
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


_TYPES: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(["size", "calls"], pl.UInt32),
    **dict.fromkeys(["source_id", "offset", "side", "replies", *BILLED], pl.Int64),
    **dict.fromkeys(["content_tokens", "role_tokens", "argument_tokens", "name_tokens"], pl.Int64),
    **dict.fromkeys(["is_copy", "failed", "arguments_valid"], pl.Boolean),
    **dict.fromkeys(["order", "duration", "created_at", "started_at"], pl.Float64),
    **dict.fromkeys(["group", "response_id", "continues", "key", "part_of"], pl.UInt64),
}
_NO_USAGE = Usage()


class Batch:
    """Collects conversations, or fragments, into a Block.

    Call `settle` often: rows are taken apart while they are in cache, and their memory is used again.
    Only their texts go to Polars then, since each call to it costs as much as a thousand rows.
    """

    def __init__(self, encoding: Encoding | None, detail: Detail = Detail.FULL) -> None:
        self._encoding = encoding
        self._detail = detail
        self._heads: list[Conversation] = []
        self._sources: list[int] = []
        self._offsets: list[int] = []
        self._sizes: list[int] = []
        self._waiting: list[Any] = []
        self._all_plain = True
        self._rows: dict[str, list[Any]] = defaultdict(list)
        self._calls: dict[str, list[Any]] = defaultdict(list)
        self._row_texts: dict[str, list[pl.Series]] = defaultdict(list)
        self._call_texts: dict[str, list[pl.Series]] = defaultdict(list)
        # Logs repeat their system prompt, so each is held and counted once.
        self._prompts: dict[str | None, int] = {}
        self._prompt_numbers: list[int] = []

    def __len__(self) -> int:
        return len(self._heads)

    def add(self, head: Conversation, source_id: int = 0, offset: int = 0) -> None:
        """Take over a conversation, or a fragment, whose messages are rows."""
        rows: Any = head.messages
        head.messages = ()
        if rows and type(rows[0]) is Row:
            self._all_plain = False
        if isinstance(head, Fragment):
            head.group = head.group or f"source:{source_id}"
            if self._continues(head, source_id):
                self._waiting += rows
                self._sizes[-1] += len(rows)
                self._heads[-1].metadata = self._heads[-1].metadata or head.metadata
                return
        elif not self._detail:
            rows = [row for row in rows if row.tool_calls or row.role == "tool"]
        if self._detail:
            head.id = _fingerprint(rows) if head.id is None else head.id
        self._heads.append(head)
        self._sources.append(source_id)
        self._offsets.append(offset)
        self._sizes.append(len(rows))
        self._waiting += rows

    def _continues(self, fragment: Fragment, source_id: int) -> bool:
        last = self._heads[-1] if self._heads else None
        return (
            isinstance(last, Fragment)
            and last.group == fragment.group
            and (last.order, last.is_copy, last.model) == (fragment.order, fragment.is_copy, fragment.model)
            and fragment.side is None
            and fragment.replies is None
            and self._sources[-1] == source_id
        )

    def settle(self) -> None:
        """Take the waiting rows apart, and count their tokens."""
        rows: list[Row] = self._waiting if self._all_plain else widened(self._waiting)
        if not self._all_plain:
            self._settle_details(rows)
        self._rows["role"] += [row.role for row in rows]
        self._rows["calls"] += [len(row.tool_calls) if row.tool_calls else 0 for row in rows]
        _append(self._row_texts, "tool_call_id", [row.tool_call_id or None for row in rows])
        _append(self._row_texts, "name", [row.name or None for row in rows])
        self._settle_texts(rows)
        self._settle_calls([call for row in rows if row.tool_calls for call in row.tool_calls])
        self._waiting, self._all_plain = [], True

    def _settle_details(self, rows: list[Row]) -> None:
        columns: dict[str, list[Any]] = {
            "logged_role": [row.logged_role for row in rows],
            "tool_name": [row.tool_name for row in rows],
            "model": [row.model for row in rows],
            "created_at": [row.created_at for row in rows],
            "failed": [row.failed for row in rows],
            "duration": [row.duration for row in rows],
            "key": _hashed([row.key for row in rows]),
            "part_of": _hashed([row.part_of for row in rows]),
        }
        if self._detail is Detail.FULL:
            columns["reasoning"] = [row.reasoning for row in rows]
        if self._detail and any(row.usage for row in rows):
            usages = (msgspec.structs.astuple(row.usage or _NO_USAGE) for row in rows)
            columns.update(zip(BILLED, map(list, zip(*usages, strict=True)), strict=True))
        for name, values in columns.items():
            if values.count(None) < len(values):
                _padded(self._rows[name], len(self._rows["role"])).extend(values)

    def _settle_texts(self, rows: list[Row]) -> None:
        if self._detail:
            texts = [None if row.role == "system" else row.content for row in rows]
            known = self._prompts
            self._prompt_numbers += [
                known.setdefault(row.content, len(known)) for row in rows if row.role == "system"
            ]
        else:
            texts = [row.content if row.role == "tool" else None for row in rows]
        _append(self._row_texts, "content", texts)
        if self._encoding is not None:
            # Fragments may resend earlier messages; elsewhere, looking for repeats costs more than it saves.
            count = count_tokens if self._holds_fragments else count_each
            self._rows["content_tokens"] += count(texts, self._encoding)

    def _settle_calls(self, calls: list[Call]) -> None:
        functions = [call.function for call in calls]
        arguments = [function.arguments for function in functions]
        names = [function.name for function in functions]
        _append(self._call_texts, "tool_call_id", [call.id or None for call in calls])
        _append(self._call_texts, "tool_name", names)
        self._calls["arguments_valid"] += _validity(calls, arguments)
        if self._detail is Detail.FULL:
            _append(self._call_texts, "arguments", arguments)
        if self._encoding is not None:
            self._calls["argument_tokens"] += count_each(arguments, self._encoding)
            if self._detail:
                self._calls["name_tokens"] += count_tokens(names, self._encoding)

    @property
    def _holds_fragments(self) -> bool:
        return bool(self._heads) and isinstance(self._heads[0], Fragment)

    def build(self) -> Block:
        """Make the columns and judge the results; then text can be dropped."""
        self.settle()
        if self._encoding is not None and self._detail:
            roles = self._rows["role"]
            if "logged_role" in self._rows:
                pairs = zip_longest(roles, self._rows["logged_role"])
                roles = [role if logged is None else logged for role, logged in pairs]
            self._rows["role_tokens"] = count_tokens(roles, self._encoding)
        frames = (self._head_columns(), self._row_columns(), self._call_columns())
        return Block(*(pl.DataFrame([column.alias(name) for name, column in one.items()]) for one in frames))

    def _head_columns(self) -> dict[str, pl.Series]:
        heads = self._heads
        columns: dict[str, list[Any]] = {
            "size": self._sizes,
            "source_id": self._sources,
            "offset": self._offsets,
        }
        if self._detail:
            columns["base_id"] = [head.id for head in heads]
            columns["metadata"] = [as_text(head.metadata or "{}") for head in heads]
            for name in ("format", "model", "started_at"):
                columns[name] = [getattr(head, name) for head in heads]
        if self._holds_fragments:
            for name in ("order", "is_copy", "side", "replies"):
                columns[name] = [getattr(head, name) for head in heads]
            for name in ("group", "response_id", "continues"):
                columns[name] = _hashed([getattr(head, name) for head in heads])
        return {name: _column(name, values) for name, values in columns.items()}

    def _row_columns(self) -> dict[str, pl.Series]:
        length = len(self._rows["role"])
        columns = {name: _column(name, _padded(values, length)) for name, values in self._rows.items()}
        columns |= _joined(self._row_texts)
        results = (columns["role"] == "tool").arg_true()
        failed = results.filter(reads_as_failure(columns["content"].gather(results)))
        columns["reads_as_failure"] = pl.Series([False]).new_from_index(0, length).scatter(failed, True)
        if self._prompts:
            prompts: dict[str, list[Any]] = {"content": list(self._prompts)}
            if self._encoding is not None:
                prompts["content_tokens"] = count_each(prompts["content"], self._encoding)
            places = pl.int_range(length, dtype=pl.UInt32, eager=True)
            numbers = pl.Series(self._prompt_numbers, dtype=pl.UInt32) + length
            places = places.scatter((columns["role"] == "system").arg_true(), numbers)
            for name, values in prompts.items():
                columns[name] = pl.concat([columns[name], _column(name, values)], rechunk=True).gather(places)
        columns["has_content"] = columns["content"].is_not_null()
        if self._detail is not Detail.FULL:
            del columns["content"]
        return columns

    def _call_columns(self) -> dict[str, pl.Series]:
        return {name: _column(name, values) for name, values in self._calls.items()} | _joined(
            self._call_texts
        )


def _append(pieces: dict[str, list[pl.Series]], name: str, texts: Sequence[str | None]) -> None:
    pieces[name].append(_column(name, texts))


def _joined(pieces: dict[str, list[pl.Series]]) -> dict[str, pl.Series]:
    return {name: pl.concat(same, rechunk=True) if same[1:] else same[0] for name, same in pieces.items()}


def _padded(values: list[Any], length: int) -> list[Any]:
    values += [None] * (length - len(values))
    return values


def series(name: str, values: Sequence[Any], dtype: type[pl.DataType]) -> pl.Series:
    """Make a column, replacing the lone surrogates that Polars cannot hold."""
    try:
        return pl.Series(name, values, dtype)
    except UnicodeEncodeError:
        return pl.Series(name, [text and encodable(text) for text in values], pl.String)


def _column(name: str, values: Sequence[Any]) -> pl.Series:
    column = series(name, values, _TYPES.get(name, pl.String))
    if name in ("created_at", "started_at"):
        return (column * 1e6).round().cast(pl.Int64).cast(TIME)
    return column


def _hashed(names: list[str | None]) -> list[int | None]:
    return [None if name is None else xxh3_64_intdigest(name.encode(errors="replace")) for name in names]


def _fingerprint(rows: Rows) -> str:
    """Hash what was said after the system prompt, not its bytes, so that re-saving a file keeps its ids."""
    said = [
        row.tool_calls[0].function.name if row.tool_calls else row.content or ""
        for row in rows
        if row.role != "system"
    ]
    return xxh3_64_hexdigest("\0".join(said).encode(errors="replace"))[:12]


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
