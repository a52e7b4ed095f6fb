"""Filter, sum up, export and show one list of messages."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import polars as pl

from msgframe import display
from msgframe.analysis.listed_frames import listed_frames
from msgframe.analysis.listing import Listing
from msgframe.analysis.outline import Outline
from msgframe.analysis.search import matching
from msgframe.errors import UsageError
from msgframe.formats.messages import as_dict
from msgframe.formats.values import mapping
from msgframe.frames.schemas import FrameName
from msgframe.jsontext import encodable
from msgframe.query.counting import Counter, tokens_by_row
from msgframe.query.exporting import EXPORTERS
from msgframe.query.summaries import stats_of, tools_of, turns_of
from msgframe.tokens import batch_encoding

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

    from msgframe.display import MessageStats, ToolCallInfo, Turn
    from msgframe.logs import Logs


class MessageQuery:
    """Questions about one list of messages: dicts in any format that msgframe reads, or SDK objects.

    The list is read afresh at each call and never changed. Methods return the caller's own messages.
    `token_counter` is a TokenCounter, or any object with `count_messages`; without one, tokens are 0.

    >>> MessageQuery([{"role": "user", "content": "Hello"}]).stats().messages_by_role
    {'user': 1}
    """

    def __init__(self, messages: Sequence[Any], token_counter: Counter | None = None) -> None:
        if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Sequence):
            raise UsageError(f"MessageQuery takes a list of messages, not a {type(messages).__name__}.")
        self._messages = messages
        self._token_counter = token_counter

    def __repr__(self) -> str:
        return f"<MessageQuery: {len(self._messages):,} messages>"

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield from self.timeline()

    def _repr_html_(self) -> str:
        from msgframe.display.transcript import transcript_html

        return transcript_html(*self._frames("messages", "tool_calls", "tool_results"))

    @property
    def messages(self) -> pl.DataFrame:
        """One row a message, as `Logs.messages`."""
        return self._frames("messages")[0]

    @property
    def tool_calls(self) -> pl.DataFrame:
        """One row a call, as `Logs.tool_calls`."""
        return self._frames("tool_calls")[0]

    @property
    def tool_results(self) -> pl.DataFrame:
        """One row a result, as `Logs.tool_results`."""
        return self._frames("tool_results")[0]

    @property
    def problems(self) -> pl.DataFrame:
        """One row a thing in the messages that could not be read, such as a call with no name."""
        return self._frames("problems")[0]

    def _frames(self, *names: FrameName) -> list[pl.DataFrame]:
        listing, counter = Listing(self._messages), self._token_counter
        encoding = batch_encoding(counter)
        frames = listed_frames(listing, encoding, names)
        if counter is not None and encoding is None and "messages" in frames:
            tokens = pl.Series(tokens_by_row(listing, counter, forgiving=True), dtype=pl.Int64)
            frames["messages"] = frames["messages"].with_columns(token_count=tokens)
        return list(frames.values())

    def filter(
        self,
        *,
        role: str | None = None,
        tool_name: str | None = None,
        content: str | None = None,
        regex: bool = False,
    ) -> list[Any]:
        """Return the messages that meet every condition given.

        `tool_name` finds a tool's calls and their results. `content` ignores case; with `regex` it is a
        Python pattern, and a bad one raises `re.error`.
        """
        if role is None and tool_name is None and content is None:
            return self.all()
        listing = Listing(self._messages)
        found = matching(
            Outline(listing.rows),
            role=role,
            tool_name=tool_name and encodable(tool_name),
            content=content and encodable(content),
            regex=regex,
        )
        messages = listing.messages_of(found.select("message_index").collect(engine="in-memory").to_series())
        if role is not None and role != role.lower():
            # Normalised roles are in lower case, so any other spelling means the role as it was logged.
            return [message for message in messages if mapping(as_dict(message)).get("role") == role]
        return messages

    def slice(self, start: int = 0, end: int | None = None) -> list[Any]:
        """Return `messages[start:end]`."""
        return self.all()[start:end]

    def first(self, n: int = 1) -> list[Any]:
        """Return the first `n` messages."""
        return self.slice(0, n)

    def last(self, n: int = 1) -> list[Any]:
        """Return the last `n` messages."""
        return self.slice(-n) if n > 0 else []

    def all(self) -> list[Any]:
        """Return every message, in a new list."""
        return list(self._messages)

    def stats(self) -> MessageStats:
        """Count messages and estimated tokens by role."""
        listing, counter = Listing(self._messages), self._token_counter
        return stats_of(
            listing.rows, None if counter is None else tokens_by_row(listing, counter, forgiving=True)
        )

    def tool_summary(self) -> list[ToolCallInfo]:
        """Return each tool's calls with their arguments and results. Results without a call count too."""
        return tools_of(Outline(Listing(self._messages).rows))

    def timeline(self) -> list[Turn]:
        """Return the turns: each a prompt, the calls it led to and the reply."""
        return turns_of(Outline(Listing(self._messages).rows))

    @overload
    def export(
        self, format: Literal["dict"], messages: Sequence[Any] | None = None
    ) -> list[dict[str, Any]]: ...

    @overload
    def export(
        self,
        format: Literal["json", "jsonl", "markdown", "csv"] = "json",
        messages: Sequence[Any] | None = None,
        **kwargs: Any,
    ) -> str: ...

    @overload
    def export(
        self, format: str, messages: Sequence[Any] | None = None, **kwargs: Any
    ) -> str | list[dict[str, Any]]: ...

    def export(
        self, format: str = "json", messages: Sequence[Any] | None = None, **kwargs: Any
    ) -> str | list[dict[str, Any]]:
        """Return all messages, or the ones given, as json, markdown, csv, dict or jsonl.

        JSON takes `include_metadata` and `indent`. CSV and Markdown take `max_content_length`.
        """
        if format not in EXPORTERS:
            raise UsageError(f"Invalid export format: {format!r}. Valid formats: {', '.join(EXPORTERS)}")
        listing = Listing(self._messages if messages is None else messages)
        return EXPORTERS[format](listing, self._token_counter, **kwargs)

    def write(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        max_content_length: int | None = None,
    ) -> Path:
        """Write the conversation to a file, as `Logs.write` does."""
        return self._as_logs().write(path, format=format, max_content_length=max_content_length)

    def _as_logs(self) -> Logs:
        from msgframe.reading import from_messages

        encoding = batch_encoding(self._token_counter)
        return from_messages([self.all()], encoding=encoding, tokens=encoding is not None)

    def print_stats(
        self,
        *,
        preset: str = "detailed",
        format: str = "rich",
        console: Console | None = None,
        **options: Any,
    ) -> str:
        """Show `stats()` and return the text. The options are those of `msgframe.print_stats`."""
        return display.print_stats(self.stats(), preset=preset, format=format, console=console, **options)

    def print_timeline(
        self,
        *,
        preset: str = "detailed",
        format: str = "rich",
        console: Console | None = None,
        **options: Any,
    ) -> str:
        """Show `timeline()` and return the text. The options are those of `msgframe.print_stats`."""
        return display.print_timeline(
            self.timeline(), preset=preset, format=format, console=console, **options
        )

    def print_tools(
        self,
        *,
        preset: str = "detailed",
        format: str = "rich",
        console: Console | None = None,
        **options: Any,
    ) -> str:
        """Show `tool_summary()` and return the text. The options are those of `msgframe.print_stats`."""
        return display.print_tools(
            self.tool_summary(), preset=preset, format=format, console=console, **options
        )
