"""The records that conversations were read from, as JSON or JSON Lines."""

from collections.abc import Iterator
from typing import IO

import polars as pl

from msgframe.formats.values import CONVERSATION_ID_KEYS, mapping
from msgframe.frames.assemble import KEY
from msgframe.jsontext import dump, parse
from msgframe.loading.dataset import Dataset

# Merged from several records, and named by a hash because they name no conversation.
_MAY_BE_A_FILE = pl.col("members").is_not_null() & pl.col("base_id").str.contains("^[0-9a-f]{12}$")


def write_jsonl(dataset: Dataset, file: IO[bytes]) -> None:
    """Write one record a line."""
    for record in _one_line_each(dataset):
        file.write(record + b"\n")


def write_json(dataset: Dataset, file: IO[bytes]) -> None:
    """Write an array of records."""
    file.write(b"[")
    for place, record in enumerate(_one_line_each(dataset)):
        file.write((b",\n" if place else b"\n") + record)
    file.write(b"\n]\n")


def _one_line_each(dataset: Dataset) -> Iterator[bytes]:
    # JSON allows a line break only between values, so taking it out changes none.
    return (record.strip().replace(b"\n", b"").replace(b"\r", b"") for record in _records(dataset))


def _records(dataset: Dataset) -> Iterator[bytes]:
    heads = dataset.scan("conversations").select(KEY, "conversation_id", alone=_MAY_BE_A_FILE).collect()
    runs = heads.with_columns(run=pl.when("alone").then(KEY).rle_id())
    for run in runs.partition_by("run"):
        records = (dataset if len(run) == len(heads) else dataset.only(run[KEY])).records()
        yield from (
            _kept_together(list(records), run["conversation_id"][0], dataset) if run["alone"][0] else records
        )


def _kept_together(records: list[bytes], conversation_id: str, dataset: Dataset) -> list[bytes]:
    """Bare messages are a conversation only by sharing a file. Beside others, they need an envelope."""
    dialects = dataset.options.reader().dialects
    for record in map(parse, records):
        if not dialects.is_message(record) or not mapping(record).keys().isdisjoint(CONVERSATION_ID_KEYS):
            return records
    messages = b",".join(record.strip() for record in records)
    return [b'{"conversation_id":%s,"messages":[%s]}' % (dump(conversation_id), messages)]
