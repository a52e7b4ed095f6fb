"""Frames in pieces. Workers write them to files, since returning them through a pool is slower."""

import os
import secrets
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from msgframe.frames.assemble import KEY, Assembly
from msgframe.frames.block import Block, Detail
from msgframe.frames.schemas import SCHEMAS, FrameName

ROW_FRAMES: tuple[FrameName, ...] = ("conversations", "messages", "tool_calls", "tool_results")
SLOT_BITS = 24
"""A conversation key is its part's random number, then this many bits for its place there."""

RECORD_SCHEMA = pl.Schema(
    {KEY: pl.UInt64, "source_id": pl.Int64, "offset": pl.Int64, "length": pl.Int64}
    | {"checksum": pl.UInt64, "data": pl.Binary}
)
PRIVATE_COLUMNS = pl.Schema(
    {KEY: pl.UInt64, "base_id": pl.String, "source_id": pl.Int64, "offset": pl.Int64}
    | {"thread": pl.UInt64, "members": pl.List(pl.UInt64)}
)
"""Of `conversations`. A merged conversation has a `thread`, and its `members` are its fragments' keys."""


@dataclass
class Part:
    """The frames of some conversations, or the `heads`, `rows` and `calls` of some fragments."""

    number: int
    frames: dict[str, pl.DataFrame | str]
    weight: int = 0
    """Roughly, the bytes of log that it was made from."""
    renames: pl.DataFrame | None = None
    """Each conversation's key and final id, if the ids that were written turned out to be taken."""
    omitted: dict[str, dict[str, pl.DataType]] = field(default_factory=dict)
    """The columns that each file leaves out: empty ones, and results' text, which `messages` holds."""
    columns: dict[str, list[str]] = field(default_factory=dict)

    @property
    def holds_fragments(self) -> bool:
        return "heads" in self.frames

    def scan(self, name: str) -> pl.LazyFrame:
        """Return one frame, lazily."""
        held = self.frames[name]
        frame = held.lazy() if isinstance(held, pl.DataFrame) else scan_files([held])
        if omitted := self.omitted.get(name):
            frame = frame.with_columns(pl.lit(None, dtype).alias(column) for column, dtype in omitted.items())
            if name == "tool_results" and "content" not in self.omitted.get("messages", ["content"]):
                texts = self.scan("messages").filter(pl.col("role") == "tool")
                # Polars reads at least the first column, so that must be a cheap one.
                frame = pl.concat([frame.drop("content"), texts.select("role", "content")], how="horizontal")
            frame = frame.select(self.columns[name])
        if self.renames is None or name not in ROW_FRAMES:
            return frame
        final = pl.col(KEY).replace_strict(self.renames[KEY], self.renames["conversation_id"], default=None)
        return frame.with_columns(conversation_id=final)


def scan_files(paths: list[str]) -> pl.LazyFrame:
    """Scan part files of one kind."""
    scan = pl.scan_ipc if paths[0].endswith(".arrow") else pl.scan_parquet
    return scan(paths, glob=False, hive_partitioning=False)


def scan_parts(parts: list[Part], name: str) -> pl.LazyFrame:
    """Scan one frame of several parts, in order."""
    as_written = (part for part in parts if part.renames is None and not part.omitted.get(name))
    files = [held for part in as_written if isinstance(held := part.frames[name], str)]
    return scan_files(files) if len(files) == len(parts) else pl.concat(part.scan(name) for part in parts)


def new_number() -> int:
    """Return a part number. Workers cannot agree on a counter, so it is random."""
    return secrets.randbits(63 - SLOT_BITS)


def keys_of(number: int, slots: pl.Series) -> pl.Series:
    """Return the conversation keys of places in a part."""
    return (slots.cast(pl.UInt64) + (number << SLOT_BITS)).alias(KEY)


@dataclass(frozen=True)
class Sink:
    """Where parts go: a folder, or memory if there is none."""

    folder: str | None = None
    kind: Literal["arrow", "parquet"] = "arrow"
    is_large: bool = False
    """Whether to compress Arrow files: a read then takes a tenth longer, and a third of the disk."""

    def save(self, name: str, frame: pl.DataFrame) -> pl.DataFrame | str:
        """Keep one frame, and return it or its path."""
        if self.folder is None:
            return frame
        path = os.path.join(self.folder, f"{name}-{secrets.token_hex(8)}.{self.kind}")
        with open(path, "wb") as file:
            if self.kind == "arrow":
                frame.write_ipc(file, compression="lz4" if self.is_large else "uncompressed")
            else:
                frame.write_parquet(file, compression_level=1, statistics=False)
                file.flush()
                os.fsync(file.fileno())
        return path

    def part(self, number: int, frames: dict[str, pl.DataFrame], weight: int = 0) -> Part:
        """Keep some frames as a part."""
        part = Part(number, {}, weight)
        for name, frame in frames.items():
            # Writing is a large share of a read, and only other programs need a store's files to be complete.
            if self.folder is not None and self.kind == "arrow" and name in ROW_FRAMES[1:]:
                empty = {
                    column.name: column.dtype for column in frame if column.null_count() == len(frame) > 0
                }
                borrowed = {"content": pl.String()} if name == "tool_results" and "messages" in frames else {}
                part.omitted[name], part.columns[name] = empty | borrowed, frame.columns
                frame = frame.drop(part.omitted[name])
            part.frames[name] = self.save(name, frame)
        return part


def conversation_frames(
    block: Block, number: int, names: dict[int, str], detail: Detail
) -> dict[str, pl.DataFrame]:
    """Assemble a block of whole conversations. `names` maps source ids to names."""
    keys = keys_of(number, pl.int_range(len(block.heads), eager=True))
    if detail is Detail.CALLS:
        assembly = Assembly(Block(block.heads.hstack([keys]), block.rows, block.calls), placed=False)
        return {"conversations": keys.to_frame(), **assembly.outcomes()}
    sources = pl.Series([names[source] for source in block.heads["source_id"].to_list()], dtype=pl.String)
    missing = [
        pl.lit(None, dtype).alias(name) for name, dtype in PRIVATE_COLUMNS.items() if name not in block.heads
    ]
    heads = block.heads.with_columns(missing).with_columns(keys, source=sources, conversation_id="base_id")
    assembly = Assembly(Block(heads, block.rows, block.calls))
    frames: dict[str, pl.DataFrame] = {name: assembly.frame(name) for name in ROW_FRAMES}
    return frames | {"conversations": frames["conversations"][[*SCHEMAS["conversations"], *PRIVATE_COLUMNS]]}
