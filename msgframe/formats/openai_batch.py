"""OpenAI Batch input and output files, and Anthropic's, which have the same design."""

from collections.abc import Iterator

from msgframe.formats.base import Format, Record
from msgframe.formats.request_response import body_of, history_of
from msgframe.formats.values import label, mapping, without
from msgframe.rows import Fragment

_INPUT, _OUTPUT = 0, 1


class OpenAIBatch(Format):
    """Input and output share a `custom_id`. Batches reuse ids, so the nth input joins the nth output."""

    name = "openai_batch"

    def owns(self, record: Record) -> bool:
        return (
            "custom_id" in record
            and "messages" not in record
            and any(key in record for key in ("body", "params", "response", "result", "error"))
        )

    def read(self, record: Record) -> Iterator[Fragment]:
        custom_id = label(record["custom_id"])
        if request := mapping(record.get("body") or record.get("params")):
            side, messages = _INPUT, history_of(request)
            if messages is None:
                raise ValueError("the batch request holds no messages")
            fields = without(record, "body", "params") | without(request, "messages", "input")
        else:
            response = body_of(record.get("response")) or mapping(
                mapping(record.get("result")).get("message")
            )
            side, messages = _OUTPUT, self.dialects.reply(response)
            fields = without(record, "response", "result") if messages else record
        yield Fragment(
            messages or [],
            custom_id,
            fields,
            label(request.get("model")),
            format=self.name,
            group=f"batch:{custom_id}",
            order=side,
            side=side,
        )
