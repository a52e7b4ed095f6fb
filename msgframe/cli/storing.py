"""The subcommand that keeps a store."""

import logging
import sys
from pathlib import Path
from typing import Annotated

from msgframe.cli.inputs import Paths, Reading
from msgframe.cli.options import Option


def ingest(
    paths: Paths,
    *,
    store: Annotated[Path, Option(metavar="DIR", help="The store to make or update.")],
    prune: Annotated[bool, Option("--prune", help="Drop conversations whose files no longer exist.")] = False,
    reading: Reading,
) -> None:
    """Bring a store up to date, reading only what is new.

    Example:
      msgframe ingest logs/ --store store/ && msgframe tools store/
    """
    from msgframe import reading as library

    # The command names every problem itself when it ends.
    logging.getLogger("msgframe.problems").disabled = True
    with reading.executor() as executor:
        logs = library.ingest(
            paths,
            store,
            format=reading.log_format,
            messages_key=reading.messages_key,
            encoding=reading.encoding,
            prune=prune,
            workers=reading.workers,
            executor=executor,
            strict=reading.strict,
        )
    reading.note(logs.problems)
    print(f"{store} holds {len(logs):,} conversations.", file=sys.stderr)
