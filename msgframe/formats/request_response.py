"""Request/response logs, as gateways write them: every request resends the conversation so far."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from xxhash import xxh3_64, xxh3_64_intdigest

from msgframe.formats.base import Format, Record
from msgframe.formats.messages import system_prompt
from msgframe.formats.values import (
    CONVERSATION_ID_KEYS,
    TIME_KEYS,
    first,
    label,
    mapping,
    seconds,
    unwrapped,
    without,
)
from msgframe.jsontext import canonical_arguments
from msgframe.rows import Conversation, Fragment, Row, widened

_REQUEST_KEYS = (
    "request",
    "request_body",
    "requestBody",
    "body",
    "input",
    "kwargs",
    "responses_create_params",
)
_RESPONSE_KEYS = ("response", "response_body", "responseBody", "output", "completion", "result")
_BODY_KEYS = ("body", "inputBodyJson", "outputBodyJson")
_HISTORY_KEYS = ("messages", "contents", "input")
EXCHANGE_KEYS = frozenset([*_RESPONSE_KEYS, "choices"])

# The same calls come again in each request.
_canonical = lru_cache(maxsize=256)(canonical_arguments)


def body_of(holder: Any) -> Record:
    """Return a request or response without the HTTP details around it."""
    found = mapping(unwrapped(holder))
    return mapping(unwrapped(first(found, _BODY_KEYS))) or found


def history_of(request: Record) -> list[Any] | None:
    """Return the messages that a request sends, or None if it is not a model request."""
    history = unwrapped(first(request, _HISTORY_KEYS))
    if isinstance(history, str):
        history = [{"role": "user", "content": history}]
    return [*system_prompt(request), *history] if isinstance(history, list) else None


class RequestResponse(Format):
    """A request that extends an earlier exchange continues its conversation."""

    name = "request_response"

    def owns(self, record: Record) -> bool:
        return not EXCHANGE_KEYS.isdisjoint(record) and self._exchange(record) is not None

    def _exchange(self, record: Record) -> tuple[Record, Record, list[Record], str] | None:
        """Find the request, the response, its messages and the field that holds it."""
        requests = [record, *(body_of(record[key]) for key in _REQUEST_KEYS if key in record)]
        request = next((one for one in requests if self._is_request(one)), None)
        if request is None:
            return None
        for key in _RESPONSE_KEYS:
            response = body_of(record.get(key))
            if reply := self.dialects.reply(response):
                return request, response, reply, key
            if response.get("role") == "assistant":
                return request, response, [{"usage": record.get("usage"), **response}], key
        if "choices" in record and (reply := self.dialects.reply(record)):
            return request, record, reply, "choices"
        # A refused request still resends its history, which must not count again.
        refused = body_of(record.get("response")).get("error") or (
            "response" in record and not record["response"] and (record.get("error") or "request" in record)
        )
        return (request, {}, [], "") if refused else None

    def _is_request(self, request: Record) -> bool:
        history = unwrapped(first(request, _HISTORY_KEYS))
        return self.dialects.is_message_list(history) or (isinstance(history, str) and "model" in request)

    def read(self, record: Record) -> Iterator[Conversation]:
        exchange = self._exchange(record)
        assert exchange is not None
        request, response, reply, response_key = exchange
        history = history_of(request) or []
        own_id = label(first(record, CONVERSATION_ID_KEYS))
        model = label(first(request, ("model", "modelId")) or first(record, ("model", "modelId")))
        sent_at = seconds(first(record, TIME_KEYS))
        fields = without(request, *_HISTORY_KEYS, *_REQUEST_KEYS, response_key) | without(
            record, *_HISTORY_KEYS, *_REQUEST_KEYS, response_key
        )
        if "responses_create_params" in record:
            # A training rollout is a whole conversation, and many may start from one prompt.
            yield Conversation([*history, *reply], own_id, fields, model, sent_at)
            return
        asked, answered = widened(self.dialects.rows(history)[0]), widened(self.dialects.rows(reply)[0])
        for row in answered:
            row.created_at = row.created_at or sent_at
        previous = label(request.get("previous_response_id"))
        opening = _key_histories([*asked, *answered], own_id, previous)
        yield Fragment(
            [*asked, *answered],
            own_id or opening[:12],
            fields,
            model,
            sent_at,
            format=self.name,
            group=f"exchange:{opening}",
            replies=len(answered),
            response_id=label(first(response, ("id", "responseId", "response_id"))),
            continues=previous,
        )


def _key_histories(rows: list[Row], own_id: str | None, previous: str | None) -> str:
    """Key each row on all that was said up to it, and on itself. Return the key of the first reply.

    A response is not JSON-equal to its echo in the next request, so only role, text and calls count.
    """
    history = xxh3_64(f"{own_id}:{previous}".encode(errors="replace"))
    seed = xxh3_64_intdigest(str(own_id).encode(errors="replace"))
    opening = None
    for row in rows:
        said = f"\0{row.role}\0{(row.content or '').strip()}"
        ids = ""
        for call in row.tool_calls or ():
            said += f"\0{call.function.name}\0{_canonical(call.function.arguments)}"
            ids += f"\0{call.id}"
        history.update(said.encode("utf-8", "replace"))
        row.key = history.hexdigest()
        # Agents shorten old results, so a result is known by the call that it answers.
        row.said = xxh3_64_intdigest((row.tool_call_id or said + ids).encode("utf-8", "replace"), seed)
        if opening is None and row.role == "assistant":
            opening = row.key
    return opening or history.hexdigest()
