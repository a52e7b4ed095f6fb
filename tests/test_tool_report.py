import pytest
from chat import call, calls, exchange, result

import msgframe as mf


def test_every_measure():
    broken = {"id": "3", "function": {"name": "f", "arguments": "{"}}
    first = [
        calls(call("f", "1"), call("f", "2"), broken, timestamp=100),
        result("1", "one", timestamp=101),
        result("2", "Error: two", timestamp=103),
        result("9", "stray", name="g"),
    ]
    report = mf.from_messages([first, exchange("f", "a b")]).tool_report()
    assert report.row(0, named=True) == pytest.approx(
        {
            "tool_name": "f",
            "calls": 4,
            "conversations": 2,
            "errors": 1,
            "error_rate": 0.25,
            "unanswered": 1,
            "orphan_results": 0,
            "invalid_arguments": 1,
            "argument_tokens": 4,
            "result_tokens": 6,
            "result_tokens_p50": 2,
            "result_tokens_p95": 2.9,
            "result_tokens_max": 3,
            "duration_p50": 2,
            "duration_p95": 2.9,
        }
    )
    assert report.select("tool_name", "calls", "orphan_results", "error_rate").row(1) == ("g", 0, 1, None)


def test_uncounted_tokens_are_null():
    report = mf.from_messages([exchange()], tokens=False).tool_report()
    assert set(report.select("^.*tokens.*$").row(0)) == {None}


def test_by_model_period_or_nested_field():
    records = [
        {"model": model, "created": f"2025-01-0{day}", "info": {"team": team}, "messages": exchange()}
        for model, day, team in [("a", 1, "x"), ("a", 2, "x"), ("b", 2, None)]
    ]
    logs = mf.from_messages(records)
    assert logs.tool_report(by="model").select("model", "calls").rows() == [("a", 2), ("b", 1)]
    assert [day.day for day in logs.tool_report(by="day")["day"]] == [2, 1]
    assert logs.tool_report(by="info.team").select("info.team", "calls").rows() == [("x", 2), (None, 1)]
    assert len(logs.tool_report(by=["model", "day"])) == 3
    with pytest.raises(mf.UsageError, match="info"):
        logs.tool_report(by="taem")
