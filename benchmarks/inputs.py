"""Each format and each shape of input, whole process, beside the cost of parsing it alone."""

import gzip
import json
import re
import shutil

import polars as pl

from benchmarks.corpus import conversation, write_files, write_lines
from benchmarks.measure import MSGFRAME, arguments, contender, header, megabytes_of, row, run
from benchmarks.spellings import FORMATS, codex


def log_of(spelling, folder, megabytes):
    """Codex writes a file a session, and a rollout cannot be split, so it gets a folder of small files."""
    if spelling is not codex:
        return write_lines(folder / f"{spelling.__name__}.jsonl", megabytes, spelling)
    (folder / "codex").mkdir(exist_ok=True)
    for number in range(megabytes):
        write_lines(folder / "codex" / f"{number}.jsonl", 1, codex, first=number * 1000)
    return folder / "codex"


def shapes(folder, megabytes, plain):
    """Yield each input's name, its path, and the path whose size is its size as JSON."""
    for name, fields in [("long tool output", {"result_size": 40}), ("non-Latin text", {"latin": False})]:
        path = write_lines(
            folder / f"{name}.jsonl", megabytes, lambda number, f=fields: [conversation(number, **f)]
        )
        yield name, path, path
    small = write_files(folder / "files", megabytes * 100)
    yield f"{megabytes * 100:,} small files", small, small
    array, packed, table = folder / "array.json", folder / "log.jsonl.gz", folder / "table.parquet"
    if not table.exists():
        array.write_bytes(b"[" + plain.read_bytes().rstrip().replace(b"\n", b",") + b"]")
        with plain.open("rb") as source, gzip.open(packed, "wb", 3) as target:
            shutil.copyfileobj(source, target)
        pl.read_ndjson(plain, infer_schema_length=1000).write_parquet(table)
    yield "one JSON array", array, array
    yield "one gzip file", packed, plain
    yield "Parquet table", table, plain


def main():
    options = arguments(
        __doc__, megabytes=(200, "size of each log"), only=("", "time only names that match this pattern")
    )
    folder = options.data / f"inputs-{options.megabytes}"
    folder.mkdir(exist_ok=True)
    wanted = [one for one in FORMATS if one is FORMATS[0] or re.search(options.only, one.__name__)]
    paths = {one.__name__: log_of(one, folder, options.megabytes) for one in wanted}
    inputs = [(name, path, path) for name, path in paths.items()]
    if not options.only or len(wanted) == 1:
        inputs += shapes(folder, options.megabytes, paths["openai_chat"])
    header(
        "input",
        "read + stats + report, MB/s",
        "share of openai_chat",
        "`tools --no-tokens`, MB/s",
        "orjson alone, MB/s",
    )
    usual = None
    for name, path, sized in inputs:
        if usual and not re.search(options.only, name):
            continue
        size = megabytes_of(sized)
        seconds, output = run(contender("msgframe_library", path), 2)
        if not json.loads(output)["calls"]:
            raise SystemExit(f"no calls were found in {name}")
        usual = usual or size / seconds
        lean = size / run([*MSGFRAME, "tools", path, "--no-tokens"], 2)[0]
        parsing = "-" if path.suffix == ".parquet" else size / run(contender("parse_only", path), 1)[0]
        row(name, size / seconds, size / seconds / usual, lean, parsing)


if __name__ == "__main__":
    main()
