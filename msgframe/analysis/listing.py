"""One list of messages as rows, and which message each row came from. It needs no Polars."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgframe.formats.reader import Reader
from msgframe.formats.registry import formats_for
from msgframe.rows import PlainRow, Row
from msgframe.tokenizer import call_tokens, message_tokens


class Listing:
    """A message may give several rows, as one that carries results does. Several may give one, as the
    items of a Responses reply do."""

    def __init__(self, messages: Iterable[Any]) -> None:
        self.messages = list(messages)
        self.origins: list[int] = []
        """For each row, the place of the message that opened it."""
        self.rows, self.format = Reader(formats_for()).dialects.rows(self.messages, self.origins)

    def messages_of(self, rows: Iterable[int]) -> list[Any]:
        """Return the messages that went into these rows, each once and in order."""
        opened = set(self.origins)
        wanted = {self.origins[row] for row in rows}
        found, is_wanted = [], False
        for place, message in enumerate(self.messages):
            if place in opened:
                is_wanted = place in wanted
            if is_wanted:
                found.append(message)
        return found

    def by_message(self, of_rows: Sequence[int]) -> list[int]:
        """Turn a count for each row into one for each message."""
        counts = [0] * len(self.messages)
        for origin, count in zip(self.origins, of_rows, strict=True):
            counts[origin] += count
        return counts

    def by_row(self, of_messages: Sequence[int]) -> list[int]:
        """Turn a count for each message into one for each row. A message's first row takes all of it."""
        counts = [0] * len(self.rows)
        first_rows = {origin: row for row, origin in reversed(list(enumerate(self.origins)))}
        row = 0
        for place, count in enumerate(of_messages if counts else ()):
            row = first_rows.get(place, row)
            counts[row] += count
        return counts

    def estimates(self, count: Callable[[Sequence[str | None]], list[int]]) -> list[int]:
        """Return each row's `token_count`, as the frames have it, given a way to count texts."""
        rows: Sequence[Row | PlainRow] = self.rows
        roles = [
            row.logged_role if type(row) is Row and row.logged_role is not None else row.role for row in rows
        ]
        calls = [call.function for row in rows if row.tool_calls for call in row.tool_calls]
        texts = [*roles, *(row.content for row in rows)]
        texts += [text for call in calls for text in (call.name, call.arguments)]
        counts, size = count(texts), len(rows)
        totals = [
            message_tokens(role, text) for role, text in zip(counts[:size], counts[size:], strict=False)
        ]
        asked = iter(counts[2 * size :])
        for place, row in enumerate(rows):
            for _ in row.tool_calls or ():
                totals[place] += call_tokens(next(asked), next(asked))
        return totals
