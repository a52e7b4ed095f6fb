"""What a store knows about each file it has read."""

import os

import msgspec
from msgspec import Struct

from msgframe.loading.fingerprints import Segment
from msgframe.loading.intake import Outcome
from msgframe.loading.load import file_problems
from msgframe.loading.problems import Problem
from msgframe.store.manifest import Manifest


class Entry(Struct, gc=False, omit_defaults=True):
    """One file. Its `id` stays when the file is renamed, compressed or rewritten."""

    id: int
    name: str
    size: int = 0
    modified_ns: int = 0
    reading: str = ""
    """The options it was read with."""
    segments: list[Segment] | None = None
    """Of all that was read; None if reading failed, so that it is tried again."""
    lines: int = 0
    appendable: bool = False
    recognised: bool = False
    displaced: bool = False
    """True once another file has taken its name."""
    problems: list[Problem] = []

    @property
    def end(self) -> int:
        """The offset up to which it was read."""
        return sum(length for length, _ in self.segments or ())

    def forget(self) -> None:
        """Prepare to read the file from its start."""
        self.segments, self.lines, self.recognised, self.problems = [], 0, False, []

    def record(self, outcomes: list[Outcome]) -> list[Problem]:
        """Take in what came of reading the file's new pieces, and return the new problems."""
        new = file_problems(outcomes, self.name, self.lines, known=self.recognised)
        self.problems = [problem for problem in self.problems if problem.kind != "half_written"] + new
        self.lines += sum(outcome.lines for outcome in outcomes)
        self.recognised = self.recognised or any(outcome.recognised for outcome in outcomes)
        self.appendable = self.recognised and all(outcome.appendable for outcome in outcomes)
        if self.segments is None or any(outcome.segments is None for outcome in outcomes):
            self.segments = None
        else:
            self.segments += [segment for outcome in outcomes for segment in outcome.segments or ()]
        return new


def read_ledger(store: str, manifest: Manifest) -> dict[int, Entry]:
    """Return a store's entries by id."""
    if "sources" not in manifest.files:
        return {}
    with open(os.path.join(store, manifest.files["sources"]), "rb") as file:
        return {entry.id: entry for entry in msgspec.json.decode(file.read(), type=list[Entry])}
