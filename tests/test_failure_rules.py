import polars as pl
import pytest
from chat import call, calls, exchange, result

import msgframe as mf

FAILURES = [
    "Error: user not found",
    "Error",
    "  ERROR - no such table",
    "Error executing tool search: timeout",
    "Error 503",
    "\x1b[31mError: in red\x1b[0m",
    "failed in sandbox: exit code 1",
    "error: pathspec 'x' did not match",
    "Traceback (most recent call last):\n  File ...",
    "ValueError: bad amount",
    "requests.exceptions.ConnectionError: refused",
    "<tool_use_error>File does not exist</tool_use_error>",
    '{"error": "not found"}',
    '{\n  "id": 1,\n  "error": {"code": 404}\n}',
    '{"content": [], "isError": true}',
    "{'error': 'not found'}",
    '{"output": "sed: no such file", "metadata": {"exit_code": 1}}',
    "Exit code: 2\nWall time: 0.1 seconds\nOutput:\n",
    "Chunk ID: 4f\nWall time: 0.1 seconds\nProcess exited with code 127\nOutput:\n",
    "<returncode>1</returncode>",
]
SUCCESSES = [
    "",
    "No errors found",
    "Errors: 0",
    "Error handling in Go\n\nGo returns errors as values.",
    "ErrorBoundary.tsx\nApp.tsx",
    "error.log\nmain.py",
    'def f():\n    raise ValueError("Error: bad")',
    "app.log:12: Error: disk full",
    '{"error": null, "value": 1}',
    '{"error": false}',
    '{"error": ""}',
    '{"errors": 3}',
    '{"hits": [{"error": "quoted"}]}',
    '{"isError": false, "error": "a field of the data"}',
    '{"output": "Error: quoted", "metadata": {"exit_code": 0}}',
    '{"error": "cut sh',
    '{"error": 1, "deep": ' + "[" * 100_000 + "]" * 100_000 + "}x",
    "Exit code: 0\nOutput:\nExit code: 1",
]


def verdict(text, **fields):
    logs = mf.from_messages([[calls(call("f", "c")), result("c", text, **fields)]])
    return logs.tool_results.select("is_error", "error_source").row(0)


@pytest.mark.parametrize("text", FAILURES)
def test_text_that_reports_a_failure(text):
    assert verdict(text) == (True, "text")


@pytest.mark.parametrize("text", SUCCESSES, ids=lambda text: text[:40])
def test_text_that_only_mentions_one(text):
    assert verdict(text) == (False, None)


def test_a_flag_stands_either_way():
    assert verdict("fine", is_error=True) == (True, "flag")
    assert verdict("Error: quoted", is_error=False) == (False, None)


def test_agno_calls_every_returned_text_a_success():
    assert verdict("Error: key not found", tool_call_error=False) == (True, "text")


def test_your_own_rule_reaches_every_frame():
    corpus = [exchange(outcome="DENIED"), exchange(outcome="Error: harmless")]
    logs = mf.from_messages(corpus, is_error=pl.col("content") == "DENIED")
    assert logs.tool_results.select("is_error", "error_source").rows() == [(True, "custom"), (False, None)]
    assert logs.tool_calls["is_error"].to_list() == [True, False]
    assert logs.conversations["errors"].to_list() == [1, 0]
    assert logs.tool_report()["errors"].to_list() == [1]


def test_a_rule_must_be_true_or_false():
    with pytest.raises(mf.UsageError, match="true or false"):
        mf.from_messages([exchange()], is_error=pl.col("content"))
