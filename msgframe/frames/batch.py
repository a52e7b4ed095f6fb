"""Turn plain rows into a Block."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import msgspec
import polars as pl
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest

from msgframe.frames.block import Block, Detail
from msgframe.frames.columns import Columns, column
from msgframe.frames.schemas import BILLED
from msgframe.frames.texts import Texts
from msgframe.frames.validity import validity
from msgframe.jsontext import as_text
from msgframe.rows import Conversation, Fragment, Row, Rows, Usage, widened
from msgframe.tokenizer import Encoding, count_each, count_tokens

_NO_USAGE = Usage()
_ROWS_AT_ONCE = 64


class Batch:
    """Collects conversations, or fragments, into a Block. Their messages must be rows.

    Call `settle` often, so that the memory of their texts is used again.
    """

    def __init__(self, encoding: Encoding | None, detail: Detail = Detail.FULL) -> None:
        self._encoding = encoding
        self._detail = detail
        self._heads: list[Any] = []
        self._sources: list[int] = []
        self._offsets: list[int] = []
        self._sizes: list[int] = []
        self._waiting: list[Any] = []
        self._all_plain = True
        self._rows, self._calls = Columns(), Columns()
        self._uncounted_arguments: list[str] = []
        self._texts = Texts(encoding, detail)

    def __len__(self) -> int:
        return len(self._heads)

    def add_whole(self, heads: Sequence[Conversation], source_id: int, offsets: Sequence[int]) -> None:
        """Take over some whole conversations."""
        waiting, sizes, keeps_all = self._waiting, self._sizes, bool(self._detail)
        for head in heads:
            rows: Any = head.messages
            head.messages = ()
            if rows and type(rows[0]) is Row:
                self._all_plain = False
            if not keeps_all:
                rows = [row for row in rows if row.tool_calls or row.role == "tool"]
            elif head.id is None:
                head.id = _fingerprint(rows)
            sizes.append(len(rows))
            waiting += rows
        self._heads += heads
        self._sources += [source_id] * len(heads)
        self._offsets += offsets
        if len(waiting) >= _ROWS_AT_ONCE:
            self._take_apart()

    def add_fragment(self, head: Fragment, source_id: int, offset: int) -> int:
        """Take over a fragment, and return its place. One that only continues the last is joined to it."""
        rows: Any = head.messages
        head.messages, head.group = (), head.group or f"source:{source_id}"
        if rows and type(rows[0]) is Row:
            self._all_plain = False
        self._waiting += rows
        last = self._heads[-1] if self._heads else None
        if (
            last is not None
            and last.group == head.group
            and last.order == head.order
            and last.is_copy == head.is_copy
            and last.model == head.model
            and head.side is None
            and head.replies is None
            and self._sources[-1] == source_id
        ):
            self._sizes[-1] += len(rows)
            last.metadata = last.metadata or head.metadata
        else:
            if self._detail and head.id is None:
                head.id = _fingerprint(rows)
            self._heads.append(head)
            self._sources.append(source_id)
            self._offsets.append(offset)
            self._sizes.append(len(rows))
        if len(self._waiting) >= _ROWS_AT_ONCE:
            self._take_apart()
        return len(self._heads) - 1

    def _take_apart(self) -> None:
        """Move the waiting rows into lists, while they are still in cache."""
        rows: list[Row] = self._waiting if self._all_plain else widened(self._waiting)
        if not self._all_plain:
            self._take_details(rows)
        values, texts = self._rows.values, self._rows.texts
        values["role"] += [row.role for row in rows]
        values["calls"] += [len(row.tool_calls) if row.tool_calls else 0 for row in rows]
        texts["tool_call_id"] += [row.tool_call_id or None for row in rows]
        texts["name"] += [row.name or None for row in rows]
        self._texts.add(rows)

        calls = [call for row in rows if row.tool_calls for call in row.tool_calls]
        arguments = [call.function.arguments for call in calls]
        self._calls.texts["tool_call_id"] += [call.id or None for call in calls]
        self._calls.texts["tool_name"] += [call.function.name for call in calls]
        self._calls.values["arguments_valid"] += validity(calls, arguments)
        if self._detail is Detail.FULL:
            self._calls.texts["arguments"] += arguments
        if self._encoding is not None:
            self._uncounted_arguments += arguments
        self._waiting, self._all_plain = [], True

    def _take_details(self, rows: list[Row]) -> None:
        columns: dict[str, list[Any]] = {
            "tool_name": [row.tool_name for row in rows],
            "created_at": [row.created_at for row in rows],
            "failed": [row.failed for row in rows],
            "duration": [row.duration for row in rows],
        }
        if self._holds_fragments:
            columns["key"] = _hashed([row.key for row in rows])
            columns["said"] = [row.said for row in rows]
            columns["part_of"] = _hashed([row.part_of for row in rows])
        if self._detail:
            columns["logged_role"] = [row.logged_role for row in rows]
            columns["model"] = [row.model for row in rows]
            if any(row.usage for row in rows):
                usages = map(msgspec.structs.astuple, [row.usage or _NO_USAGE for row in rows])
                columns.update(zip(BILLED, map(list, zip(*usages, strict=True)), strict=True))
        if self._detail is Detail.FULL:
            columns["reasoning"] = [row.reasoning for row in rows]
        for name, values in columns.items():
            if values.count(None) < len(values):
                self._rows.pad(name, len(self._rows.values["role"])).extend(values)

    def settle(self) -> None:
        """Count the waiting texts' tokens, judge the results, and hand to Polars what is kept."""
        self._take_apart()
        if self._encoding is not None:
            self._calls.values["argument_tokens"] += count_each(self._uncounted_arguments, self._encoding)
            self._uncounted_arguments = []
            if self._detail:
                self._calls.values["name_tokens"] += count_tokens(
                    self._calls.texts["tool_name"], self._encoding
                )
        self._rows.settle()
        self._calls.settle()
        # Fragments may resend earlier messages; elsewhere, looking for repeats costs more than it saves.
        self._texts.settle(count_tokens if self._holds_fragments else count_each)

    @property
    def _holds_fragments(self) -> bool:
        return bool(self._heads) and isinstance(self._heads[0], Fragment)

    def build(self) -> Block:
        """Make the columns."""
        self.settle()
        frames = (self._head_columns(), self._row_columns(), self._calls.build())
        return Block(*(pl.DataFrame([made.alias(name) for name, made in one.items()]) for one in frames))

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
        return {name: column(name, values) for name, values in columns.items()}

    def _row_columns(self) -> dict[str, pl.Series]:
        values = self._rows.values
        if self._encoding is not None and self._detail:
            roles = values["role"]
            if "logged_role" in values:
                pairs = zip_longest(roles, values["logged_role"])
                roles = [role if logged is None else logged for role, logged in pairs]
            values["role_tokens"] = count_tokens(roles, self._encoding)
        columns = self._rows.build()
        return columns | self._texts.build(columns["role"])


def _hashed(names: list[str | None]) -> list[int | None]:
    return [None if name is None else xxh3_64_intdigest(name.encode("utf-8", "replace")) for name in names]


def _fingerprint(rows: Rows) -> str:
    """Hash what was said after the system prompt, not its bytes, so that re-saving a file keeps its ids."""
    said = [
        row.tool_calls[0].function.name if row.tool_calls else row.content or ""
        for row in rows
        if row.role != "system"
    ]
    return xxh3_64_hexdigest("\0".join(said).encode(errors="replace"))[:12]
