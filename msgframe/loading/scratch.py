"""Where a read keeps its temporary files."""

import os
import secrets
import shutil
import tempfile
import weakref
from dataclasses import dataclass, field


@dataclass
class Scratch:
    """A private temporary folder, made when first needed and removed with the last reference to it."""

    _path: str | None = field(default=None, init=False)

    @property
    def path(self) -> str:
        if self._path is None:
            self._path = tempfile.mkdtemp(prefix="msgframe-")
            weakref.finalize(self, _remove, self._path, os.getpid())
        return self._path

    @property
    def in_use(self) -> bool:
        return self._path is not None

    def new_file(self) -> str:
        """Return an unused path in the folder."""
        return os.path.join(self.path, secrets.token_hex(8))


def _remove(path: str, owner: int) -> None:
    # A forked child inherits this finaliser, but not the folder.
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)
