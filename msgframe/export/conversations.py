"""Write a dataset's conversations in any export format, a part at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

import polars as pl

from msgframe.analysis.frames import Frames
from msgframe.errors import UsageError
from msgframe.export.files import whole_file
from msgframe.export.kinds import CONVERSATION_FORMATS, format_for
from msgframe.export.message_table import PLACE, write_parquet
from msgframe.export.records import write_json, write_jsonl
from msgframe.export.tables import csv_text
from msgframe.export.transcripts import content_up_to, csv_rows, markdown_of_logs
from msgframe.frames.assemble import KEY
from msgframe.loading.dataset import Dataset
from msgframe.loading.parts import SLOT_BITS

_CSV_COLUMNS = [
    *("conversation_id", "message_index", "role", "content", "tool_name", "tool_call_id", "token_count"),
    *("tool_calls", "is_error"),
]


def write_conversations(
    dataset: Dataset, path: Path, *, format: str | None = None, max_content_length: int | None = None
) -> Path:
    """Write the conversations whole or not at all, and return the path."""
    format = format_for(path, format, CONVERSATION_FORMATS)
    content = content_up_to(max_content_length)
    if max_content_length is not None and format not in ("csv", "markdown"):
        raise UsageError(f"{format} keeps every text whole. max_content_length is for csv and markdown.")
    with whole_file(path, dataset) as file:
        match format:
            case "json":
                write_json(dataset, file)
            case "jsonl":
                write_jsonl(dataset, file)
            case "parquet":
                write_parquet(_chunks(dataset), file)
            case "csv":
                _write_csv(dataset, content, file)
            case "markdown":
                for chunk in _chunks(dataset):
                    file.writelines(text.encode() for text in markdown_of_logs(chunk, content))
    return path.expanduser()


def _chunks(dataset: Dataset) -> Iterator[Frames]:
    """Yield at least one view, each of one part, since a part is known to fit in memory."""
    keys = dataset.scan("conversations").select(KEY, part=(pl.col(KEY) // 2**SLOT_BITS).rle_id()).collect()
    for some in keys.partition_by("part") or [keys]:
        yield dataset.only(some[KEY])


def _write_csv(dataset: Dataset, content: pl.Expr, file: IO[bytes]) -> None:
    for place, chunk in enumerate(_chunks(dataset)):
        verdicts = chunk.scan("tool_results").select(*PLACE, "is_error")
        rows = csv_rows(chunk, content).join(verdicts, on=PLACE, how="left", maintain_order="left")
        file.write(csv_text(rows.select(_CSV_COLUMNS).collect(), header=place == 0).encode())
