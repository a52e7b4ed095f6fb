"""Which result answers which call, and which turn each message is in, for one list of messages.

On a short list the cost is the number of Polars calls, not of rows. So this gives the shared pairing and
turn expressions only the columns that they read, where `listed_frames` assembles whole frames.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import polars as pl

from msgframe.frames.assemble import KEY
from msgframe.frames.columns import series
from msgframe.frames.pairing import pair
from msgframe.frames.schemas import FrameName
from msgframe.frames.turns import number_turns
from msgframe.rows import UNKNOWN, PlainRow, Row, widened

_TYPES: dict[str, type[pl.DataType]] = {
    **dict.fromkeys([KEY, "message_index", "call_index"], pl.Int64),
    **dict.fromkeys(["slot", "row", "calls"], pl.UInt32),
    "has_content": pl.Boolean,
}


class Outline:
    """Calls are named by their `call_index`, and results by their place in `rows`."""

    def __init__(self, rows: Sequence[Row | PlainRow]) -> None:
        self.rows = widened(rows)
        self.calls = [(place, call) for place, row in enumerate(self.rows) for call in row.tool_calls or ()]
        self.results = [place for place, row in enumerate(self.rows) if row.role == "tool"]

    @cached_property
    def call_of(self) -> dict[int, int]:
        """The call of each result that has one."""
        if not (self.calls and self.results):
            return {}
        results = [self.rows[place] for place in self.results]
        pairs = pair(
            _frame(
                slot=[0] * len(self.calls),
                row=[place for place, _ in self.calls],
                id=[call.id or None for _, call in self.calls],
                name=[call.function.name for _, call in self.calls],
            ),
            _frame(
                slot=[0] * len(results),
                row=self.results,
                id=[row.tool_call_id or None for row in results],
                name=[row.tool_name or row.name or None for row in results],
            ),
        )
        found = zip(pairs["result"].to_list(), pairs["call"].to_list(), strict=True)
        return {self.results[result]: call for result, call in found}

    def tool_of(self, result: int) -> str:
        """Return a result's own name, else its call's."""
        if named := self.rows[result].tool_name or self.rows[result].name:
            return named
        return self.calls[self.call_of[result]][1].function.name if result in self.call_of else UNKNOWN

    def turns(self) -> list[int]:
        """Return each row's turn."""
        rows = _frame(
            role=[row.role for row in self.rows],
            message_index=range(len(self.rows)),
            calls=[len(row.tool_calls or ()) for row in self.rows],
            has_content=[row.content is not None for row in self.rows],
        )
        return number_turns(rows).to_list()

    def scan(self, name: FrameName) -> pl.LazyFrame:
        """Return `messages`, `tool_calls` or `tool_results`, with only the columns of names and texts."""
        columns: dict[str, Sequence[Any]] = getattr(self, f"_{name}")()
        return _frame(**columns, **{KEY: [0] * len(columns["message_index"])}).lazy()

    def _messages(self) -> dict[str, Sequence[Any]]:
        rows = self.rows
        return {
            "message_index": range(len(rows)),
            "role": [row.role for row in rows],
            "logged_role": [row.role if row.logged_role is None else row.logged_role for row in rows],
            "content": [row.content for row in rows],
            "reasoning": [row.reasoning for row in rows],
            "tool_name": [
                self.tool_of(place) if row.role == "tool" else None for place, row in enumerate(rows)
            ],
            "tool_call_id": [row.tool_call_id for row in rows],
        }

    def _tool_calls(self) -> dict[str, Sequence[Any]]:
        return {
            "call_index": range(len(self.calls)),
            "message_index": [place for place, _ in self.calls],
            "tool_call_id": [call.id for _, call in self.calls],
            "tool_name": [call.function.name for _, call in self.calls],
            "arguments": [call.function.arguments for _, call in self.calls],
        }

    def _tool_results(self) -> dict[str, Sequence[Any]]:
        return {
            "call_index": [self.call_of.get(place) for place in self.results],
            "message_index": self.results,
            "tool_name": [self.tool_of(place) for place in self.results],
            "content": [self.rows[place].content for place in self.results],
        }


def _frame(**columns: Sequence[Any]) -> pl.DataFrame:
    return pl.DataFrame(
        [series(name, list(values), _TYPES.get(name, pl.String)) for name, values in columns.items()]
    )
