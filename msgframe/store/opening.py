"""Open a store as it is now. Later updates do not change what was opened."""

import os

import polars as pl

from msgframe.errors import StoreError, UsageError
from msgframe.formats.registry import formats_for
from msgframe.frames.schemas import SCHEMAS
from msgframe.loading.dataset import Dataset
from msgframe.loading.options import Options
from msgframe.loading.parts import Part
from msgframe.loading.processes import MANIFEST
from msgframe.store.manifest import Manifest, read_manifest, retired_path
from msgframe.tokenizer import Encoding, encoding_name


def store_among(paths: list[str]) -> str | None:
    """Return the store that these paths name, if they name one."""
    stores = [path for path in map(os.path.expanduser, paths) if os.path.exists(os.path.join(path, MANIFEST))]
    if stores and len(paths) > 1:
        raise UsageError(f"{stores[0]} is a store, which is read alone. Ingest the other logs into it first.")
    return stores[0] if stores else None


def check_same_encoding(store: str, manifest: Manifest, encoding: Encoding | None) -> None:
    """Refuse to mix estimates from two tokenizers."""
    if encoding is not None and encoding_name(encoding) != manifest.encoding:
        raise UsageError(
            f"The tokens in {store} were counted with {manifest.encoding}. "
            f"Ingest into a new store to use {encoding_name(encoding)}."
        )


def open_store(store: str, encoding: Encoding | None = None) -> Dataset:
    """Open a store lazily."""
    store = os.path.abspath(os.path.expanduser(store))
    manifest = read_manifest(store)
    if manifest is None:
        raise StoreError(f"{store} is not a store.")
    check_same_encoding(store, manifest, encoding)

    def locate(name: str) -> str:
        for path in (os.path.join(store, name), retired_path(store, name)):
            if os.path.exists(path):
                return path
        raise StoreError(
            f"{store} no longer holds {name}. If it was updated since it was opened, read it again."
        )

    def parts() -> list[Part]:
        return [
            Part(part.number, {frame: locate(name) for frame, name in part.files.items()}, part.weight)
            for part in manifest.parts
        ]

    problems = pl.DataFrame(schema=SCHEMAS["problems"])
    if "problems" in manifest.files:
        try:
            problems = pl.read_parquet(locate(manifest.files["problems"]), glob=False)
        except FileNotFoundError:
            return open_store(store, encoding)
    return Dataset(
        parts, problems, Options(formats_for(), encoding=encoding or manifest.encoding), store=store
    )
