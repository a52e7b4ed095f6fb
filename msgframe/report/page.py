"""The HTML report: one file that needs nothing else."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from msgframe.analysis.redaction import mask, redacted
from msgframe.export.files import whole_file
from msgframe.loading.dataset import Dataset
from msgframe.report import sections
from msgframe.report.comparison import comparison
from msgframe.report.findings import Findings
from msgframe.report.overview import billing, overview, unread
from msgframe.report.templating import templates
from msgframe.report.transcripts import LONGEST_TEXT, Excerpts, Transcript
from msgframe.tokenizer import encoding_name

_TITLE = "Agent log report"
# Every table and chart has a bounded number of rows, so only transcripts have to give way.
_MOST_BYTES = 4_000_000


class _Asset(NamedTuple):
    text: Markup
    digest: str
    """By which the page's security policy allows this text and no other."""


def write_report(
    dataset: Dataset,
    path: Path,
    *,
    baseline: Dataset | None = None,
    examples: bool = True,
    redact: bool = True,
    title: str | None = None,
) -> Path:
    """Write the report, whole or not at all. Without `examples` it holds no conversation text."""
    with whole_file(path, dataset, *([] if baseline is None else [baseline])) as file:
        # Masking is lazy, so it costs only the columns and rows that an analysis reads.
        found = Findings(redacted(dataset) if redact else dataset)
        before = None if baseline is None else Findings(redacted(baseline) if redact else baseline)
        excerpts = Excerpts(dataset, found.dataset) if examples else None
        content = _content(found, before, excerpts)
        heading = mask(title) if title and redact else title or _TITLE
        transcripts = excerpts.fetch() if excerpts else []
        for fitting in _ever_shorter(transcripts):
            page = (
                templates().get_template("page.html").render(content, title=heading, masked=redact, **fitting)
            )
            if len(written := page.encode()) <= _MOST_BYTES:
                break
        file.write(written)
    return path


def _content(found: Findings, before: Findings | None, excerpts: Excerpts | None) -> dict[str, Any]:
    opening = overview(found)
    read = {"the logs": found, **({} if before is None else {"the baseline": before})}
    # Asked first, so that its transcripts lead the list.
    reading = sections.conversations(found, excerpts)
    encoding = found.dataset.options.encoding
    return {
        "scope": opening.scope,
        "headlines": [*opening.headlines, *billing(found)],
        "warnings": [text for whose, side in read.items() if (text := unread(side.dataset.problems, whose))],
        "problems": [
            table
            for whose, side in read.items()
            for table in sections.problems(side.dataset.problems, whose, with_text=excerpts is not None)
        ],
        "sections": [
            *([] if before is None else [comparison(before, found)]),
            sections.tools(found),
            sections.failures(found, excerpts),
            sections.loops(found, excerpts),
            sections.usage(found),
            reading,
        ],
        "has_text": excerpts is not None,
        "encoding": encoding and encoding_name(encoding),
        "version": version("msgframe"),
        "style": _asset("page.css"),
        "script": _asset("page.js"),
    }


def _ever_shorter(transcripts: list[Transcript]) -> Iterator[dict[str, Any]]:
    """Cut each text harder, and at last keep only the steps that are linked to."""
    for longest in (LONGEST_TEXT, 1500, 400):
        yield {"transcripts": transcripts, "longest": longest}
    linked = [replace(one, steps=[step for step in one.steps if step["linked"]]) for one in transcripts]
    for longest in (400, 100):
        yield {"transcripts": linked, "longest": longest}


def _asset(name: str) -> _Asset:
    text = files("msgframe.report").joinpath("templates", name).read_text(encoding="utf-8")
    return _Asset(Markup(text), f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}")
