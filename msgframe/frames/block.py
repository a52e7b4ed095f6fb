"""Rows as columns, before they are paired or numbered."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum

import polars as pl


class Detail(IntEnum):
    """How much of the logs a question needs. Less is faster and smaller."""

    CALLS = 0
    """Calls with their outcomes, and orphan results: enough for the ungrouped tool report."""
    COUNTS = 1
    """Every row and the envelopes, without text."""
    FULL = 2


@dataclass
class Block:
    """The columns of some conversations, or of some fragments.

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
