"""How a subcommand is told which logs to read, and how it says what it could not."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Literal

from msgframe.cli import INCOMPLETE
from msgframe.cli.options import Argument, Option
from msgframe.errors import MsgframeError, UsageError

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import polars as pl

    from msgframe.analysis.selection import Condition
    from msgframe.loading.dataset import Dataset
    from msgframe.loading.processes import Helpers
    from msgframe.logs import Logs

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
    encoding: Annotated[str | None, Option(metavar="NAME", help="The tokenizer. [default: o200k_base]")] = (
        None
    )
    workers: Annotated[int | None, Option(metavar="N", min=1, help="Processes. [default: one a core]")] = None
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
        if self.name_problems():
            raise SystemExit(INCOMPLETE)

    def name_problems(self) -> bool:
        """Name what was not read, and say whether the numbers lack it."""
        if all(frame.is_empty() for frame in self._problems):
            return False
        import polars as pl

        from msgframe.display.text import printable_line
        from msgframe.loading.problems import describe, serious, worst_first

        problems = worst_first(pl.concat(self._problems))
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
    since: Annotated[
        str | None,
        Option(metavar="TIME", help="Keep conversations that started at or after a date, time or age (7d)."),
    ] = None
    until: Annotated[str | None, Option(metavar="TIME", help="Keep those that started before this.")] = None
    model: Annotated[
        list[str] | None, Option(metavar="NAME", help="Keep those that used this model; * matches anything.")
    ] = None
    where: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE", help="Keep those whose column or envelope field fits; also != < <= > >=."
        ),
    ] = None
    containing: Annotated[
        str | None,
        Option(metavar="TEXT", help="Keep those in which some message holds this text, in any case."),
    ] = None
    redact: Annotated[bool, Option("--redact", help="Mask keys, tokens, passwords and e-mail addresses.")] = (
        False
    )
    redact_pattern: Annotated[
        list[str] | None, Option(metavar="REGEX", help="Mask this Python pattern too. Implies --redact.")
    ] = None

    def read(
        self,
        paths: list[str],
        needs: Literal["calls", "counts", "full"] = "full",
        *,
        may_be_empty: bool = False,
    ) -> "Logs":
        """Read no more than is needed: `calls` for the plain tool report, `counts` if no text is used.

        Call it before importing Polars: helpers can then be forked, which is the quickest start.
        """
        from msgframe.loading.processes import start_early

        helpers = None if self.scheduler else start_early(paths, self.workers)
        try:
            return self._read(paths, needs, helpers, may_be_empty)
        finally:
            if helpers is not None:
                helpers.stop()

    def _read(self, paths: list[str], needs: str, helpers: "Helpers | None", may_be_empty: bool) -> "Logs":
        from msgframe.analysis.own_patterns import OwnPatterns
        from msgframe.analysis.redaction import redacted
        from msgframe.analysis.selection import containing, selected
        from msgframe.loading.problems import raise_first
        from msgframe.logs import Logs

        conditions, patterns = self._conditions(), self.redact_pattern or []
        masks = bool(OwnPatterns(patterns)) or self.redact
        filters = bool(conditions or self.model or self.containing)
        needs = "full" if self.containing else needs
        logged = self._load(paths, "counts" if needs == "calls" and filters else needs, helpers)
        dataset = redacted(logged, patterns) if masks else logged
        if self.strict:
            raise_first(dataset.problems)
        self.note(dataset.problems)
        if not (may_be_empty or len(Logs(logged))):
            if self.name_problems():
                raise SystemExit(INCOMPLETE)
            raise MsgframeError(f"No conversations were found in {', '.join(paths)}.")
        if filters:
            keys = selected(logged, conditions, self.model or [])
            keys = containing(logged.only(keys), self.containing) if self.containing else keys
            self._explain(logged, len(keys))
            dataset = dataset.only(keys)
        return Logs(dataset)

    def _load(self, paths: list[str], needs: str, helpers: "Helpers | None") -> "Dataset":
        from msgframe.frames.block import Detail
        from msgframe.loading.pool import Crew
        from msgframe.reading import load, options_for

        options = options_for(self.log_format, self.messages_key, self.encoding, tokens=not self.no_tokens)
        with self.executor() as executor:
            crew = Crew(self.workers, executor, started=helpers)
            return load(paths, replace(options, detail=Detail[needs.upper()]), crew, self.encoding)

    def _conditions(self) -> "list[Condition]":
        from msgframe.analysis.selection import Condition, condition, moment

        bounds = {">=": self.since, "<": self.until}
        times = [
            Condition("started_at", sign, moment(time).isoformat()) for sign, time in bounds.items() if time
        ]
        return [*times, *map(condition, self.where or [])]

    def _explain(self, logged: "Dataset", kept: int) -> None:
        if self.since or self.until:
            untimed = logged.scan("conversations").select("started_at").null_count().collect().item()
            if untimed:
                print(f"msgframe: {untimed:,} conversations log no time, and are left out.", file=sys.stderr)
        if not kept:
            print("msgframe: no conversation matches the filters.", file=sys.stderr)
