"""The rows of CSV files, as spreadsheets and pandas save them."""

import csv
import io
import re
from collections.abc import Iterator
from typing import IO

from msgframe.formats.base import Record, UnreadableError
from msgframe.formats.values import TIME_KEYS, number
from msgframe.loading.tables import LIST_COLUMNS, column_name, tidied

_MESSAGE_LIST_CELL = re.compile(r"""\[\s*\{.{0,200}["'](role|from)["']+\s*:""")
_DAYS_BEFORE_1970 = 25_569


def find_header(head: bytes) -> tuple[int, str] | None:
    """Return the number of lines above a CSV log's header, and its separator."""
    lines = head.decode("utf-8-sig", "replace").splitlines()[:20]
    for skipped, line in enumerate(lines):
        separator = max(",;\t|", key=line.count)
        names = {column_name(name.strip(' "')) for name in line[:4096].split(separator)}
        if ("role" in names and "content" in names) or names & LIST_COLUMNS:
            return skipped, separator
        if skipped and _MESSAGE_LIST_CELL.search(line) and "\0" not in line:
            above = next((place for place in range(skipped - 1, -1, -1) if lines[place].strip(",;\t| ")), 0)
            header = lines[above]
            return (above, max(",;\t|", key=header.count)) if re.fullmatch(r'[\w\s,;|".-]+', header) else None
    return None


def csv_records(stream: IO[bytes], head: bytes) -> Iterator[Record | UnreadableError | None]:
    """Yield an item for each row of a CSV file, with None for titles, the header and empty rows."""
    header = find_header(head)
    assert header is not None
    skipped, separator = header
    csv.field_size_limit(2**30)
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    is_spaced = f"{separator} ".encode() in head.splitlines()[skipped]
    rows = csv.reader(text, delimiter=separator, skipinitialspace=is_spaced)
    try:
        for _ in range(skipped):
            next(rows)
            yield None
        columns = next(rows)
        names = list(map(column_name, columns))
        yield None
        for cells in rows:
            if any(cells[len(columns) :]):
                yield UnreadableError("bad_record", f"{len(cells)} cells under a header of {len(columns)}")
            elif cells == columns or not any(map(str.strip, cells)):
                yield None
            else:
                yield from tidied([_from_cells(names, cells)])
    except UnicodeDecodeError:
        raise UnreadableError("bad_file", "the file is not UTF-8; save it as CSV UTF-8") from None
    except (csv.Error, StopIteration) as error:
        raise UnreadableError("bad_file", f"not valid CSV: {error}") from None
    finally:
        text.close()


def _from_cells(names: list[str], cells: list[str]) -> Record:
    record: Record = {name: cell for name, cell in zip(names, cells, strict=False) if cell}
    for name in TIME_KEYS:
        # A spreadsheet may save a time as days since 1900. As seconds, these would all be 1 January 1970.
        if name in record and 36_000 < (days := number(record[name]) or 0) < 73_000:
            record[name] = round((days - _DAYS_BEFORE_1970) * 86_400, 3)
    return record
