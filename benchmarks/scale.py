"""The store: time and memory as logs grow, incremental runs, and kills."""

import json
import random
import re
import shutil
import subprocess
import time

import msgframe as mf
from benchmarks import contenders
from benchmarks.corpus import conversation, write_files, write_lines
from benchmarks.measure import MSGFRAME, arguments, best, header, megabytes_of, peak_megabytes, row, run


def growth(data, store, gigabytes):
    def clear():
        shutil.rmtree(store, ignore_errors=True)

    large = data / f"{gigabytes}GB"
    large.mkdir(exist_ok=True)
    for number in range(gigabytes):
        write_lines(large / f"{number}.jsonl", 1000, first=number * 10**6)
    inputs = {"1 GB": write_lines(data / "1000.jsonl", 1000), f"{gigabytes} GB": large}
    for count in (10_000, 100_000):
        inputs[f"{count:,} files"] = write_files(data / f"files-{count}", count)
    for count in (20_000, 200_000):
        messages = [
            message for number in range(count // 20) for message in conversation(number)["messages"][1:]
        ]
        inputs[f"one conversation of {count:,} messages"] = path = data / f"long-{count}.json"
        path.write_text(json.dumps(messages[:count]))
    header(
        "input",
        "`tools`, s",
        "peak MB",
        "`ingest`, s",
        "peak MB",
        "store / logs",
        "again with nothing new, s",
    )
    for name, path in inputs.items():
        tools, ingest = [*MSGFRAME, "tools", path], [*MSGFRAME, "ingest", path, "--store", store]
        clear()
        peaks = peak_megabytes(tools), peak_megabytes(ingest)
        seconds = run(tools, 2)[0], run(ingest, 2, clear)[0]
        again = best(lambda path=path: mf.ingest(path, store))
        row(name, seconds[0], peaks[0], seconds[1], peaks[1], megabytes_of(store) / megabytes_of(path), again)


def incremental(data, store):
    shutil.rmtree(store, ignore_errors=True)
    path = shutil.copy(write_lines(data / "1000.jsonl", 1000), data / "growing.jsonl")
    header("in a running process, 1 GB", "seconds")
    row("first ingest", best(lambda: mf.ingest(path, store), 1))
    report = best(lambda: mf.read(store).tool_report(), 5)
    row("open the store, then `tool_report()`", report)
    query = best(lambda: contenders.duckdb_sql(str(path)))
    row(f"DuckDB over the JSON ({query / report:.0f}x as long)", query)
    with path.open("ab") as file:
        file.write(write_lines(data / "appendix.jsonl", 10, first=10**8).read_bytes())
    row("ingest after appending 10 MB", best(lambda: mf.ingest(path, store), 1))
    path.unlink()


def kills(data, store, count):
    """Append to, rewrite and kill, over and over; the store must always hold a state that the logs had."""
    logs, rng = data / "killed", random.Random(1)
    for folder in (logs, store):
        shutil.rmtree(folder, ignore_errors=True)
    logs.mkdir()
    ingest = list(map(str, [*MSGFRAME, "ingest", logs, "--store", store, "--workers", "2"]))

    def change(step):
        for name, mode in [("appended", "a"), ("rewritten", "w")]:
            with (logs / name).open(mode) as file:
                first = step * 10**4 + (mode == "w") * 5000
                file.writelines(
                    json.dumps(conversation(first + n)) + "\n" for n in range(2500 if mode == "w" else 100)
                )
        with (logs / "lines").open("a") as file:
            file.write(json.dumps({"session_id": step % 3, "role": "user", "content": str(step)}) + "\n")

    def state(path):
        found = mf.read(path, tokens=False)
        return sorted(found.conversations.select("conversation_id", "messages").rows()), len(found.messages)

    change(0)
    run(ingest, 1)
    change(1)
    duration, killed, committed, step = run(ingest, 1)[0], 0, 0, 1
    while killed < count:
        before, step = state(store), step + 1
        change(step)
        after = state(logs)
        with subprocess.Popen(["setsid", *ingest], stderr=subprocess.DEVNULL) as process:
            time.sleep(rng.uniform(0.2, 1.1) * duration)
            subprocess.run(["kill", "-9", "--", f"-{process.pid}"], capture_output=True, check=False)
        found = state(store)
        run(ingest, 1)
        if found not in (before, after) or state(store) != after:
            raise SystemExit(f"conversations were lost or doubled at step {step}")
        killed += process.returncode != 0
        committed += process.returncode != 0 and found == after
    print(f"\n{killed} kills, {committed} of them after the commit: nothing lost or doubled")


def main():
    options = arguments(
        __doc__,
        gigabytes=(10, "size of the large corpus"),
        only=("", "a pattern for growth, incremental or kills"),
    )
    store = options.data / "store"
    for part, extra in [(growth, [options.gigabytes]), (incremental, []), (kills, [30])]:
        if re.search(options.only, part.__name__):
            part(options.data, store, *extra)


if __name__ == "__main__":
    main()
