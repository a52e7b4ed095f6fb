"""The subcommands that ask where tokens and money go."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgframe.cli.inputs import Input, Paths
from msgframe.cli.options import By, Option
from msgframe.cli.outputs import ESTIMATES, Output
from msgframe.errors import UsageError

if TYPE_CHECKING:
    from msgframe.analysis.prices import Prices


def usage(
    paths: Paths,
    *,
    by: By = None,
    prices: Annotated[
        Path | None,
        Option(metavar="FILE", help='Dollars per million tokens, as {"MODEL": {"input": 3, "output": 15}}.'),
    ] = None,
    out: Output,
    source: Input,
) -> None:
    """Sum billed tokens and their cost, by model unless --by says otherwise.

    Example:
      msgframe usage logs/ --by day --since 7d
    """
    from msgframe.display.text import printable_line

    own = None if prices is None else _read_prices(prices)
    source.no_tokens = True
    logs = source.read(paths, "counts")
    table = logs.usage(by or "model", own)
    unpriced = sorted({model for models in table["unpriced_models"].to_list() for model in models})
    if out.is_for_reading and not unpriced:
        table = table.drop("known_cost", "unpriced_requests", "unpriced_models")
    caption = (
        "Tokens are as the provider billed them. Costs are in US dollars."
        if len(table)
        else "No billed tokens are logged. `msgframe stats` shows estimates."
    )
    out.show(table, logs, title=f"Usage in {len(logs):,} conversations", caption=caption)
    if unpriced:
        names = printable_line(", ".join(unpriced))
        print(f"msgframe: no cost is known for: {names}. Give prices with --prices.", file=sys.stderr)


def context_cost(paths: Paths, *, by: By = None, out: Output, source: Input) -> None:
    """Weigh each tool's results by the later model calls that read them.

    Example:
      msgframe context-cost logs/
    """
    logs = source.read(paths, "counts")
    caption = "Tokens were not counted." if source.no_tokens else ESTIMATES
    out.show(logs.context_cost(by), logs, title=f"Context in {len(logs):,} conversations", caption=caption)


def _read_prices(path: Path) -> "Prices":
    from msgframe.analysis.prices import check_prices
    from msgframe.jsontext import parse

    try:
        prices: Prices = parse(path.read_bytes())
    except ValueError as error:
        raise UsageError(f"{path} is not JSON: {error}. See `msgframe usage --help`.") from None
    check_prices(prices)
    return prices
