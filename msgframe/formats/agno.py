"""Agno messages, runs and sessions, in versions 1, 2 and 3."""

from collections.abc import Iterator

from msgframe.formats.base import Record, Shape
from msgframe.formats.blocks import result
from msgframe.formats.openai_chat import OpenAIChat
from msgframe.formats.usage import usage_of
from msgframe.formats.values import first, label, mapping, number, objects, seconds, unwrapped, without
from msgframe.rows import Fragment, Row

_MESSAGE_MARKS = {"from_history", "stop_after_tool_call", "tool_call_error", "tool_args"}
_SESSION_MARKS = {"session_data", "session_type", "agent_data", "team_data", "workflow_data"}
_NESTED_RUNS = ("member_responses", "step_executor_runs")
_RUN_FIELDS = (
    "agent_id",
    "agent_name",
    "team_id",
    "team_name",
    "workflow_id",
    "user_id",
    "status",
    "metadata",
)
# Agno stores each provider's counts as given.
_CACHE_APART = ("anthropic", "awsbedrock", "vertexai")
_REASONING_APART = ("google",)


class Agno(OpenAIChat):
    """A conversation is a session. History copies and team members stored twice count once."""

    name = "agno"

    def owns(self, record: Record) -> bool:
        if "session_id" in record and ("run_data" in record or not _SESSION_MARKS.isdisjoint(record)):
            return "messages" not in record
        if "runs" in record or "memory" in record:
            runs = objects(record.get("runs")) or objects(mapping(record.get("memory")).get("runs"))
            return _is_run(record) or any(map(_is_run, runs))
        return _is_run(record)

    def read(self, record: Record) -> Iterator[Fragment]:
        session = label(record.get("session_id"))
        if "run_data" in record:
            yield from self._run(
                mapping(unwrapped(record["run_data"])), session, number(record.get("run_index"))
            )
            return
        if _is_run(record):
            yield from self._run(record, session, None)
            return
        memory = mapping(unwrapped(record.get("memory")))
        runs = unwrapped(record.get("runs") or memory.get("runs") or [])
        if not isinstance(runs, list):
            raise ValueError("the session's runs are not a list")
        if not runs and memory.get("messages"):
            runs = [{"messages": memory["messages"]}]
        fields = {key: unwrapped(value) for key, value in without(record, "runs", "memory").items()}
        if runs:
            yield Fragment([], session, fields, format=self.name, group=f"agno:{session}", order=-1)
        for run in objects(runs):
            yield from self._run(mapping(run.get("response")) or run, session, None)

    def _run(
        self, run: Record, session: str | None, order: float | None, depth: int = 0
    ) -> Iterator[Fragment]:
        run_id = label(run.get("run_id"))
        session = session or run_id
        if order is None:
            order = seconds(run.get("created_at")) or 0
        durations = {
            label(tool.get("tool_call_id")): first(mapping(tool.get("metrics")), ("duration", "time"))
            for tool in objects(run.get("tools"))
        }
        provider = str(run.get("model_provider")).lower().replace(" ", "")
        rows: list[Row] = []
        for message in objects(run.get("messages")):
            if not message.get("from_history"):
                self._add(message, rows, provider)
        for place, row in enumerate(rows):
            if row.role == "system":
                row.key = f"agno:{session}:system:{row.content}"
            elif run_id:
                row.key = f"agno:{session}:{run_id}:{place}"
            if row.role == "tool" and row.duration is None:
                row.duration = number(durations.get(row.tool_call_id))
        yield Fragment(
            rows,
            session,
            {key: run[key] for key in _RUN_FIELDS if key in run},
            label(run.get("model")),
            format=self.name,
            group=f"agno:{session}" if session else "",
            order=order,
            # A member's run belongs after its leader's, where the nested copy puts it.
            is_copy=depth == 0 and bool(run.get("parent_run_id")),
        )
        for key in _NESTED_RUNS:
            for member in objects(run.get(key)):
                yield from self._run(member, session, order, depth + 1)

    def is_message(self, item: Record) -> bool:
        return "role" in item and not _MESSAGE_MARKS.isdisjoint(item)

    def speaks(self, shape: Shape) -> bool:
        return not _MESSAGE_MARKS.isdisjoint(shape.fields)

    def add(self, message: Record, rows: list[Row]) -> None:
        self._add(message, rows, provider="")

    def _add(self, message: Record, rows: list[Row], provider: str) -> None:
        if message.get("role") == "tool" and (combined := objects(message.get("tool_calls"))):
            # Older Gemini sessions answer parallel calls with one message.
            texts = message.get("content")
            for place, one in enumerate(combined):
                own = texts[place] if isinstance(texts, list) and place < len(texts) else texts
                rows.append(result(one.get("tool_call_id"), one.get("tool_name"), one.get("content", own)))
            return
        super().add(message, rows)
        row, metrics = rows[-1], mapping(message.get("metrics"))
        if row.role == "tool":
            # Agno calls any returned text a success, "Error: key not found" included.
            row.failed = row.failed or None
            row.duration = number(first(metrics, ("duration", "time")))
        elif row.role == "assistant" and (usage := usage_of(metrics)):
            cached = (usage.cache_read_tokens or 0) + (usage.cache_write_tokens or 0)
            if cached and (provider.startswith(_CACHE_APART) or cached > (usage.input_tokens or 0)):
                usage.input_tokens = (usage.input_tokens or 0) + cached
            if provider.startswith(_REASONING_APART) and usage.output_tokens == metrics.get("output_tokens"):
                usage.output_tokens = (usage.output_tokens or 0) + (usage.reasoning_tokens or 0)
            row.usage = usage

    def answered_id(self, message: Record) -> object:
        return None


def _is_run(record: Record) -> bool:
    if "run_id" not in record and "content_type" not in record:
        return False
    messages = objects(record.get("messages"))
    return ("run_id" in record and "content_type" in record and "role" not in record) or (
        bool(messages) and "from_history" in messages[0]
    )
