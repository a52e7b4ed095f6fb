"""Update a store so that a crash at any moment leaves its previous state."""

import logging
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import msgspec
import polars as pl
from filelock import FileLock, Timeout

from msgframe.errors import MsgframeError, StoreError
from msgframe.formats.registry import BUILT_IN, formats_for
from msgframe.jsontext import encodable
from msgframe.loading.parts import Part, Scratch, Sink
from msgframe.loading.pool import Crew
from msgframe.loading.problems import problem_frame, raise_first
from msgframe.loading.processes import MANIFEST
from msgframe.loading.shards import Options
from msgframe.loading.sources import Source, find_sources
from msgframe.loading.streams import is_url
from msgframe.loading.worker import no_garbage_collection
from msgframe.store import manifest as layout
from msgframe.store.changes import Comparison
from msgframe.store.ledger import Entry
from msgframe.store.manifest import Manifest, StoredPart, read_manifest, write_manifest
from msgframe.store.opening import check_same_encoding
from msgframe.store.revision import revise
from msgframe.tokenizer import DEFAULT_ENCODING, Encoding, check_encoding, encoding_name

_GRACE_SECONDS = 3600


@dataclass(frozen=True)
class Request:
    """What an ingest was asked to do."""

    paths: list[str]
    format: str | None = None
    messages_key: str | None = None
    encoding: Encoding | None = None
    prune: bool = False
    strict: bool = False


def update_store(store: str, request: Request, crew: Crew) -> None:
    """Read what is new in the logs into a store, making the store if need be."""
    if is_url(store):
        raise StoreError("A store is a local or mounted folder, not a URL.")
    store = os.path.abspath(os.path.expanduser(store))
    manifest = _existing(store)
    encoding = request.encoding or (manifest.encoding if manifest else DEFAULT_ENCODING)
    check_encoding(encoding)
    options = Options(formats_for(request.format), request.messages_key, encoding, for_store=True)
    scratch = Scratch()
    with no_garbage_collection():
        # Listing first refuses a mistyped path before any folder is made.
        sources = _sources(request, store, scratch)
        try:
            with _only_writer(store) as waited:
                manifest = _existing(store) or _create(store, encoding)
                check_same_encoding(store, manifest, encoding)
                try:
                    sources = _sources(request, store, scratch, sources) if waited else sources
                    _update(store, manifest, sources, request, options, crew)
                finally:
                    _tidy(store, 0 if request.prune else _GRACE_SECONDS)
        except MsgframeError:
            raise
        except (OSError, pl.exceptions.ComputeError) as error:
            raise StoreError(f"Cannot update {store}, which keeps its previous state: {error}") from error


def _existing(store: str) -> Manifest | None:
    occupied = os.path.lexists(store) and (
        not os.path.isdir(store) or not set(os.listdir(store)) <= {layout.LOCK, layout.DRAFT}
    )
    manifest = read_manifest(store)
    if manifest is None and occupied:
        raise StoreError(
            f"{store} is not a store and is not empty (it has no {MANIFEST}). Choose a new folder."
        )
    return manifest


def _create(store: str, encoding: Encoding) -> Manifest:
    manifest = Manifest(layout.FORMAT_VERSION, encoding_name(encoding))
    write_manifest(store, manifest)
    return manifest


@contextmanager
def _only_writer(store: str) -> Iterator[bool]:
    """Hold the store's lock, which the system releases if this process dies. Says whether it had to wait."""
    os.makedirs(store, exist_ok=True)
    lock = FileLock(os.path.join(store, layout.LOCK), mode=os.stat(store).st_mode & 0o666)
    try:
        held, waited = lock.acquire(blocking=False), False
    except Timeout:
        logging.getLogger("msgframe").warning("Waiting for another ingest into %s to finish.", store)
        held, waited = lock.acquire(), True
    with held:
        yield waited


def _sources(
    request: Request, store: str, scratch: Scratch, earlier: list[Source] | None = None
) -> list[Source]:
    """List the logs under absolute names. A stream in an `earlier` listing cannot be read again."""
    if earlier is not None and any(source.is_copy for source in earlier):
        return earlier
    inside = store + os.sep
    sources = [
        source
        for source in find_sources(request.paths, scratch.new_file)
        if source.location != store and not source.location.startswith(inside)
    ]
    for source in sources:
        if source.name != source.location and not (source.is_copy or is_url(source.location)):
            source.name = encodable(source.location)
    return sources


def _update(
    store: str, manifest: Manifest, sources: list[Source], request: Request, options: Options, crew: Crew
) -> None:
    ledger: dict[int, Entry] = {}
    if "sources" in manifest.files:
        with open(os.path.join(store, manifest.files["sources"]), "rb") as file:
            ledger = {entry.id: entry for entry in msgspec.json.decode(file.read(), type=list[Entry])}
    own_formats = [one.name for one in options.formats if one not in BUILT_IN]
    reading = " ".join(filter(None, [request.format, request.messages_key, *own_formats]))
    changes = Comparison(ledger, sources, request.paths, reading).find(prune=request.prune)
    if not changes.touched:
        return

    for folder in (*layout.DATA_FOLDERS, layout.STAGING):
        os.makedirs(os.path.join(store, folder), exist_ok=True)
    sink = Sink(os.path.join(store, layout.STAGING), "parquet")
    changes.pieces.sort(key=lambda piece: piece.source.name)
    results = crew.run(crew.plan(changes.pieces, options), options, sink)
    outcomes = groupby(
        (outcome for result in results for outcome in result.outcomes), attrgetter("source_id")
    )
    new_problems = [problem for source_id, own in outcomes for problem in ledger[source_id].record(list(own))]
    entries = sorted(ledger.values(), key=attrgetter("name", "id"))
    names = {entry.id: entry.name for entry in entries}
    if request.strict:
        raise_first(problem_frame(new_problems, names))

    old = [
        Part(
            part.number, {frame: os.path.join(store, name) for frame, name in part.files.items()}, part.weight
        )
        for part in manifest.parts
    ]
    threads = None
    if "threads" in manifest.files:
        threads = pl.read_parquet(os.path.join(store, manifest.files["threads"]), glob=False)
    new = [part for result in results for part in result.parts]
    parts, threads = revise(old, new, threads, changes, names, sink)

    ledger_path = os.path.join(store, layout.STAGING, f"sources-{secrets.token_hex(8)}.json")
    layout.write_durably(ledger_path, msgspec.json.encode(entries))
    problems = problem_frame((problem for entry in entries for problem in entry.problems), names)
    files = {"sources": ledger_path, "problems": sink.save("problems", problems)}
    if threads is not None:
        files["threads"] = sink.save("threads", threads)
    _commit(store, manifest, parts, files)


def _commit(store: str, manifest: Manifest, parts: list[Part], files: dict[str, pl.DataFrame | str]) -> None:
    def publish(frames: dict[str, pl.DataFrame | str]) -> dict[str, str]:
        listed = {}
        for frame, path in frames.items():
            assert isinstance(path, str)
            folder = frame if frame in layout.DATA_FOLDERS else layout.INTERNAL
            listed[frame] = f"{folder}/{os.path.basename(path)}"
            if os.path.dirname(path).endswith(layout.STAGING):
                os.replace(path, os.path.join(store, listed[frame]))
        return listed

    stored = [StoredPart(part.number, publish(part.frames), part.weight) for part in parts]
    updated = Manifest(layout.FORMAT_VERSION, manifest.encoding, stored, publish(files))
    for folder in layout.DATA_FOLDERS:
        layout.sync_folder(os.path.join(store, folder))
    write_manifest(store, updated)


def _tidy(store: str, grace_seconds: float) -> None:
    """Clear away all that the manifest does not list. Readers get some time to finish with it."""
    manifest = read_manifest(store)
    assert manifest is not None
    listed = manifest.listed()
    for folder in layout.DATA_FOLDERS:
        for name in _listing(os.path.join(store, folder)):
            if f"{folder}/{name}" not in listed:
                os.makedirs(os.path.join(store, layout.RETIRED), exist_ok=True)
                os.replace(os.path.join(store, folder, name), layout.retired_path(store, name))
                os.utime(layout.retired_path(store, name))
    shutil.rmtree(os.path.join(store, layout.STAGING), ignore_errors=True)
    for name in _listing(os.path.join(store, layout.RETIRED)):
        path = os.path.join(store, layout.RETIRED, name)
        if not grace_seconds or time.time() - os.path.getmtime(path) > grace_seconds:
            os.remove(path)


def _listing(folder: str) -> list[str]:
    return os.listdir(folder) if os.path.isdir(folder) else []
