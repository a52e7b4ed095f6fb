import altair as alt
import pytest
import vl_convert
from chat import call, calls, exchange, says, user

import msgframe as mf

CHARTS = ["tools", "errors", "tokens", "transitions", "usage"]


def rows(chart, having):
    return [row for data in chart.to_dict()["datasets"].values() for row in data if having in row]


def values(chart, key):
    return {(row[key], row["series"]): row["value"] for row in rows(chart, "series")}


@pytest.fixture(scope="module")
def small():
    unanswered = [user(), calls(call("pay", "c"))]
    return mf.from_messages([exchange("pay"), exchange("pay", "Error: no"), unanswered, exchange("look")])


@pytest.mark.parametrize("name", CHARTS)
def test_each_chart_draws_from_a_few_rows_without_text(examples, name):
    chart = getattr(mf.read(examples).plot, name)()
    assert isinstance(chart, alt.TopLevelMixin)
    spec = chart.to_dict()
    assert 0 < sum(map(len, spec["datasets"].values())) < 60
    assert "order_id" not in chart.to_json()
    assert spec["title"]["text"] in vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def test_a_notebook_gets_a_drawing_unless_you_choose_a_renderer(small):
    chart = small.plot.tools().properties(width=300)
    assert list(chart._repr_mimebundle_()) == ["image/svg+xml"]
    with alt.renderers.enable("html"):
        assert list(chart._repr_mimebundle_()) == ["text/html"]


def test_tools_and_errors(small):
    assert values(small.plot.tools(), "name") == {
        ("pay", "Succeeded"): 1,
        ("pay", "Failed"): 1,
        ("pay", "Unanswered"): 1,
        ("look", "Succeeded"): 1,
    }
    assert {(row["name"], row["figure"]) for row in rows(small.plot.errors(), "name")} == {
        ("pay", "1 · 33.3%")
    }


def test_tokens_are_marked_as_estimates(small):
    chart = small.plot.tokens()
    expected = small.tool_results.filter(tool_name="pay")["result_tokens"].sum()
    assert values(chart, "name")["pay", "Results"] == expected
    assert "Estimated" in chart.title.subtitle


def test_transitions_lump_rare_tools_together():
    logs = mf.from_messages([exchange(name) for name in "aabcdefghij"])
    steps = {row["step"]: row["count"] for row in rows(logs.plot.transitions(), "step")}
    assert steps["(start) → a"] == steps["(start) → (other tools)"] == steps["(other tools) → (end)"] == 2
    assert sum(steps.values()) == 22


def test_usage_keeps_empty_days_and_counts_cached_input_once():
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
    days = [[user(), says(usage=usage, timestamp=f"2025-03-0{day}T12:00:00Z")] for day in (1, 4, 4)]
    chart = mf.from_messages(days).plot.usage()
    assert chart.to_dict()["layer"][0]["encoding"]["x"]["scale"]["domain"] == [
        "1 Mar",
        "2 Mar",
        "3 Mar",
        "4 Mar",
    ]
    last = {series: value for (day, series), value in values(chart, "period").items() if day == "4 Mar"}
    assert last == {"Input": 80, "Cached input": 120, "Output": 14}


def test_usage_draws_what_the_logs_have():
    untimed = mf.from_messages(
        [[user(), says(model="own", usage={"prompt_tokens": 9, "completion_tokens": 2})]]
    )
    assert values(untimed.plot.usage(), "name") == {("own", "Input"): 9, ("own", "Output"): 2}
    unbilled = mf.from_messages([[user(), says(timestamp="2025-03-01T12:30:00Z")]])
    assert values(unbilled.plot.usage(), "period") == {("1 Mar 12:00", "Without"): 1}


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_of_nothing_says_so(name):
    spec = getattr(mf.from_messages([]).plot, name)().to_dict()
    assert "Nothing to draw" in vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def test_uncounted_tokens_are_not_drawn_as_zero():
    chart = mf.from_messages([exchange()], tokens=False).plot.tokens()
    assert chart.title.subtitle == "Tokens were not counted."


def test_the_summary_shows_totals_and_keeps_names_as_text():
    names = ["<script>", "<script>", *"abcdefghi"]
    html = mf.from_messages([exchange(name, "Error: no") for name in names])._repr_html_()
    assert "11 of 11 calls" in html
    assert "2 more tools" in html
    assert "&lt;script&gt;" in html
    assert "<script" not in html
    assert "No conversations" in mf.from_messages([])._repr_html_()
