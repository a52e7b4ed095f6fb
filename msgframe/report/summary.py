"""What a Logs shows as a notebook cell's value."""

from msgframe.loading.dataset import Dataset
from msgframe.report.findings import Findings
from msgframe.report.overview import overview
from msgframe.report.tables import Column, table
from msgframe.report.templating import templates

_MOST_TOOLS = 8
_COLUMNS = [
    Column("tool_name", "Tool", "name"),
    Column("calls", "Calls"),
    Column("errors", "Failures"),
    Column("error_rate", "Error rate"),
    Column("result_tokens", "Result tokens (est.)"),
]


def summary_html(dataset: Dataset) -> str:
    """Return the totals and the busiest tools, in the notebook's own colours."""
    found = Findings(dataset)
    return (
        templates()
        .get_template("summary.html")
        .render(
            overview=overview(found),
            tools=table("Tools", found.tools.head(_MOST_TOOLS), _COLUMNS),
            more_tools=max(len(found.tools) - _MOST_TOOLS, 0),
            problems=len(dataset.problems),
        )
    )
