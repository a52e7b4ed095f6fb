"""How a subcommand's result table is shown or saved."""

import sys
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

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

    format: Annotated[
        TableFormat | None, Option(case_sensitive=False, help="[default: by FILE's extension, else table]")
    ] = None
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")] = (
        None
    )

    @property
    def is_for_reading(self) -> bool:
        """Whether the table is drawn for a person, rather than written for a program."""
        return self.format is TableFormat.TABLE or (self.format is None and self.output is None)

    def show(
        self, table: "pl.DataFrame", *read: "Logs", title: str | None = None, caption: str | None = None
    ) -> None:
        """Print or save a table. It is never written over a file of the logs that were `read`."""
        from msgframe.display.table import print_frame

        print_frame(table, title=title, caption=caption)
        sys.stdout.flush()
