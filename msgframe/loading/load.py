"""Read files, tables or lists into a Dataset."""

from collections.abc import Callable, Iterable
from itertools import groupby
from operator import attrgetter
from typing import Any

from msgframe.frames.block import Detail
from msgframe.loading.dataset import Dataset
from msgframe.loading.intake import Intake, Outcome
from msgframe.loading.merging import Merger
from msgframe.loading.naming import name_conversations
from msgframe.loading.options import Options
from msgframe.loading.parts import Part, Sink
from msgframe.loading.pool import Crew
from msgframe.loading.problems import Problem, judge_unread_file, problem_frame
from msgframe.loading.scratch import Scratch
from msgframe.loading.shards import SHARD_BYTES, Piece
from msgframe.loading.sources import Source, find_sources
from msgframe.loading.tables import table_records
from msgframe.loading.worker import no_garbage_collection, numbered_rows

_LARGE_BYTES = 2 * 2**30


def load_files(paths: list[str], options: Options, crew: Crew) -> Dataset:
    """Read files, folders, globs and URLs."""
    scratch = Scratch()
    with no_garbage_collection():
        sources = find_sources(paths, scratch.new_file)
        shards = crew.plan([Piece(source) for source in sources], options)
        weights = [piece.weight for shard in shards for piece in shard]
        if len(shards) <= 1 and max(weights, default=0) <= SHARD_BYTES and crew.executor is None:
            sink = Sink()
        else:
            sink = Sink(scratch.path, is_large=sum(weights) > _LARGE_BYTES)
        results = crew.run(shards, options, sink)
        parts = [part for result in results for part in result.parts]
        outcomes = [outcome for result in results for outcome in result.outcomes]
        return _finish(parts, outcomes, sources, options, sink, scratch)


def load_table(table: Any, options: Options) -> Dataset:
    """Read a Polars, pandas or Arrow table."""
    return _load_here("<table>", options, lambda intake: intake.take(numbered_rows(table_records(table))))


def load_objects(conversations: Iterable[tuple[str | None, Any]], options: Options) -> Dataset:
    """Read conversations that are in memory, each with its id if it has one."""
    return _load_here("<memory>", options, lambda intake: intake.take_objects(conversations))


def _load_here(name: str, options: Options, feed: Callable[[Intake], None]) -> Dataset:
    with no_garbage_collection():
        intake = Intake(options, Sink(), {0: name})
        feed(intake)
        return _finish(
            intake.finish(), [intake.outcome], [Source(name, "", 0, 0)], options, Sink(), Scratch()
        )


def file_problems(
    outcomes: list[Outcome], name: str, lines_before: int = 0, *, known: bool = False
) -> list[Problem]:
    """Join the problems of one file's pieces. `known` says that an earlier run recognised the file."""
    problems = []
    for outcome in outcomes:
        problems += [
            problem if problem.line is None else problem._replace(line=problem.line + lines_before)
            for problem in outcome.problems
        ]
        lines_before += outcome.lines
    if not problems or known or any(outcome.recognised for outcome in outcomes):
        return problems
    return judge_unread_file(problems, name)


def _finish(
    parts: list[Part],
    outcomes: list[Outcome],
    sources: list[Source],
    options: Options,
    sink: Sink,
    scratch: Scratch,
) -> Dataset:
    names = {source.id: source.name for source in sources}
    if fragments := [part for part in parts if part.holds_fragments]:
        parts += Merger(fragments, names).build(sink, options.detail)
    if options.detail is not Detail.CALLS:
        name_conversations([part for part in parts if not part.holds_fragments], list(names))
    problems = [
        problem
        for source_id, own in groupby(outcomes, attrgetter("source_id"))
        for problem in file_problems(list(own), names[source_id])
    ]
    by_id = {source.id: source for source in sources}
    return Dataset(lambda: parts, problem_frame(problems, names), options, by_id, scratch=scratch)
