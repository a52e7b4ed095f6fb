"""A progress bar for long reads, shown only to a person."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Yield a function to call with bytes done and bytes in all, or None if nobody is watching."""
    ipython = sys.modules.get("IPython")
    if ipython is not None and hasattr(ipython.get_ipython(), "kernel"):
        show = _in_notebook
    elif sys.stderr is not None and sys.stderr.isatty():
        show = _on_terminal
    else:
        yield None
        return
    started, lock = time.monotonic(), threading.Lock()
    shown: list[Callable[[int, int], None]] = []
    with ExitStack() as stack:

        def report(done: int, total: int) -> None:
            with lock:
                if not shown and time.monotonic() - started > _QUIET_SECONDS:
                    shown.append(show(stack))
                for update in shown:
                    update(done, total)

        yield report


def _on_terminal(stack: ExitStack) -> Callable[[int, int], None]:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    columns = ("Reading", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    bar = stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
    task = bar.add_task("")
    return lambda done, total: bar.update(task, completed=done, total=total)


def _in_notebook(stack: ExitStack) -> Callable[[int, int], None]:
    # Rich's bar would need ipywidgets here.
    ipython: Any = sys.modules["IPython.display"]
    handle = ipython.display({"text/plain": ""}, raw=True, display_id=True)
    stack.callback(handle.update, {"text/plain": ""}, raw=True)

    def update(done: int, total: int) -> None:
        text = f"Read {done / 1e6:,.0f} of {total / 1e6:,.0f} MB"
        html = f'<progress value="{done}" max="{total}"></progress> {text}'
        handle.update({"text/plain": text, "text/html": html}, raw=True)

    return update
