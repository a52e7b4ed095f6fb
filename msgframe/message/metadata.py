"""What a message cost, and the sources behind it."""

from collections.abc import Mapping
from typing import Any, ClassVar

from msgframe.message.base import Model


class MessageMetrics(Model):
    """Billed tokens, cost and seconds. Input tokens are those of the whole request, not of one message."""

    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0
    audio_input_tokens: int = 0
    audio_output_tokens: int = 0
    audio_total_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    cost: float | None = None
    duration: float | None = None
    time_to_first_token: float | None = None
    provider_metrics: dict[str, Any] | None = None

    _agno_1_names: ClassVar[Mapping[str, str]] = {
        "input_audio_tokens": "audio_input_tokens",
        "output_audio_tokens": "audio_output_tokens",
        "audio_tokens": "audio_total_tokens",
        "cached_tokens": "cache_read_tokens",
        "time": "duration",
    }


class MessageReferences(Model):
    """What a retrieval query found, and how many seconds it took."""

    query: str
    references: list[dict[str, Any] | str] | None = None
    time: float | None = None


class UrlCitation(Model):
    """A web page that the model cited."""

    url: str | None = None
    title: str | None = None


class DocumentCitation(Model):
    """A passage that the model cited."""

    document_title: str | None = None
    cited_text: str | None = None
    file_name: str | None = None


class Citations(Model):
    """The sources that the model named; `raw` is the provider's own form."""

    raw: Any = None
    search_queries: list[str] | None = None
    urls: list[UrlCitation] | None = None
    documents: list[DocumentCitation] | None = None
