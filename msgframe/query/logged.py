"""The MessageQuery of a conversation that was read from logs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from msgframe.analysis.listing import Listing
from msgframe.errors import SourceError
from msgframe.export.message_table import chat_messages
from msgframe.formats.normalising import own_messages
from msgframe.formats.reader import MALFORMED
from msgframe.frames.schemas import SCHEMAS, FrameName
from msgframe.jsontext import encodable, parse
from msgframe.loading.dataset import Dataset
from msgframe.logs import Logs
from msgframe.query.message_query import MessageQuery
from msgframe.tokens import TokenCounter

_ESTIMATES = ("token_count", "argument_tokens", "result_tokens")


class LoggedQuery(MessageQuery):
    """Its frames are the log's, which know the envelope and any verdicts of the user's own."""

    def __init__(self, messages: Sequence[Any], dataset: Dataset) -> None:
        super().__init__(messages, TokenCounter(encoding=dataset.options.encoding))
        self._dataset = dataset

    def _frames(self, *names: FrameName) -> list[pl.DataFrame]:
        logged = [getattr(self._as_logs(), name) for name in names]
        if self._dataset.options.encoding is not None:
            return logged
        return [
            frame.with_columns(counted[column] for column in _ESTIMATES if column in SCHEMAS[name])
            for name, frame, counted in zip(names, logged, super()._frames(*names), strict=True)
        ]

    def _as_logs(self) -> Logs:
        return Logs(self._dataset)


def query_of(dataset: Dataset) -> MessageQuery:
    """Return a dataset's one conversation: its messages as logged if they can be had, else rebuilt."""
    said = dataset.scan("messages").select("role", "content").collect().rows()
    for messages in _logged_lists(dataset):
        rows = Listing(messages).rows
        if said == [(row.role, row.content and encodable(row.content)) for row in rows]:
            return LoggedQuery(messages, dataset)
    return LoggedQuery(chat_messages(dataset), dataset)


def _logged_lists(dataset: Dataset) -> Iterator[Sequence[Any]]:
    """Yield the message lists in the conversation's record, unless it was merged from several."""
    if dataset.scan("conversations").select(pl.col("members").is_not_null().any()).collect().item():
        return
    with suppress(SourceError):
        for record in map(parse, dataset.records()):
            with suppress(*MALFORMED):
                for conversation in dataset.options.reader().find(record):
                    messages = own_messages(conversation)
                    if all(isinstance(message, dict) for message in messages):
                        yield messages
