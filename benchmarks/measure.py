"""Time whole processes and calls, and print tables."""

import argparse
import compileall
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

import msgframe

MSGFRAME = [sys.executable, "-m", "msgframe"]


def arguments(description, **extra):
    """Parse the shared options, plus `extra` ones given as name=(default, help)."""
    parser = argparse.ArgumentParser(description=description)
    default = Path(tempfile.gettempdir()) / "msgframe-benchmarks"
    parser.add_argument(
        "--data", type=Path, default=default, help="where generated logs are kept between runs"
    )
    for name, (value, text) in extra.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=str if value is None else type(value),
            default=value,
            help=text,
        )
    options = parser.parse_args()
    options.data.mkdir(parents=True, exist_ok=True)
    compileall.compile_dir(Path(msgframe.__file__).parent, quiet=1)
    return options


def contender(name, path, python=sys.executable):
    return [python, Path(__file__).with_name("contenders.py"), name, path]


def run(command, repeats=3, before=lambda: None):
    """Return a command's best wall time, and its output."""
    times = []
    for _ in range(repeats):
        before()
        started = time.perf_counter()
        done = subprocess.run(list(map(str, command)), capture_output=True, check=False)
        times.append(time.perf_counter() - started)
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr.decode()}")
    return min(times), done.stdout


def peak_megabytes(command):
    """Return the peak resident memory over a command's processes. Sampling would skew a timing."""
    process, peak = (
        psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL),
        0,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)])
            )
        time.sleep(0.01)
    return peak / 1e6


def best(call, repeats=3):
    """Return a call's best wall time."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    shown = (
        cell if not isinstance(cell, float) else f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"
        for cell in cells
    )
    print("| " + " | ".join(map(str, shown)) + " |", flush=True)


def megabytes_of(path):
    return (
        sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file())
        / 1e6
    )
