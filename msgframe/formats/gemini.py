"""Gemini contents, and the sessions that the Agent Development Kit saves."""

from collections.abc import Iterator

from msgframe.formats.base import Format, Record, Shape
from msgframe.formats.blocks import add_call, add_reasoning, place, read_block, result, text_of
from msgframe.formats.openai_chat import start_row
from msgframe.formats.usage import usage_of
from msgframe.formats.values import TIME_KEYS, first, label, mapping, objects, seconds, without
from msgframe.jsontext import as_text
from msgframe.rows import Conversation, FreeformCall, Row

_CODE_TOOL = "code_execution"


class Gemini(Format):
    """Messages hold `parts`. The REST API spells keys in camelCase and the Python SDK in snake_case."""

    name = "gemini"

    def owns(self, record: Record) -> bool:
        return isinstance(record.get("events"), list) and ("app_name" in record or "appName" in record)

    def read(self, record: Record) -> Iterator[Conversation]:
        messages = [
            event["content"] | _stamp(event)
            for event in objects(record["events"])
            # A partial event is a streamed piece of the next whole one.
            if mapping(event.get("content")) and not event.get("partial")
        ]
        yield Conversation(messages, label(record.get("id")), without(record, "events"), format=self.name)

    def is_message(self, item: Record) -> bool:
        parts = item.get("parts")
        return isinstance(parts, list) and ("role" in item or (len(item) == 1 and bool(objects(parts))))

    def speaks(self, shape: Shape) -> bool:
        return "parts" in shape.fields

    def add(self, message: Record, rows: list[Row]) -> None:
        row = start_row(message.get("role") or "user")
        row.usage, row.model = usage_of(message.get("usage")), label(message.get("model"))
        row.created_at = seconds(first(message, TIME_KEYS))
        results: list[Row] = []
        parts = message.get("parts")
        if parts is None:
            parts = message.get("content") or []
        for part in parts if isinstance(parts, list) else [parts]:
            fields = mapping(part)
            if call := mapping(fields.get("functionCall") or fields.get("function_call")):
                add_call(row, call.get("id"), call.get("name"), call.get("args"))
            elif answer := mapping(fields.get("functionResponse") or fields.get("function_response")):
                response = answer.get("response")
                text = None if response is None else as_text(response)
                results.append(result(answer.get("id"), answer.get("name"), text))
            elif code := mapping(fields.get("executableCode") or fields.get("executable_code")):
                add_call(row, None, _CODE_TOOL, code.get("code"), FreeformCall)
            elif ran := mapping(fields.get("codeExecutionResult") or fields.get("code_execution_result")):
                results.append(
                    result(None, _CODE_TOOL, ran.get("output"), ran.get("outcome") != "OUTCOME_OK")
                )
            elif fields.get("thought"):
                add_reasoning(row, text_of(fields.get("text")))
            else:
                read_block(
                    {key: value for key, value in fields.items() if value is not None} if fields else part,
                    row,
                )
        place(row, results, rows)

    def reply(self, response: Record) -> list[Record] | None:
        candidates = objects(response.get("candidates"))
        if not any(
            "finishReason" in one or "finish_reason" in one or self._has_parts(one) for one in candidates
        ):
            return None
        messages = [{"role": "model", "parts": []} | mapping(one.get("content")) for one in candidates]
        return [*messages[:-1], messages[-1] | _stamp(response)]

    def _has_parts(self, candidate: Record) -> bool:
        return "parts" in mapping(candidate.get("content"))


def _stamp(holder: Record) -> Record:
    stamp = {
        "usage": first(holder, ("usageMetadata", "usage_metadata")),
        "model": first(holder, ("modelVersion", "model_version")),
        "timestamp": first(holder, ("timestamp", "createTime", "create_time")),
    }
    return {key: value for key, value in stamp.items() if value is not None}
