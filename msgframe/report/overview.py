"""How much was read, and what could not be."""

from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from msgframe.display.cells import percent
from msgframe.loading.problems import serious
from msgframe.report.findings import Findings
from msgframe.report.wording import compact, count, dollars, listed, span


class Headline(NamedTuple):
    """One large number."""

    label: str
    value: str
    detail: str


@dataclass
class Overview:
    """What the report and a notebook's summary open with."""

    scope: str
    headlines: list[Headline]
    warning: str


def overview(found: Findings) -> Overview:
    """Sum the logs up without reading their text or pricing them."""
    totals, problems = found.totals, found.dataset.problems
    conversations, calls = totals["conversations"], totals["tool_calls"]
    failed = int(found.tools["failed_calls"].sum())
    headlines = [
        Headline("Conversations", _large(conversations), count(totals["messages"], "message")),
        Headline("Tool calls", _large(calls), f"to {count(int((found.tools['calls'] > 0).sum()), 'tool')}"),
    ]
    if calls:
        detail = f"{failed:,} of {count(calls, 'call')}"
        headlines.append(Headline("Failed calls", percent(failed / calls), detail))
    if totals["tokens"] is not None:
        headlines.append(Headline("Message tokens", compact(totals["tokens"]), "tokenizer estimate"))
    scope = [
        *([span(totals["first"], totals["last"])] if totals["first"] else []),
        *([count(totals["files"], "file")] if totals["files"] else []),
        *([listed(totals["formats"], 3)] if totals["formats"] else []),
        *(["everything was read"] if problems.is_empty() and conversations else []),
    ]
    return Overview(" · ".join(scope) or "No conversations were found.", headlines, unread(problems))


def billing(found: Findings) -> list[Headline]:
    """Sum up what providers billed, if the logs say."""
    models = found.models
    if models.is_empty():
        return []
    sent, received = (int(models[name].sum()) for name in ("input_tokens", "output_tokens"))
    billed = found.totals["billed"]
    is_partial = billed < found.totals["conversations"]
    detail = (
        f"logged in only {count(billed, 'conversation')}"
        if is_partial
        else f"{compact(sent)} in, {compact(received)} out"
    )
    headlines = [Headline("Billed tokens", compact(sent + received), detail)]
    if models["known_cost"].count():
        unpriced = int(models["unpriced_requests"].sum())
        detail = f"without {count(unpriced, 'unpriced request')}" if unpriced else "at list prices"
        headlines.append(Headline("Estimated cost", dollars(float(models["known_cost"].sum())), detail))
    return headlines


def unread(problems: pl.DataFrame, whose: str = "the logs") -> str:
    """Warn if the numbers lack some records."""
    lost = serious(problems)
    if lost.is_empty():
        return ""
    records, files = lost["line"].count(), lost["line"].null_count()
    parts = [count(number, noun) for number, noun in ((records, "record"), (files, "file")) if number]
    return f"{' and '.join(parts)} of {whose} could not be read in full, so the numbers may lack them."


def _large(number: int) -> str:
    return f"{number:,}" if number < 10**7 else compact(number)
