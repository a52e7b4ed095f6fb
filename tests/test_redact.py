import json
import re

import polars as pl
import pytest
from chat import call, calls, result, says, user
from hypothesis import given
from hypothesis import strategies as st
from steps import steps

import msgframe as mf
from msgframe.analysis.redaction import mask

FRAMES = ["conversations", "messages", "tool_calls", "tool_results", "problems"]
BODY = "Zq7x" * 9
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}{BODY}\n{BODY}/+==\n-----END RSA PRIVATE KEY-----"
SECRETS = [
    *(
        prefix + BODY
        for prefix in ["sk-", "sk-ant-api03-", "sk_live_", "ghp_", "hf_", "xoxb-", "AIza", "Bearer "]
    ),
    "AKIA" + BODY[:16].upper(),
    f"eyJ{BODY}.{BODY}.{BODY}",
    f"Authorization: Basic {BODY}/{BODY}==",
    f"OPENAI_API_KEY={BODY}",
    f'{{"x-api-key": "{BODY}"}}',
    f'{{"password": "{BODY} !{BODY}"}}',
    f"{BODY}@example.com",
    f"{BODY}ö.{BODY}+tag@mail.example.org",
    PEM,
    PEM[:90],
    json.dumps(PEM.splitlines()[:2]),
]


def untagged(text):
    return re.sub(r"-[0-9a-f]{12}\]", "]", text)


def leaks(text):
    return "zq7x" in text.lower()


@pytest.mark.parametrize("secret", SECRETS)
def test_masks_next_to_escapes_at_any_depth(secret):
    for before in ["", " ", "\n", "\t", "\u201c", '"', "\\ ", "=", "\x1b[31m"]:
        text = f"{before}{secret}\n"
        for depth in range(3):
            masked = mask(text)
            assert not leaks(masked), text
            for _ in range(depth):
                masked = json.loads(masked)
            text = json.dumps(text).replace("/", "\\/")


@pytest.mark.parametrize(
    "text",
    [
        "task-runner-configuration-file",
        "the bearer authentication scheme",
        "x\n@pytest.mark.parametrize",
        "npm i left-pad@1.3.0",
        "api_key = os.environ['KEY']",
        '{"max_token": 1234567890123456789, "ask": ["Password: ", "next"]}',
    ],
)
def test_leaves_ordinary_text(text):
    for form in (text, json.dumps(text), json.dumps(json.dumps(text))):
        assert mask(form) == form


def test_keeps_what_surrounds_a_secret():
    assert untagged(mask(r"To a@b.co,c@d.org. CORP\joe@e.net")) == r"To [EMAIL],[EMAIL]. CORP\[EMAIL]"
    assert untagged(mask(f"a\n{PEM}\nb")) == "a\n[PRIVATE_KEY]\nb"


PIECES = st.sampled_from(
    [*SECRETS, *"\\\"'\n n@u:,é😀-1", "password", "token=", "bearer ", "@b.co", "secret"]
)
TEXTS = st.lists(PIECES, max_size=6).map("".join)


@given(
    st.recursive(
        TEXTS | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=6
    ),
    st.booleans(),
)
def test_json_stays_valid(value, ascii_only):
    for patterns in ((), [r"\d+", r'n.*"', r"\W"]):
        assert (
            list(json.loads(mask(json.dumps([value, True], ensure_ascii=ascii_only), patterns)))[-1] is True
        )


@pytest.fixture
def log(jsonl):
    def record(name):
        secret = f"line\nsk-{BODY}"
        chat = [
            user(secret) | {"name": f"{BODY}@example.com"},
            calls(call("send", f"{name}{BODY}@example.com", note=secret), reasoning_content=secret),
            result(f"{name}{BODY}@example.com", f"Error: {secret}"),
            says(),
        ]
        return {
            "id": f"{name}{BODY}@example.com",
            "extra": {f"{BODY}@a.org": secret, f"{BODY}@b.org": 1},
            "messages": chat,
        }

    path = jsonl([record("ann"), record("bob")], f"{BODY}@example.com/log.jsonl")
    path.write_text(path.read_text() + "not json\n")
    return path


@pytest.mark.parametrize("stored", [False, True])
def test_masks_every_frame_and_the_originals(log, tmp_path, stored):
    logs = mf.ingest(log, tmp_path / "store") if stored else mf.read(log)
    safe = logs.redact()
    for frame in FRAMES:
        assert leaks(getattr(logs, frame).write_json())
        assert not leaks(getattr(safe, frame).write_json())
    for suffix in ("jsonl", "json", "csv", "md"):
        assert not leaks(safe.write(tmp_path / f"out.{suffix}").read_text())
    again = mf.read(tmp_path / "out.jsonl")
    assert list(again) == list(safe)
    assert len(json.loads(again.conversations["metadata"][0])["extra"]) == 2
    assert not leaks(safe[next(iter(safe))].export("json"))


def test_ids_stay_distinct_and_joinable(log):
    safe = mf.read(log).redact()
    assert len(set(safe)) == 2
    assert (
        len(safe.tool_calls.join(safe.tool_results, on=["conversation_id", "call_index", "tool_call_id"]))
        == 2
    )
    assert safe.failures()["examples"].to_list() == [list(safe)]


def test_different_secrets_do_not_become_a_repeat():
    chat = steps(*[("send", "ok", {"to": f"{name}@example.com"}) for name in ("a", "b", "a")])
    assert mf.from_messages([chat]).redact().loops()["calls"].to_list() == [2]


@pytest.mark.parametrize(
    ("pattern", "value", "masked"),
    [
        (r"\bID\d+", {"a": "é😀\nID42 x"}, {"a": "é😀\n[REDACTED] x"}),
        (r"^(\w)\1$", {"a": "xx", "b": "xy"}, {"a": "[REDACTED]", "b": "xy"}),
        (r"(?<=pin )\d+", {"a": "pin 12"}, {"a": "pin [REDACTED]"}),
        (r"Müller\s+AG", {"a": "Müller\nAG"}, {"a": "[REDACTED]"}),
        (r"\d{16}", {"card": 4111111111111111, "n": 1}, {"card": None, "n": 1}),
        (r'"pin": "\d+"', {"pin": "12", "n": "12"}, {"pin": "[REDACTED]", "n": "12"}),
        (r"from \S+ at \d+", {"a": "from a@b.co at 5"}, {"a": "[REDACTED]"}),
    ],
)
def test_own_patterns_are_pythons_and_see_decoded_json(jsonl, tmp_path, pattern, value, masked):
    safe = mf.read(jsonl([{"id": "x", "extra": value, "messages": steps(("get", "ok", value))}])).redact(
        pattern
    )
    written = json.loads(untagged(safe.write(tmp_path / "out.jsonl").read_text()))
    assert json.loads(untagged(safe.tool_calls["arguments"][0])) == masked
    assert json.loads(untagged(safe.conversations["metadata"][0]))["extra"] == masked
    assert json.loads(written["messages"][1]["tool_calls"][0]["function"]["arguments"]) == masked
    assert written["extra"] == masked


def test_refuses_a_bad_pattern():
    with pytest.raises(mf.UsageError, match="Invalid pattern"):
        mf.from_messages([steps()]).redact(["("])


def test_search_sees_only_masked_text(log):
    assert mf.read(log).redact().filter(content=BODY).is_empty()
    assert len(mf.read(log).redact().where(pl.col("errors") > 0)) == 2


def test_command_masks_output_and_problems(cli, log):
    done = cli("export", log, "--redact-pattern", "line", "--where", f"id=ann{BODY}@example.com")
    assert (done.returncode, len(done.stdout.splitlines())) == (3, 1)
    assert not leaks(done.stdout + done.stderr)
    assert "line" not in done.stdout


def test_tags_repeat_between_runs_only_with_a_key(cli, log, monkeypatch):
    assert cli("export", log, "--redact").stdout != cli("export", log, "--redact").stdout
    monkeypatch.setenv("MSGFRAME_REDACTION_KEY", "a long random phrase")
    assert cli("export", log, "--redact").stdout == cli("export", log, "--redact").stdout
