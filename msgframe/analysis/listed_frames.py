"""A list of messages as a Logs of one."""

from collections.abc import Iterable

import polars as pl

from msgframe.analysis.listing import Listing
from msgframe.frames.assemble import KEY, Assembly
from msgframe.frames.batch import Batch
from msgframe.frames.block import Block
from msgframe.frames.schemas import SCHEMAS, FrameName
from msgframe.rows import Conversation, Row
from msgframe.tokenizer import Encoding


def listed_frames(
    listing: Listing, encoding: Encoding | None, names: Iterable[FrameName]
) -> dict[FrameName, pl.DataFrame]:
    """Return these frames, with their published columns. Without an encoding the estimates are null."""
    batch = Batch(encoding)
    batch.add_whole([Conversation(listing.rows, format=listing.format)], 0, [0])
    block = batch.build()
    named = [block.heads["base_id"].alias("conversation_id"), pl.Series(KEY, [0], pl.UInt64)]
    assembly = Assembly(Block(block.heads.hstack(named), block.rows, block.calls))
    return {
        name: _problems(listing) if name == "problems" else assembly.frame(name)[list(SCHEMAS[name])]
        for name in names
    }


def _problems(listing: Listing) -> pl.DataFrame:
    found = [("<memory>", None, *row.problem) for row in listing.rows if type(row) is Row and row.problem]
    return pl.DataFrame(found, SCHEMAS["problems"], orient="row")
