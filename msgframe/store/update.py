"""Read what is new in the logs into a store."""

import os
import secrets
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import msgspec
import polars as pl

from msgframe.errors import MsgframeError, StoreError
from msgframe.formats.registry import BUILT_IN, formats_for
from msgframe.jsontext import encodable
from msgframe.loading.options import Options
from msgframe.loading.parts import Part, Sink
from msgframe.loading.pool import Crew
from msgframe.loading.problems import problem_frame, raise_first
from msgframe.loading.scratch import Scratch
from msgframe.loading.sources import Source, find_sources
from msgframe.loading.streams import is_url
from msgframe.loading.worker import no_garbage_collection
from msgframe.store import manifest as layout
from msgframe.store.changes import Comparison
from msgframe.store.ledger import read_ledger
from msgframe.store.manifest import Manifest
from msgframe.store.opening import check_same_encoding
from msgframe.store.revision import revise
from msgframe.store.writing import commit, create, existing_manifest, only_writer, tidy
from msgframe.tokenizer import DEFAULT_ENCODING, Encoding, check_encoding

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
    """Bring a store up to date, making it if need be."""
    if is_url(store):
        raise StoreError("A store is a local or mounted folder, not a URL.")
    store = os.path.abspath(os.path.expanduser(store))
    manifest = existing_manifest(store)
    encoding = request.encoding or (manifest.encoding if manifest else DEFAULT_ENCODING)
    check_encoding(encoding)
    options = Options(formats_for(request.format), request.messages_key, encoding, for_store=True)
    scratch = Scratch()
    with no_garbage_collection():
        # Listing first refuses a mistyped path before any folder is made.
        sources = _sources(request, store, scratch)
        try:
            with only_writer(store) as waited:
                manifest = existing_manifest(store) or create(store, encoding)
                check_same_encoding(store, manifest, encoding)
                try:
                    sources = _sources(request, store, scratch, sources) if waited else sources
                    _update(store, manifest, sources, request, options, crew)
                finally:
                    tidy(store, 0 if request.prune else _GRACE_SECONDS)
        except MsgframeError:
            raise
        except (OSError, pl.exceptions.ComputeError) as error:
            raise StoreError(f"Cannot update {store}, which keeps its previous state: {error}") from error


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
    ledger = read_ledger(store, manifest)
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
    commit(store, manifest, parts, files)
