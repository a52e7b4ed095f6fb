"""How a subcommand's result table is shown or saved."""

import io
import sys
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgframe.cli.options import Option
from msgframe.export.kinds import format_for

if TYPE_CHECKING:
    import polars as pl

    from msgframe.logs import Logs

ESTIMATES = "Tokens are tokenizer estimates, not billed counts."


class TableFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    MARKDOWN = "markdown"
    PARQUET = "parquet"


@dataclass
class Output:
    """Where a result table goes."""

    format: Annotated[TableFormat | None, Option(help="[default: by FILE's extension, else table]")] = None
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")] = (
        None
    )

    def __post_init__(self) -> None:
        # Settled now, so that a wrong name is refused before the logs are read.
        if self.format is None and self.output is not None and self.output.suffix:
            self.format = TableFormat(format_for(self.output, None, list(TableFormat)))

    @property
    def is_for_reading(self) -> bool:
        """Whether the table is drawn for a person, rather than written for a program."""
        return self.format in (None, TableFormat.TABLE)

    def show(
        self, table: "pl.DataFrame", *read: "Logs", title: str | None = None, caption: str | None = None
    ) -> None:
        """Print or save a table. It is never written over a file of the logs that were `read`."""
        from msgframe.export.files import STDOUT, whole_file
        from msgframe.export.tables import write_table

        if self.is_for_reading and self.output is None:
            from msgframe.display.table import print_frame

            use_utf8()
            print_frame(table, title=title, caption=caption)
            sys.stdout.flush()
            return
        with whole_file(self.output or STDOUT, *(logs._dataset for logs in read)) as file:
            if self.is_for_reading:
                file.write(_drawn(table, title, caption).encode())
            else:
                write_table(table, str(self.format), file)


def use_utf8() -> None:
    """Make standard output UTF-8, whatever the locale says."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def _drawn(table: "pl.DataFrame", title: str | None, caption: str | None) -> str:
    from rich.console import Console

    from msgframe.display.table import print_frame

    text = io.StringIO()
    print_frame(table, title=title, caption=caption, console=Console(file=text, force_terminal=False))
    return text.getvalue()
