"""Tell a log in a format we do not know from a file that is no log."""

import re
from typing import Any

from msgframe.formats.base import UnreadableError

_NAMED = {
    "OpenTelemetry spans": {"resourceSpans", "resource_spans", "resourceLogs", "spanId", "span_id", "spans"},
    "a ChatGPT data export": {"current_node"},
    "an HTTP archive": {"startedDateTime"},
    "streamed chunks": {"delta"},
}
_LOG_WORD = re.compile(
    r"tool|function_?call|prompt|completion|messages|^role$|speaker|utterance|gen_ai|llm|^span|^trace|^observation",
    re.IGNORECASE,
)
_LOOKED_AT = 500


def unknown(record: Any, *, alone: bool) -> UnreadableError:
    """Describe a record that no format reads. `alone` says that it is its file's only one."""
    keys, item_keys = _keys(record)
    for name, marks in _NAMED.items():
        if not marks.isdisjoint(keys):
            return UnreadableError("unknown_format", f"looks like {name}, which msgframe does not read")
    fields = f"fields: {', '.join(list(record)[:8]):.200}" if isinstance(record, dict) else "not an object"
    # A settings file or summary may mention tools too, but not in a run of like records.
    if any(map(_LOG_WORD.search, item_keys if alone else keys)) or (
        isinstance(record, dict) and "messages" in record
    ):
        return UnreadableError("unknown_format", f"no messages in a known format ({fields})")
    return UnreadableError("no_messages", f"no messages ({fields})")


def _keys(record: Any) -> tuple[set[str], set[str]]:
    """Return the keys near the top of a record: all, and those of objects in lists."""
    keys: set[str] = set()
    item_keys: set[str] = set()
    queue = [(record, False)]
    for value, in_list in queue:
        if isinstance(value, dict):
            keys.update(value)
            if in_list:
                item_keys.update(value)
            children = list(value.values())
        else:
            children = value[:5] if isinstance(value, list) else []
        if len(queue) < _LOOKED_AT:
            queue += [
                (child, in_list or isinstance(value, list))
                for child in children
                if isinstance(child, dict | list)
            ]
    return keys, item_keys
