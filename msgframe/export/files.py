"""Where exports go: a file that appears whole or not at all, and is never one of the inputs."""

import io
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from msgframe.display.text import inert
from msgframe.errors import MsgframeError, UsageError
from msgframe.loading.dataset import Dataset
from msgframe.store.ledger import read_ledger
from msgframe.store.manifest import read_manifest

STDOUT = Path("-")
_DESCRIPTORS = ("/dev/stderr", "/dev/fd/", "/proc/self/fd/")


@contextmanager
def whole_file(path: Path, *read: Dataset) -> Iterator[IO[bytes]]:
    """Open a binary file that takes its place once it is complete. `-` is standard output.

    Raises UsageError if the path is one of the logs that were `read`, or lies in their store.
    """
    if path in (STDOUT, Path("/dev/stdout")):
        sys.stdout.flush()
        with _harmless(sys.stdout.buffer) as file:
            yield file
        return
    path = path.expanduser()
    for dataset in read:
        _refuse_input(path, dataset)
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Name a file in it.")
    if str(path).startswith(_DESCRIPTORS) or (path.exists() and not path.is_file()):
        with open(path, "ab") as stream, _harmless(stream) as file:
            yield file
    else:
        with _replacing(path) as file:
            yield file


@contextmanager
def _harmless(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Pipes get the exact bytes; a terminal gets nothing that it would act on."""
    if stream.isatty():
        held = io.BytesIO()
        yield held
        try:
            stream.write(inert(held.getvalue().decode()).encode())
        except UnicodeDecodeError:
            raise UsageError("A terminal cannot show this binary format. Write it to a file.") from None
    else:
        yield stream
    stream.flush()


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise MsgframeError(f"Cannot write {path}: there is no folder {target.parent}. Make it first.")
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    if not os.access(target.parent, os.W_OK) or not (mode is None or os.access(target, os.W_OK)):
        raise MsgframeError(f"Cannot write {path}: permission denied. Choose another file.")
    draft = target.with_name(f".msgframe-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                draft.chmod(mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _refuse_input(path: Path, dataset: Dataset) -> None:
    if dataset.store and Path(os.path.realpath(path)).is_relative_to(os.path.realpath(dataset.store)):
        raise UsageError(f"{path} is inside the store that was read. Write somewhere else.")
    if path.is_file() and any(os.path.exists(log) and path.samefile(log) for log in _input_files(dataset)):
        raise UsageError(f"{path} is one of the logs that were read. Write to another file.")


def _input_files(dataset: Dataset) -> Iterator[str]:
    yield from (source.location for source in dataset.sources.values())
    if dataset.store and (manifest := read_manifest(dataset.store)):
        yield from (entry.name for entry in read_ledger(dataset.store, manifest).values())
