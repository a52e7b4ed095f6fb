"""The ways to get a Logs."""

import logging
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import polars as pl

from msgframe.display.progress import progress_bar
from msgframe.errors import UsageError
from msgframe.formats.registry import formats_for
from msgframe.loading.dataset import Dataset
from msgframe.loading.load import load_files, load_objects, load_table
from msgframe.loading.options import Options
from msgframe.loading.pool import Crew
from msgframe.loading.problems import describe, raise_first, serious
from msgframe.loading.shards import SHARD_BYTES
from msgframe.loading.tables import is_table
from msgframe.logs import Logs
from msgframe.store import open_store, store_among
from msgframe.tokenizer import DEFAULT_ENCODING, Encoding, check_encoding

PathLike = str | os.PathLike[str]


def read(
    source: PathLike | Iterable[PathLike] | Any,
    *more: PathLike,
    format: str | None = None,
    messages_key: str | None = None,
    encoding: Encoding | None = None,
    tokens: bool = True,
    is_error: pl.Expr | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    shard_bytes: int = SHARD_BYTES,
    strict: bool = False,
) -> Logs:
    """Read files, folders, globs, URLs, standard input ("-"), a table or a store.

    >>> read("examples/logs/before.jsonl").tool_report().height
    6

    Args:
        format: Read everything as this format, instead of recognising each record's.
        messages_key: The field that holds the messages, such as "traj" or "run.history".
        encoding: The tokenizer for estimates: a name or a tiktoken Encoding. The default is o200k_base.
        tokens: False skips the estimates, which are then null.
        is_error: An expression over `tool_results` that replaces the verdict on failures.
        workers: Processes to use, this one included. The default is one a core, for large inputs.
        executor: Run shards here instead. Its workers must see the logs and the temporary folder.
        shard_bytes: How much log each task reads. Results do not depend on it.
        strict: Raise RecordError for the first unreadable record, instead of listing it in `problems`.
    """
    options = options_for(format, messages_key, encoding, tokens=tokens)
    if is_table(source):
        dataset = load_table(source, options)
    else:
        dataset = load(as_paths(source, *more), options, Crew(workers, executor, shard_bytes), encoding)
    return _checked(dataset, is_error, strict=strict)


def from_messages(
    conversations: Iterable[Any] | Mapping[Any, Any],
    *,
    format: str | None = None,
    encoding: Encoding | None = None,
    tokens: bool = True,
    is_error: pl.Expr | None = None,
    strict: bool = False,
) -> Logs:
    """Make a Logs from message lists in memory, or from a dict of id to list.

    >>> len(from_messages({"greeting": [{"role": "user", "content": "Hello"}]}))
    1
    """
    options = options_for(format, None, encoding, tokens=tokens)
    if is_table(conversations):
        return _checked(load_table(conversations, options), is_error, strict=strict)
    if isinstance(conversations, str | bytes | os.PathLike):
        raise UsageError("from_messages takes message lists. To read a file, use msgframe.read.")
    named: list[tuple[str | None, Any]]
    if isinstance(conversations, Mapping):
        named = [(str(name), messages) for name, messages in conversations.items()]
    else:
        items = list(conversations)
        is_one = bool(items) and (hasattr(items[0], "role") or options.reader().is_conversation(items))
        named = [(None, messages) for messages in ([items] if is_one else items)]
    return _checked(load_objects(named, options), is_error, strict=strict)


def ingest(
    sources: PathLike | Iterable[PathLike],
    store: PathLike,
    *,
    format: str | None = None,
    messages_key: str | None = None,
    encoding: Encoding | None = None,
    prune: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
    shard_bytes: int = SHARD_BYTES,
    strict: bool = False,
) -> Logs:
    """Bring a store up to date with the logs, reading only what is new, and return all that it holds.

    `prune` drops the conversations whose files no longer exist. With `strict`, an unreadable record leaves
    the store as it was. The other options are those of `read`.
    """
    from msgframe.store.update import Request, update_store

    request = Request(as_paths(sources), format, messages_key, encoding, prune=prune, strict=strict)
    with progress_bar() as progress:
        update_store(os.fspath(store), request, Crew(workers, executor, shard_bytes, progress))
    return _checked(open_store(os.fspath(store)), None, strict=False)


def load(paths: list[str], options: Options, crew: Crew, named_encoding: Encoding | None) -> Dataset:
    """Open a store, or read files. A store must have been counted with any encoding that the user named."""
    if store := store_among(paths):
        return open_store(store, named_encoding)
    with progress_bar() as progress:
        return load_files(paths, options, replace(crew, progress=progress))


def options_for(
    format: str | None, messages_key: str | None, encoding: Encoding | None, *, tokens: bool
) -> Options:
    """Check the reading options that users give."""
    check_encoding(encoding or DEFAULT_ENCODING)
    return Options(formats_for(format), messages_key, (encoding or DEFAULT_ENCODING) if tokens else None)


def as_paths(source: Any, *more: PathLike) -> list[str]:
    """Return one path, or several, as a list of strings."""
    try:
        several = [source] if isinstance(source, str | os.PathLike) else list(source)
        return [os.fspath(path) for path in (*several, *more)]
    except TypeError:
        raise UsageError(
            "Give paths, URLs or a table. For lists of messages, use msgframe.from_messages."
        ) from None


def _checked(dataset: Dataset, is_error: pl.Expr | None, *, strict: bool) -> Logs:
    if strict:
        raise_first(dataset.problems)
    elif not (unread := serious(dataset.problems)).is_empty():
        logging.getLogger("msgframe.problems").warning(
            "Not everything was read; logs.problems lists %d. The first is %r",
            len(unread),
            describe(*unread.row(0)),
        )
    logs = Logs(dataset)
    return logs if is_error is None else logs.with_errors(is_error)
