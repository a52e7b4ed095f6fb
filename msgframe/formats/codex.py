"""Codex rollouts."""

from collections.abc import Iterator

from xxhash import xxh3_64_hexdigest

from msgframe.formats.base import Format, Record
from msgframe.formats.openai_responses import OpenAIResponses
from msgframe.formats.usage import usage_of
from msgframe.formats.values import label, mapping, seconds, without
from msgframe.rows import Fragment, Row

_LINE_TYPES = {"session_meta", "response_item", "event_msg", "turn_context", "compacted"}


class Codex(Format):
    """A conversation is a session. Only the first line names it, so a rollout is read from its start.

    A fork opens with a copy of its parent's lines. Rows are keyed on the original session and on all that
    came before them, so the copies count once.
    """

    name = "codex"
    splittable = False
    _items = OpenAIResponses()

    def __init__(self) -> None:
        self._start({})

    def _start(self, meta: Record) -> None:
        self._session = label(meta.get("id"))
        self._origin = label(meta.get("forked_from_id")) or self._session
        self._model: str | None = None
        self._history = ""
        self._total: object = None
        self._replies = 0
        self._speaking = False
        self._billed_reply = -1
        self._last_reply: int | None = None

    def owns(self, record: Record) -> bool:
        kind = record.get("type")
        return (
            "payload" in record
            and isinstance(kind, str)
            and (kind in _LINE_TYPES or self._session is not None)
        )

    def read(self, record: Record) -> Iterator[Fragment]:
        kind, payload = record["type"], mapping(record["payload"])
        rows: list[Row] = []
        fields = None
        if kind == "session_meta":
            named = label(payload.get("id"))
            if named != self._session and self._session and not self._history:
                self._origin = label(payload.get("forked_from_id")) or named
            elif named not in (self._session, self._origin):
                self._start(payload)
                fields = without(payload, "id", "instructions", "base_instructions")
        elif kind == "turn_context":
            self._model = label(payload.get("model")) or self._model
        elif kind == "response_item" and payload.get("type") != "ghost_snapshot":
            rows = self._item(payload)
        elif payload.get("type") == "token_count":
            rows = self._usage(mapping(payload.get("info")))
        for row in rows:
            row.created_at = seconds(record.get("timestamp"))
            row.model = self._model if row.role == "assistant" else None
        group = f"codex:{self._session}" if self._session else ""
        yield Fragment(
            rows, self._session, fields, format=self.name, group=group, is_copy=self._origin != self._session
        )

    def _item(self, item: Record) -> list[Row]:
        rows: list[Row] = []
        self._items.add(item, rows)
        for row in rows:
            said = f"{self._history}{row.role}{row.content}{row.tool_call_id}{item.get('call_id')}"
            self._history = xxh3_64_hexdigest(said.encode(errors="replace"))
            row.key = self._key(self._history)
            if row.role == "assistant":
                row.part_of = f"{self._session}:{self._replies}"
                self._speaking, self._last_reply = True, self._replies
            elif self._speaking or row.role != "tool":
                self._replies += 1
                self._speaking = False
            if row.role == "user":
                self._last_reply = None
        return rows

    def _usage(self, info: Record) -> list[Row]:
        """Bill a reply once. Some versions log the count before the reply's items, and others after."""
        usage, total = usage_of(info.get("last_token_usage")), info.get("total_token_usage")
        if usage is None or (total is not None and total == self._total):
            return []
        self._total = total
        if self._last_reply is not None and self._last_reply > self._billed_reply:
            self._billed_reply = self._last_reply
        else:
            self._replies += self._billed_reply == self._replies
            self._billed_reply, self._speaking = self._replies, False
        key = self._key(f"{usage}{usage_of(total) or self._history}")
        return [Row("assistant", usage=usage, key=key, part_of=f"{self._session}:{self._billed_reply}")]

    def _key(self, name: str) -> str | None:
        return self._origin and f"codex:{self._origin}:{name}"
