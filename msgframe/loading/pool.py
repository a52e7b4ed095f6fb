"""Run shards: here, on worker processes as well, or on any executor."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, as_completed
from dataclasses import dataclass

from msgframe.errors import MsgframeError, UsageError
from msgframe.frames.block import Detail
from msgframe.loading.options import Options
from msgframe.loading.parts import Sink
from msgframe.loading.processes import Helpers, helpers_for
from msgframe.loading.shards import SHARD_BYTES, Piece, Shard, plan_shards
from msgframe.loading.worker import ShardResult, read_shard

Progress = Callable[[int, int], None]
"""Told the bytes done and the bytes in all."""

_MOST_JOINED = 3


@dataclass(frozen=True)
class Crew:
    """Who does the reading. This process counts as one of the `workers`."""

    workers: int | None = None
    executor: Executor | None = None
    shard_bytes: int = SHARD_BYTES
    progress: Progress | None = None
    started: Helpers | None = None

    def __post_init__(self) -> None:
        if (self.workers is not None and self.workers < 1) or self.shard_bytes < 1:
            raise UsageError("workers and shard_bytes must be at least 1.")

    def plan(self, pieces: list[Piece], options: Options) -> list[Shard]:
        """Divide pieces into shards."""
        return plan_shards(pieces, options, self.shard_bytes, parallel=self.workers != 1)

    def run(self, shards: list[Shard], options: Options, sink: Sink) -> list[ShardResult]:
        """Read the shards, and return their results in order."""
        helpers = None if self.executor is not None else self._helpers(shards)
        if self.executor is None and self.shard_bytes == SHARD_BYTES and options.detail is not Detail.FULL:
            shards = _tapered(shards, 1 if helpers is None else helpers.count + 1)
        results: dict[int, ShardResult] = {}
        sizes = [sum(piece.size for piece in shard) for shard in shards]

        def done(place: int, result: ShardResult) -> None:
            results[place] = result
            if self.progress is not None and len(shards) > 1:
                self.progress(sum(sizes[finished] for finished in list(results)), sum(sizes))

        if self.executor is not None:
            futures = {
                self.executor.submit(read_shard, shard, options, sink): place
                for place, shard in enumerate(shards)
            }
            try:
                for future in as_completed(futures):
                    done(futures[future], future.result())
            finally:
                for future in futures:
                    future.cancel()
        elif helpers is not None:
            _share(shards, options, sink, helpers, done)
        else:
            for place, shard in enumerate(shards):
                done(place, read_shard(shard, options, sink))
        return [results[place] for place in range(len(shards))]

    def _helpers(self, shards: list[Shard]) -> Helpers | None:
        if len(shards) < 2:
            return None
        if self.started is not None:
            return self.started
        weight = sum(piece.weight for shard in shards for piece in shard)
        count = min(helpers_for(weight, self.workers), len(shards) - 1)
        return Helpers(count) if count else None


def _tapered(shards: list[Shard], workers: int) -> list[Shard]:
    """Join early shards into fewer parts. The last stay small, so that the workers end together."""
    joined, start = [], 0
    while start < len(shards):
        count = min(max((len(shards) - start) // (2 * workers + 1), 1), _MOST_JOINED)
        joined.append([piece for shard in shards[start : start + count] for piece in shard])
        start += count
    return joined


def _share(
    shards: list[Shard],
    options: Options,
    sink: Sink,
    helpers: Helpers,
    done: Callable[[int, ShardResult], None],
) -> None:
    """Take shards from one queue, both here and in helper processes."""
    waiting = deque(enumerate(shards))
    failures: list[BaseException] = []

    def work(read: Callable[[Shard], ShardResult], leave: int) -> None:
        try:
            while len(waiting) > leave and not failures:
                try:
                    place, shard = waiting.popleft()
                except IndexError:
                    return
                done(place, read(shard))
        except BaseException as error:
            failures.append(error)

    def read_there(shard: Shard) -> ShardResult:
        result: ShardResult = helpers.pool.submit(read_shard, shard, options, sink).result()
        return result

    own_sink = Sink() if options.detail is Detail.CALLS else sink
    # A second feeder keeps a shard queued for each helper, until that would delay the end.
    leaves = [0] * helpers.count + [2 * helpers.count + 1] * helpers.count
    feeders = [threading.Thread(target=work, args=(read_there, leave), daemon=True) for leave in leaves]
    try:
        for feeder in feeders:
            feeder.start()
        work(lambda shard: read_shard(shard, options, own_sink), 0)
        for feeder in feeders if not failures else ():
            feeder.join()
    finally:
        waiting.clear()
        helpers.stop()
    if failures and isinstance(failures[0], BrokenExecutor):
        raise MsgframeError(
            "A worker process died, perhaps for lack of memory. Try fewer workers."
        ) from failures[0]
    if failures:
        raise failures[0]
