"""The formats of `MessageQuery.export`. Each function's keywords are its options."""

from collections.abc import Callable
from typing import Any

import polars as pl

from msgframe.analysis.listing import Listing
from msgframe.analysis.outline import Outline
from msgframe.export.dicts import annotated, json_text, numbered
from msgframe.export.tables import csv_text
from msgframe.export.transcripts import content_up_to, csv_rows, markdown_of_list
from msgframe.query.counting import Counter, tokens_by_message, tokens_by_row


def export_json(
    listing: Listing, counter: Counter | None, *, include_metadata: bool = False, indent: int | None = 2
) -> str:
    return json_text(_described(listing, counter) if include_metadata else listing.messages, indent)


def export_jsonl(listing: Listing, counter: Counter | None, *, include_metadata: bool = False) -> str:
    messages = _described(listing, counter) if include_metadata else listing.messages
    return "".join(f"{json_text(message, None)}\n" for message in messages)


def export_markdown(
    listing: Listing, counter: Counter | None, *, max_content_length: int | None = None
) -> str:
    return markdown_of_list(Outline(listing.rows), content_up_to(max_content_length))


def export_csv(listing: Listing, counter: Counter | None, *, max_content_length: int | None = None) -> str:
    rows = csv_rows(Outline(listing.rows), content_up_to(max_content_length))
    table = rows.select("role", "content", "tool_name", "tool_call_id").collect(engine="in-memory")
    tokens = _words(listing) if counter is None else tokens_by_row(listing, counter)
    table.insert_column(0, pl.Series("index", listing.origins, pl.Int64))
    return csv_text(table.hstack([pl.Series("token_count", tokens, pl.Int64)]))


def export_dict(listing: Listing, counter: Counter | None) -> list[dict[str, Any]]:
    if counter is None:
        return annotated(listing.messages, [0] * len(listing.messages))
    return annotated(listing.messages, tokens_by_message(listing, counter, forgiving=True))


def _described(listing: Listing, counter: Counter | None) -> list[dict[str, Any]]:
    tokens = listing.by_message(_words(listing)) if counter is None else tokens_by_message(listing, counter)
    return numbered(listing.messages, tokens)


def _words(listing: Listing) -> list[int]:
    """What stands in for tokens in text exports when there is no counter."""
    return [len((row.content or "").split()) for row in listing.rows]


EXPORTERS: dict[str, Callable[..., str | list[dict[str, Any]]]] = {
    "json": export_json,
    "markdown": export_markdown,
    "csv": export_csv,
    "dict": export_dict,
    "jsonl": export_jsonl,
}
