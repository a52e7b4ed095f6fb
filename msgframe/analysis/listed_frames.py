"""A list of messages as a Logs of one, whose frames are worked out only when asked for."""

from functools import cached_property

import polars as pl

from msgframe.analysis.listing import Listing
from msgframe.frames.assemble import KEY, Assembly
from msgframe.frames.batch import Batch, Block
from msgframe.frames.schemas import SCHEMAS, FrameName
from msgframe.rows import Conversation, Row
from msgframe.tokenizer import Encoding

SOURCE = "<memory>"


class ListedFrames:
    """Without an `encoding` the estimates are null, and without `turns` so are the turns."""

    def __init__(self, listing: Listing, encoding: Encoding | None = None, *, turns: bool = True) -> None:
        self._listing, self._encoding, self._turns = listing, encoding, turns

    def frame(self, name: FrameName) -> pl.DataFrame:
        """Return one frame, with `conversation_key` if it has rows of a conversation."""
        if name != "problems":
            return self._assembly.frame(name)
        found = [
            (SOURCE, None, *row.problem) for row in self._listing.rows if type(row) is Row and row.problem
        ]
        return pl.DataFrame(found, SCHEMAS[name], orient="row")

    def scan(self, name: FrameName) -> pl.LazyFrame:
        return self.frame(name).lazy()

    @cached_property
    def _assembly(self) -> Assembly:
        batch = Batch(self._encoding)
        batch.add(Conversation(self._listing.rows, format=self._listing.format))
        block = batch.build()
        named = [
            block.heads["base_id"].alias("conversation_id"),
            pl.Series(KEY, [0], pl.UInt64),
            pl.Series("source", [SOURCE], pl.String),
        ]
        return Assembly(Block(block.heads.hstack(named), block.rows, block.calls), turns=self._turns)
