"""The report's sections. Each answers one question, or says why it cannot."""

from dataclasses import dataclass, field

import polars as pl

from msgframe.display.cells import percent
from msgframe.frames.assemble import KEY
from msgframe.loading.problems import worst_first
from msgframe.report import examples, plots
from msgframe.report.charts import Chart
from msgframe.report.findings import Findings
from msgframe.report.svg import Figure, draw
from msgframe.report.tables import Column, Table, table
from msgframe.report.transcripts import Excerpts
from msgframe.report.wording import compact, count, dollars, listed, seconds, shortened

_MOST_TOOLS, _MOST_ODD_TOOLS, _MOST_PROBLEMS, _MOST_MODELS = 200, 50, 50, 50
_MOST_FAILURES, _MOST_LOOPS = 25, 15
_LOOP_KINDS = {"repeat": "Same call repeated", "failure_run": "Failures in a row", "cycle": "A-B-A-B cycle"}
_TOOL = Column("tool_name", "Tool", "name")
_CONVERSATIONS = Column("conversations", "Conversations")


@dataclass
class Section:
    """A heading, a sentence, and what backs it up."""

    anchor: str
    title: str
    lead: str
    highlight: tuple[str, str] | None = None
    """A label and a sentence for the top of the page."""
    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    closing_figures: list[Figure] = field(default_factory=list)


def drawn(*charts: Chart | None) -> list[Figure]:
    """Draw the charts that have something to show."""
    return [draw(chart) for chart in charts if chart is not None]


def first_of(frame: pl.DataFrame, most: int, things: str, command: str) -> str:
    """Say what a table leaves out, if anything."""
    left_out = f"The first {most} of {len(frame):,} {things} are shown; “msgframe {command}” lists all. "
    return left_out if len(frame) > most else ""


def problems(found: pl.DataFrame, whose: str, *, with_text: bool) -> list[Table]:
    """List what was not read. A cause may quote the record."""
    if found.is_empty():
        return []
    columns = [Column("source", "File", "name"), Column("line", "Line"), Column("kind", "Kind", "word")]
    columns += [Column("detail", "Cause", "text")] if with_text else []
    label = f"{count(len(found), 'problem')} in reading {whose}"
    note = first_of(found, _MOST_PROBLEMS, "problems", "problems")
    return [table(label, worst_first(found).head(_MOST_PROBLEMS), columns, note=note)]


def tools(found: Findings) -> Section:
    """Which tools matter, fail and cost?"""
    section = Section("tools", "Which tools matter, fail and cost", plots.NO_CALLS)
    if found.tools.is_empty():
        return section
    section.lead = "The busiest tools first. Select a column's heading to sort by it."
    section.figures = drawn(plots.tools(found), plots.errors(found), plots.tokens(found))
    costs = found.context_cost
    rows = found.tools.head(_MOST_TOOLS).join(
        costs.select("tool_name", "context_tokens"), on="tool_name", how="left", maintain_order="left"
    )
    whole = "{:,.0f}".format
    columns = [
        _TOOL,
        Column("calls", "Calls"),
        _CONVERSATIONS,
        Column("errors", "Failures", tone=lambda _: "bad"),
        Column("error_rate", "Error rate", tone=lambda _: "bad"),
        Column("result_tokens", "Results", unit="est. tokens"),
        Column("result_tokens_p95", "p95 result", unit="est. tokens", write=whole),
        Column("context_tokens", "Re-read", unit="est. tokens"),
        Column("duration_p50", "Median time", unit="seconds", write=seconds),
        Column("duration_p95", "p95 time", unit="seconds", write=seconds),
    ]
    note = first_of(found.tools, _MOST_TOOLS, "tools", "tools") + (
        "Re-read is each result's tokens times the later model calls that had it in their context."
        if found.counted
        else "Tokens are left out because they were not counted."
    )
    section.tables = [table("Tools", rows, columns, note=note), *_oddities(found.tools)]
    if len(costs) and (top := costs.row(0, named=True))["context_tokens"]:
        section.highlight = (
            "Most re-read",
            f"Results of {shortened(top['tool_name'], 60)} are re-read for about "
            f"{compact(top['context_tokens'])} tokens, {percent(top['share'])} of all re-reading.",
        )
    return section


def _oddities(tools: pl.DataFrame) -> list[Table]:
    nouns = {
        "unanswered": "unanswered call",
        "orphan_results": "orphan result",
        "invalid_arguments": "malformed call",
    }
    seen = {name: count(number, noun) for name, noun in nouns.items() if (number := int(tools[name].sum()))}
    if not seen:
        return []
    rows = tools.filter(pl.sum_horizontal(*seen) > 0).sort(-pl.sum_horizontal(*seen), maintain_order=True)
    columns = [
        _TOOL,
        Column("calls", "Calls"),
        *(Column(name, f"{nouns[name]}s".capitalize()) for name in seen),
    ]
    note = first_of(rows, _MOST_ODD_TOOLS, "tools", "tools")
    note += "An orphan result answers no logged call. A malformed call's arguments are not a JSON object."
    return [table(", ".join(seen.values()), rows.head(_MOST_ODD_TOOLS), columns, note=note, folded=True)]


def failures(found: Findings, excerpts: Excerpts | None) -> Section:
    """Why do tools fail?"""
    section = Section("failures", "Why they fail", plots.NO_FAILURES)
    if not found.totals["errors"]:
        return section
    rows = found.failures.head(_MOST_FAILURES)
    section.lead = (
        f"{count(found.totals['errors'], 'failure')} of {count(len(found.failures), 'kind')}, "
        f"in {count(found.totals['failing'], 'conversation')}. "
    ) + ("Ids, numbers, dates and paths are masked to group them." if excerpts else "Their text is left out.")
    columns = [
        _TOOL,
        *([Column("signature", "Error", "code")] if excerpts else []),
        Column("count", "Failures"),
        _CONVERSATIONS,
        Column("retried", "Retried"),
        Column("recovery_rate", "Recovered", unit="of retried"),
    ]
    links = examples.failure_links(found.dataset, rows, excerpts) if excerpts else examples.unlinked(rows)
    note = first_of(found.failures, _MOST_FAILURES, "kinds", "failures")
    note += "A failure is retried if the agent calls that tool again, and recovered if that call succeeds."
    section.tables = [table("Failures", rows, columns, links=links, note=note)]
    top = rows.row(0, named=True)
    quoted = f" with “{shortened(top['signature'], 140)}”" if excerpts else " in the same way"
    sentence = f"{shortened(top['tool_name'], 60)} failed {count(top['count'], 'time')}{quoted}."
    section.highlight = ("Top failure", sentence)
    return section


def loops(found: Findings, excerpts: Excerpts | None) -> Section:
    """Where do agents loop?"""
    section = Section("loops", "Where agents loop", plots.NO_CALLS)
    if not found.totals["tool_calls"]:
        return section
    section.closing_figures = drawn(plots.transitions(found), plots.failing_steps(found))
    if found.loops.is_empty():
        section.lead = "No call is repeated, no two failures come in a row, and no pair of calls alternates."
        return section
    rows = found.loops.head(_MOST_LOOPS)
    links = examples.loop_links(found.dataset, rows, excerpts) if excerpts else examples.unlinked(rows)
    rows = rows.with_columns(
        pl.col("kind").replace(_LOOP_KINDS), tools=pl.Series([listed(names, 3) for names in rows["tools"]])
    )
    section.lead = "Calls repeated with the same arguments, failures in a row, and two calls that alternate."
    columns = [
        Column("tools", "Tools", "name"),
        Column("kind", "Kind", "word"),
        Column("count", "Loops"),
        _CONVERSATIONS,
        Column("calls", "Calls"),
        Column("longest", "Longest", unit="calls"),
        Column("tokens", "Spent", unit="est. tokens"),
    ]
    note = first_of(found.loops, _MOST_LOOPS, "rows", "loops") + "One call can be in loops of several kinds."
    section.tables = [table("Loops", rows, columns, links=links, note=note)]
    top = rows.row(0, named=True)
    section.highlight = (
        "Top loop",
        f"{top['kind']}: {top['tools']}, {count(top['calls'], 'call')} "
        f"in {count(top['conversations'], 'conversation')}.",
    )
    return section


def usage(found: Findings) -> Section:
    """How much use is there over time, and what was billed?"""
    section = Section("usage", "Use over time", plots.NO_TIMES_OR_USAGE)
    models, timed, conversations = found.models, found.totals["timed"], found.totals["conversations"]
    if not timed and models.is_empty():
        return section
    billed = found.totals["billed"]
    times = f"Times are logged in {_some(timed, conversations)}" if timed else "These logs hold no times"
    billing = (
        f"billed tokens are logged in {_some(billed, conversations)}" if billed else "no billed tokens are"
    )
    section.lead = f"{times}; {billing}."
    section.figures = drawn(plots.activity(found), plots.billed(found) or plots.models(found))
    if models.is_empty():
        return section
    columns = [
        Column("model", "Model", "name"),
        Column("requests", "Requests"),
        _CONVERSATIONS,
        Column("input_tokens", "Input", unit="billed tokens"),
        Column("output_tokens", "Output", unit="billed tokens"),
        Column("cache_hit_rate", "Cached", unit="of input"),
        Column("cost", "Cost", unit="est. USD", write=dollars),
    ]
    unpriced = models.filter(pl.col("unpriced_requests") > 0)["model"]
    note = first_of(models, _MOST_MODELS, "models", "usage") + "Cost is billed tokens at list prices."
    note += f" No price is known for {listed(unpriced)}." if len(unpriced) else ""
    section.tables = [table("Models", models.head(_MOST_MODELS), columns, note=note)]
    return section


def _some(number: int, conversations: int) -> str:
    return (
        "every conversation" if number == conversations else f"{number:,} of {conversations:,} conversations"
    )


def conversations(found: Findings, excerpts: Excerpts | None) -> Section:
    """Which conversations are worth reading?"""
    section = Section("conversations", "Which conversations to read", "There are no conversations.")
    if not found.totals["conversations"]:
        return section
    sizes = found.dataset.scan("messages").group_by(KEY).agg(tokens=pl.col("token_count").sum())
    each = (
        found.dataset.scan("conversations")
        .select(KEY, "conversation_id", "model", "messages", "tool_calls", "errors")
        .join(sizes, on=KEY, how="left", maintain_order="left")
        .with_columns(tokens=pl.when(found.counted).then("tokens"))
        .collect()
    )
    reasons = [
        ("errors", "Most failures", 5),
        ("tool_calls", "Most calls", 3),
        ("tokens", "Most tokens", 3) if found.counted else ("messages", "Most messages", 3),
    ]
    rows = pl.concat(
        each.filter(pl.col(name) > 0)
        .sort(name, descending=True, maintain_order=True)
        .head(most)
        .with_columns(why=pl.lit(why))
        for name, why, most in reasons
    ).unique(KEY, keep="first", maintain_order=True)
    section.lead = "Those with the most failures, calls and text. " + (
        "Their transcripts follow, with those of the examples above."
        if excerpts
        else "Transcripts are left out."
    )
    columns = [
        Column("conversation_id", "Conversation", "name"),
        Column("why", "Why", "word"),
        Column("model", "Model", "name"),
        Column("messages", "Messages"),
        Column("tool_calls", "Calls"),
        Column("errors", "Failures", tone=lambda _: "bad"),
        Column("tokens", "Text", unit="est. tokens"),
    ]
    links = [[excerpts.conversation(name)] for name in rows["conversation_id"]] if excerpts else []
    note = "“msgframe show” prints any conversation in full."
    section.tables = [table("Conversations", rows, columns, links=links, note=note)] if len(rows) else []
    return section
