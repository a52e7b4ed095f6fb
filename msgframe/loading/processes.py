"""Start helper processes. This imports nothing heavy, so they can start before Polars has loaded."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from itertools import islice
from typing import Any

# Starting a process takes about as long as reading this much.
_BYTES_A_HELPER = 64 * 2**20
_FILES_LOOKED_AT = 5000
COST_OF_A_FILE = 2**14
"""Opening a file takes about as long as reading this many bytes."""

MANIFEST = "msgframe-store.json"


class Helpers:
    """A pool of processes that import the worker's code as soon as they start."""

    def __init__(self, count: int) -> None:
        import multiprocessing

        import loky

        # Forking is quickest, but never safe once Polars has threads. loky needs no `__main__` guard.
        can_fork = sys.platform == "linux" and "polars" not in sys.modules and threading.active_count() == 1
        context = multiprocessing.get_context("fork") if can_fork else None
        self.count = count
        self.pool: Any = loky.ProcessPoolExecutor(
            count, context=context, initializer=_prepare, initargs=(os.getpid(),)
        )
        self.pool.submit(int)

    def stop(self) -> None:
        """End the processes at once."""
        self.pool.shutdown(kill_workers=True)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _prepare(parent: int) -> None:
    if os.name == "posix":
        # A killed parent cannot stop its helpers, and Ctrl-C is for it to handle.
        threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The processes already fill the cores.
    os.environ["POLARS_MAX_THREADS"] = "1"
    # Collections would rescan the imports again and again.
    gc.disable()
    import_module("msgframe.loading.worker")
    gc.freeze()


def helpers_for(weight: int, workers: int | None) -> int:
    """Return how many processes should help this one with this many bytes of log."""
    if workers is not None:
        return workers - 1
    if weight < _BYTES_A_HELPER:
        return 0
    import loky

    return min(int(loky.cpu_count()) - 1, weight // _BYTES_A_HELPER)


def start_early(paths: list[str], workers: int | None) -> Helpers | None:
    """Start helpers now if a glance at the paths shows that they will be needed."""
    weight = 0
    with suppress(OSError):
        weight = sum(
            os.path.getsize(file) + COST_OF_A_FILE for file in islice(_files(paths), _FILES_LOOKED_AT)
        )
    count = helpers_for(weight, workers) if weight >= _BYTES_A_HELPER else 0
    return Helpers(count) if count else None


def _files(paths: list[str]) -> Iterator[str]:
    for path in paths:
        if os.path.isfile(path):
            yield path
        elif not os.path.exists(os.path.join(path, MANIFEST)):
            yield from (os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names)
