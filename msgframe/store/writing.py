"""Change a store's folder so that a crash at any moment leaves its previous state."""

import logging
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from filelock import FileLock, Timeout

from msgframe.errors import StoreError
from msgframe.loading.parts import Part
from msgframe.loading.processes import MANIFEST
from msgframe.store import manifest as layout
from msgframe.store.manifest import Manifest, StoredPart, read_manifest, write_manifest
from msgframe.tokenizer import Encoding, encoding_name


def existing_manifest(store: str) -> Manifest | None:
    """Return a store's manifest, or None if the folder is free for a new one."""
    occupied = os.path.lexists(store) and (
        not os.path.isdir(store) or not set(os.listdir(store)) <= {layout.LOCK, layout.DRAFT}
    )
    manifest = read_manifest(store)
    if manifest is None and occupied:
        raise StoreError(
            f"{store} is not a store and is not empty (it has no {MANIFEST}). Choose a new folder."
        )
    return manifest


def create(store: str, encoding: Encoding) -> Manifest:
    """Make a store that holds nothing."""
    manifest = Manifest(layout.FORMAT_VERSION, encoding_name(encoding))
    write_manifest(store, manifest)
    return manifest


@contextmanager
def only_writer(store: str) -> Iterator[bool]:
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


def commit(store: str, manifest: Manifest, parts: list[Part], files: dict[str, pl.DataFrame | str]) -> None:
    """Move staged files into place, and then list them."""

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


def tidy(store: str, grace_seconds: float) -> None:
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
