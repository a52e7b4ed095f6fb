"""The list of files that make up a store. Replacing it is what commits an update."""

import os

import msgspec
from msgspec import Struct

from msgframe.errors import StoreError
from msgframe.frames.schemas import FRAME_NAMES
from msgframe.loading.processes import MANIFEST

FORMAT_VERSION = 1

INTERNAL = "_internal"
STAGING = "_staging"
RETIRED = "_retired"
LOCK = ".lock"
DRAFT = f"{MANIFEST}.draft"
DATA_FOLDERS = (*FRAME_NAMES, INTERNAL)


class StoredPart(Struct):
    """A part's files, by frame, relative to the store."""

    number: int
    files: dict[str, str]
    weight: int = 0


class Manifest(Struct):
    """A store's state. Files never change once listed."""

    format_version: int
    encoding: str
    parts: list[StoredPart] = []
    files: dict[str, str] = {}
    """The `problems` frame, the ledger of `sources`, and the signatures of merged `threads`."""

    def listed(self) -> set[str]:
        """Return every file that belongs to this state."""
        return {*self.files.values(), *(file for part in self.parts for file in part.files.values())}


class _Versioned(Struct):
    format_version: int


def read_manifest(store: str) -> Manifest | None:
    """Return a folder's manifest, or None if it has none."""
    try:
        with open(os.path.join(store, MANIFEST), "rb") as file:
            data = file.read()
        version = msgspec.json.decode(data, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{store} has store format version {version}, newer than the {FORMAT_VERSION} that this "
                "msgframe reads. Upgrade msgframe."
            )
        manifest = msgspec.json.decode(data, type=Manifest)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except msgspec.DecodeError as error:
        raise StoreError(f"The manifest of {store} is damaged ({error}). Ingest into a new folder.") from None
    for name in manifest.listed():
        folder, _, file_name = name.partition("/")
        if folder not in DATA_FOLDERS or file_name != os.path.basename(file_name):
            raise StoreError(f"The manifest of {store} lists a file outside it: {name!r}.")
    return manifest


def write_manifest(store: str, manifest: Manifest) -> None:
    """Replace the manifest, whole or not at all."""
    write_durably(os.path.join(store, DRAFT), msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    os.replace(os.path.join(store, DRAFT), os.path.join(store, MANIFEST))
    sync_folder(store)


def write_durably(path: str, data: bytes) -> None:
    """Write a file through to the disk."""
    with open(path, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(path: str) -> None:
    """Make a folder's renames survive a power cut. Windows has no call for it."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def retired_path(store: str, name: str) -> str:
    """Return where a replaced file waits for the readers that still use it."""
    return os.path.join(store, RETIRED, f"{os.path.basename(name)}.old")
