"""How a subcommand is told which logs to read, and how it says what it could not."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from msgframe.errors import MsgframeError, UsageError

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import polars as pl

    from msgframe.logs import Logs

INCOMPLETE = 3
_NAMED_PROBLEMS = 20

Paths = Annotated[
    list[str], Argument(metavar="PATH...", help="Files, folders, globs, URLs, - for stdin, or a store.")
]


@dataclass
class Reading:
    """How to read logs."""

    log_format: Annotated[str | None, Option(metavar="NAME", help="Read everything as this log format.")] = (
        None
    )
    messages_key: Annotated[str | None, Option(metavar="KEY", help="The field that holds the messages.")] = (
        None
    )
    encoding: Annotated[str | None, Option(metavar="NAME", help="The tokenizer.  [default: o200k_base]")] = (
        None
    )
    workers: Annotated[int | None, Option(metavar="N", min=1, help="Processes.  [default: one a core]")] = (
        None
    )
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Read on this Dask cluster.")] = None
    strict: Annotated[bool, Option("--strict", help="Fail if any record cannot be read.")] = False
    _problems: "list[pl.DataFrame]" = field(default_factory=list, init=False)

    @contextmanager
    def executor(self) -> Iterator["Executor | None"]:
        """Connect to the cluster, if one was named."""
        if self.scheduler is None:
            yield None
            return
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("--scheduler needs Dask. Install msgframe[dask].") from None
        with Client(self.scheduler) as client:
            yield client.get_executor(pure=False)

    def note(self, problems: "pl.DataFrame") -> None:
        """Remember problems, to be named when the command ends."""
        self._problems.append(problems)

    def finish(self) -> None:
        """Name what was not read, and end with status 3 if the numbers lack it."""
        if self._name_problems():
            raise typer.Exit(INCOMPLETE)

    def _name_problems(self) -> bool:
        if all(frame.is_empty() for frame in self._problems):
            return False
        import polars as pl

        from msgframe.display.text import printable_line
        from msgframe.loading.problems import HARMLESS, describe, serious

        problems = pl.concat(self._problems).sort(pl.col("kind").is_in(HARMLESS), maintain_order=True)
        sys.stdout.flush()
        for problem in problems.head(_NAMED_PROBLEMS).iter_rows():
            print(f"msgframe: {printable_line(describe(*problem))}", file=sys.stderr)
        if len(problems) > _NAMED_PROBLEMS:
            print(
                f"msgframe: and {len(problems) - _NAMED_PROBLEMS:,} more; see `msgframe problems`",
                file=sys.stderr,
            )
        return not serious(problems).is_empty()


@dataclass
class Input(Reading):
    """How to read logs, and which of their conversations to keep."""

    no_tokens: Annotated[bool, Option("--no-tokens", help="Skip token estimates, which is faster.")] = False

    def read(
        self,
        paths: list[str],
        needs: Literal["calls", "counts", "full"] = "full",
        *,
        may_be_empty: bool = False,
    ) -> "Logs":
        """Read no more than is needed: `calls` for the plain tool report, `counts` if no text is used."""
        from msgframe.frames.batch import Detail
        from msgframe.loading.pool import Crew
        from msgframe.loading.problems import raise_first
        from msgframe.logs import Logs
        from msgframe.reading import load, options_for

        options = options_for(self.log_format, self.messages_key, self.encoding, tokens=not self.no_tokens)
        with self.executor() as executor:
            dataset = load(
                paths,
                replace(options, detail=Detail[needs.upper()]),
                Crew(self.workers, executor),
                self.encoding,
            )
        if self.strict:
            raise_first(dataset.problems)
        self.note(dataset.problems)
        logs = Logs(dataset)
        if not (may_be_empty or len(logs)):
            if self._name_problems():
                raise typer.Exit(INCOMPLETE)
            raise MsgframeError(f"No conversations were found in {', '.join(paths)}.")
        return logs
