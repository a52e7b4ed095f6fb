"""What every question is asked of."""

from typing import Protocol

import polars as pl

from msgframe.frames.schemas import FrameName


class Frames(Protocol):
    """Anything that offers the frames lazily, each with the private `conversation_key` as well.

    Rows come in logged order, a conversation's rows together.
    """

    def scan(self, name: FrameName) -> pl.LazyFrame: ...
