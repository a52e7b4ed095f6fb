import json
import re
from html.parser import HTMLParser

import polars as pl
import pytest
from chat import call, calls, exchange, result, says, user

import msgframe as mf

MEGABYTE = 1_000_000


class Page(HTMLParser):
    """A report's text, by the id of each element that holds it."""

    def __init__(self, path):
        super().__init__()
        self.html = path.read_text(encoding="utf-8")
        self.size = path.stat().st_size
        self.links, self.ids, self._open, self._texts = [], [], [], {None: []}
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if "id" in attributes:
            self.ids.append(attributes["id"])
        if tag == "a":
            self.links.append((self._open_ids(), attributes["href"].removeprefix("#")))
        if tag not in ("meta", "link"):
            self._open.append((tag, attributes.get("id")))

    def handle_endtag(self, tag):
        assert self._open.pop()[0] == tag

    def handle_data(self, data):
        if self._open and self._open[-1][0] not in ("style", "script"):
            for name in (None, *self._open_ids()):
                self._texts.setdefault(name, []).append(data)

    def _open_ids(self):
        return [name for _, name in self._open if name]

    def text(self, name=None):
        return " ".join(" ".join(self._texts[name]).split())

    def targets(self, section):
        return [target for around, target in self.links if section in around]


@pytest.fixture
def report(tmp_path):
    def write(logs, **options):
        logs = logs if isinstance(logs, mf.Logs) else mf.from_messages(logs)
        page = Page(logs.report(tmp_path / "report.html", **options))
        assert len(page.ids) == len(set(page.ids))
        assert {target for _, target in page.links} <= set(page.ids)
        assert page.size < 5 * MEGABYTE
        return page

    return write


def step(name, outcome="ok", **arguments):
    return [calls(call(name, "c", **arguments)), result("c", outcome)]


def letters(number):
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


def test_it_answers_in_order_with_the_logs_numbers(report, examples):
    logs = mf.read(examples / "after.jsonl")
    page = report(logs, baseline=mf.read(examples / "before.jsonl"), title="Week 11")
    sections = ["overview", "changes", "tools", "failures", "loops", "usage", "conversations"]
    assert [name for name in page.ids if name in sections] == sections
    assert page.text().startswith("Week 11")
    failed, made = logs.tool_calls["is_error"].sum(), len(logs.tool_calls)
    assert f"Failed calls {failed / made:.1%} {failed} of {made} calls" in page.text("overview")
    refunds = logs.tool_calls.filter(tool_name="issue_refund")["is_error"]
    assert f"issue_refund Error rate Worse 17.0% {refunds.mean():.1%}" in page.text("changes")
    assert f"is more than the <n> paid {refunds.sum()} " in page.text("failures")
    assert f"gpt-4o {len(logs.messages.filter(role='assistant', model='gpt-4o'))} " in page.text("usage")


def test_each_failure_links_to_a_result_of_its_kind(report):
    page = report([[user(), *step("pay", "Error: card 12 expired"), *step("pay", "Error: no funds")]])
    first, second = map(page.text, page.targets("failures"))
    assert "Failed" in first
    assert "Error: card 12 expired" in first
    assert "Error: no funds" in second


def test_a_long_conversation_is_cut_around_what_is_linked(report):
    messages = [message for number in range(5000) for message in step("read", page=number)]
    messages[7000:7000] = step("poll", job="far apart")
    messages[6000:6000] = step("save", "Error: disk full")
    messages[5000:5000] = [*step("ping"), *step("pong")] * 2
    messages[3000:3000] = step("poll", job="far apart")
    page = report([[user("The opening"), *messages, says("The ending")]])
    assert "Error: disk full" in page.text(*page.targets("failures"))
    assert {page.text(target).split()[2] for target in page.targets("loops")} == {"ping", "pong", "poll"}
    transcript = page.text("c1")
    assert transcript.count('poll in a loop {"job": "far apart"}') == 2
    assert "The opening" in transcript
    assert "The ending" in transcript
    left_out = sum(
        int(number.replace(",", "")) for number in re.findall(r"([\d,]+) steps? left out", transcript)
    )
    assert left_out + page.html.count('<div class="role') == len(messages) // 2 + 2


def test_unpaired_calls_and_results_are_shown_as_such(report):
    page = report([[user(), result("x", "Error: stray", name="old"), calls(call("new", "c"))]])
    assert "old no call logged" in page.text(*page.targets("failures"))
    assert "no result logged" in page.text("c1")
    assert "1 unanswered call, 1 orphan result" in page.text("tools")


def test_a_huge_result_keeps_its_ends_and_says_what_is_missing(report):
    output = "Error: first words\n" + "line of output\n" * 400_000 + "last words"
    page = report(mf.from_messages([exchange(outcome=output)], tokens=False))
    assert f"{len(output) - 6000:,} characters left out" in page.text("c1")
    assert "last words" in page.text("c1")
    assert page.size < MEGABYTE


def test_many_distinct_things_are_cut_and_counted(report, jsonl):
    records = [
        {
            "model": f"model_{letters(number % 70)}",
            "messages": [
                user() | {"timestamp": f"{2000 + number % 20}-01-01T00:00:00Z"},
                *step(f"tool_{letters(number)}", "Error: no") * 2,
                says(usage={"prompt_tokens": 10, "completion_tokens": 1}),
            ],
        }
        for number in range(1500)
    ]
    path = jsonl(records)
    path.write_text(path.read_text() + "{broken\n" * 2000)
    page = report(mf.read(path))
    for words in (
        "2,000 records of the logs could not be read",
        "The first 50 of 2,000 problems",
        "The first 200 of 1,500 tools",
        "top 10 of 1,500 tools",
        "The first 25 of 1,500 kinds",
        "The first 15 of 3,000 rows",
        "The first 50 of 70 models",
        "the last 60 only",
    ):
        assert words in page.text()


def test_text_that_grows_when_escaped_still_fits(report):
    noise = '"\u202e' * 1000

    def conversation(number):
        name = f"{letters(number)}{noise[:200]}"
        others = [message for n in range(30) for message in step(name, noise, n=n, text=noise[:400])]
        return [*others, *step(name, f"Error: no\n{noise}") * (1 + number % 2)]

    logs = mf.from_messages([conversation(number) for number in range(60)], tokens=False)
    page = report(logs, baseline=logs)
    assert all("Error: no" in page.text(target) for target in page.targets("failures"))


def test_secrets_are_masked_wherever_they_are(report, jsonl):
    key, address = "sk-" + "Qz" * 15, "casey@example.org"
    straddling = "x " * 2245 + key + " y" * 2000
    messages = [
        user(straddling),
        says(key, reasoning_content=address, usage={"prompt_tokens": 5, "completion_tokens": 1}),
        {"role": address, "content": "Hello"},
        *step(key, f"Error: {key} is refused", to=address) * 2,
    ]
    path = jsonl([{"id": address, "model": address, "messages": messages}], f"{address}/log.jsonl")
    path.write_text(path.read_text() + "{broken\n")
    logs = mf.read(path)
    masked = report(logs, baseline=logs, title=f"For {address}")
    assert "Qz" not in masked.html
    assert "casey" not in masked.html
    assert "[API_KEY-" in masked.text("tools")
    plain = report(logs, redact=False)
    assert key in plain.text("failures")
    assert "Secrets are not masked" in plain.text()


def test_without_examples_no_conversation_text_remains(report, jsonl):
    messages = [user("zebra"), says("zebra"), *step("pay", "Error: zebra", zebra="zebra") * 2]
    logs = mf.read(jsonl([{"id": "one", "note": "zebra", "messages": messages}, {"zebra": ["zebra"]}]))
    page = report(logs, baseline=logs, examples=False)
    assert "zebra" not in page.html
    assert "pay failed 2 times" in page.text("overview")
    assert "one" in page.text("failures").split()
    assert not page.targets("failures")


def test_sections_without_data_say_why(report):
    page = report(mf.from_messages([exchange()], tokens=False))
    assert "they were not counted" in page.text("tools")
    assert "est. tokens" not in page.text()
    assert "No tool result is a failure" in page.text("failures")
    assert "No call is repeated" in page.text("loops")
    assert "neither times nor billed tokens" in page.text("usage")
    chat_only = mf.from_messages([[user(), says()]])
    page = report(chat_only, baseline=chat_only)
    assert "no tool calls" in page.text("tools")
    assert "neither side has tool calls" in page.text("changes")


def test_empty_logs_give_a_page(report):
    page = report([], baseline=mf.from_messages([exchange()]))
    assert "No conversations were found" in page.text()
    assert "one side has no conversations" in page.text("changes")


def test_tools_that_came_and_went_are_named(report):
    changes = report([exchange("fresh")], baseline=mf.from_messages([exchange("stale")])).text("changes")
    assert "fresh Calls per conversation New" in changes
    assert "stale Calls per conversation Gone" in changes


def test_it_follows_a_store_a_filter_and_your_own_verdict(report, examples, tmp_path):
    logs = mf.ingest(examples, tmp_path / "store").where(task="browse")
    page = report(logs.with_errors(pl.col("tool_name") == "search_catalog"))
    assert f"Conversations {len(logs)} " in page.text("overview")
    assert "search_catalog" in page.text(page.targets("failures")[0])
    assert "issue_refund" not in page.html


def test_real_logs(report, shared_logs, airline):
    assert "73 of 1,164 calls" in report(mf.read(airline)).text("overview")
    page = report(mf.read(shared_logs))
    assert all("Failed" in page.text(target) for target in page.targets("failures"))
    assert all("in a loop" in page.text(target) for target in page.targets("loops"))


def test_the_command(cli, examples, tmp_path):
    after, before = examples / "after.jsonl", examples / "before.jsonl"
    done = cli("report", after, "--baseline", before, "--since", "2025-03-10", "--no-examples", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    page = Page(tmp_path / "report.html")
    assert "120 conversations against 120" in page.text("changes")
    assert "carrier timeout" not in page.html


def test_the_command_masks_your_patterns_and_names_unread_records(cli, tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text(json.dumps({"messages": exchange(question="I am Quincy")}) + "\n{broken\n")
    done = cli("report", log, "--redact-pattern", "Quincy", "-o", tmp_path / "out.html")
    assert done.returncode == 3
    page = Page(tmp_path / "out.html")
    assert "I am [" in page.text("c1")
    assert "1 record of the logs could not be read" in page.text("overview")


def test_it_never_replaces_a_log(jsonl):
    log, earlier = (jsonl([{"messages": exchange()}], name) for name in ("log.jsonl", "earlier.jsonl"))
    for path in (log, earlier):
        with pytest.raises(mf.UsageError, match="one of the logs"):
            mf.read(log).report(path, baseline=mf.read(earlier))
