"""Claude Code transcripts."""

from collections.abc import Iterator

from msgframe.formats.anthropic import Anthropic
from msgframe.formats.base import Format, Record
from msgframe.formats.values import label, seconds
from msgframe.rows import Fragment, Row

_BOOKKEEPING = {
    "summary": "leafUuid",
    "file-history-snapshot": "snapshot",
    "queue-operation": "operation",
}
_SESSION_FIELDS = ("cwd", "gitBranch", "version")


class ClaudeCode(Format):
    """A conversation is a session, with its sidechains and subagent files.

    One response is written as a line for each block, each repeating the usage so far. A resumed session
    starts with a copy of the lines it resumes.
    """

    name = "claude_code"
    _messages = Anthropic()

    def owns(self, record: Record) -> bool:
        kind = record.get("type")
        if not isinstance(kind, str) or "role" in record:
            return False
        if "sessionId" in record:
            return "messages" not in record
        return _BOOKKEEPING.get(kind) in record or (kind in ("user", "assistant") and "uuid" in record)

    def read(self, record: Record) -> Iterator[Fragment]:
        if record["type"] not in ("user", "assistant"):
            return
        message = record.get("message")
        if not isinstance(message, dict):
            raise ValueError("the line has no message")
        rows: list[Row] = []
        self._messages.add(message if "role" in message else {"role": record["type"], **message}, rows)
        timestamp, line_id, response = (
            record.get("timestamp"),
            label(record.get("uuid")),
            label(message.get("id")),
        )
        created_at = seconds(timestamp)
        for place, row in enumerate(rows):
            row.created_at = created_at
            if row.role == "tool" and created_at:
                row.key = f"claude:{created_at}:{row.tool_call_id}"
            elif line_id:
                row.key = f"claude:{line_id}:{place}"
        if rows[0].model == "<synthetic>":
            rows[0].model = rows[0].usage = None
        if response and rows[0].role == "assistant":
            rows[:1] = _parts(rows[0], f"claude:{response}")
        session = label(record.get("sessionId") or record.get("session_id"))
        fields = {key: record[key] for key in _SESSION_FIELDS if key in record}
        yield Fragment(rows, session, fields, format=self.name, group=f"claude:{session}" if session else "")


def _parts(line: Row, response: str) -> list[Row]:
    """Split a line so that its text, calls and usage each count once, however often they are rewritten."""
    parts = [
        Row("assistant", None, [call], key=f"{response}:{call.id}:{call.function.name}")
        for call in line.tool_calls or ()
    ]
    if line.content or line.reasoning:
        key = f"{response}:{line.content}:{line.reasoning}"
        parts.insert(0, Row("assistant", line.content, reasoning=line.reasoning, key=key))
    billed = (line.usage.input_tokens, line.usage.output_tokens) if line.usage else None
    parts.append(Row("assistant", usage=line.usage, problem=line.problem, key=f"{response}:{billed}"))
    for part in parts:
        part.part_of, part.model, part.created_at = response, line.model, line.created_at
    return parts
