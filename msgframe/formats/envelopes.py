"""Find the message lists in a record of no particular format: the shallowest wins."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgframe.formats.base import Record, UnreadableError
from msgframe.formats.messages import Dialects, system_prompt
from msgframe.formats.values import CONVERSATION_ID_KEYS, TIME_KEYS, first, label, seconds, unwrapped, without
from msgframe.rows import Conversation

ID_KEYS = (*CONVERSATION_ID_KEYS, "id", "instance_id", "uuid", "trace_id")
MODEL_KEYS = ("model", "model_name", "modelId", "model_id")

_SURE_KEYS = ("messages", "traj")
_USUAL_KEYS = (
    *_SURE_KEYS,
    "history",
    "conversation",
    "conversations",
    "trajectory",
    "contents",
    "chat",
    "dialog",
)
_HALVES = (["completion", "prompt"], ["input", "output"])
_DEEPEST = 32


class _Place(NamedTuple):
    path: tuple[str, ...]
    value: Any
    envelope: Record
    """The nearest list item, or the record, that holds it."""
    inner: tuple[str, ...]
    """Its path within the envelope."""
    inherited: Record


def describe(messages: Any, fields: Record, metadata: Any) -> Conversation:
    """Make a conversation with the id, model and time that its envelope gives."""
    named, model, started = first(fields, ID_KEYS), first(fields, MODEL_KEYS), first(fields, TIME_KEYS)
    return Conversation(messages, label(named), metadata, label(model), seconds(started))


class Envelopes:
    """Searches records breadth first."""

    def __init__(
        self, dialects: Dialects, messages_key: str | None, neighbours: Callable[[], list[Any]]
    ) -> None:
        self._dialects = dialects
        self._wanted = tuple(messages_key.replace("[]", "").strip(".").split(".")) if messages_key else None
        self._neighbours = neighbours
        self._neighbour_paths: set[tuple[str, ...]] | None = None

    def read(self, record: Record) -> Iterator[Conversation]:
        """Yield the record's conversations; then raise if another list could have been meant."""
        found, empty = self._search(record)
        if not found:
            usual = [place for place in empty if place.path[-1] in _USUAL_KEYS or self._is_used(place.path)]
            found = usual[:1]
        paths = sorted({place.path for place in found})
        if len(paths) > 1 and not self._wanted:
            if len(found) == 2 and [path[-1] for path in paths] in _HALVES:
                start, end = sorted(found, key=lambda place: place.path[-1] in ("completion", "output"))
                rest = _removed(end.envelope, end.inner)
                yield self._conversation(start._replace(value=start.value + end.value, envelope=rest))
                return
            if any(place.value != found[0].value for place in found):
                yield from (self._conversation(place) for place in found if place.path[-1:] == ("messages",))
                names = ", ".join(".".join(path) for path in paths[:6])
                raise UnreadableError(
                    "ambiguous", f"several fields hold messages ({names}); choose one with messages_key"
                )
            found = found[:1]
        for place in found:
            conversation = self._conversation(place)
            if len(found) > 1:
                is_own = place.inner and not place.envelope is found[0].envelope is found[-1].envelope
                conversation.original = place.inherited | place.envelope if is_own else place.value
            yield conversation

    def _search(self, record: Record) -> tuple[list[_Place], list[_Place]]:
        level, empty = [_Place((), record, record, (), {})], []
        for _ in range(_DEEPEST):
            found, sure, deeper = [], [], []
            for place in (child for parent in level for child in self._children(parent)):
                named = self._wanted is None or place.path[-len(self._wanted) :] == self._wanted
                if named and self._dialects.is_message_list(place.value):
                    found.append(place)
                elif named and place.value == []:
                    empty.append(place)
                    if self._wanted or place.path[-1] in _SURE_KEYS:
                        sure.append(place)
                else:
                    deeper.append(place)
            if found:
                paths = {place.path for place in found}
                blanks = [place for place in empty if place.path in paths]
                return (self._in_order(level, paths) if blanks else found), empty
            if sure or not deeper:
                return sure, empty
            level = deeper
        return [], empty

    def _in_order(self, level: list[_Place], paths: set[tuple[str, ...]]) -> list[_Place]:
        return [
            place
            for parent in level
            for place in self._children(parent)
            if place.path in paths and (place.value == [] or self._dialects.is_message_list(place.value))
        ]

    def _children(self, parent: _Place) -> Iterator[_Place]:
        if isinstance(parent.value, dict):
            for key, value in parent.value.items():
                if isinstance(value, str) and (key in _USUAL_KEYS or (key,) == self._wanted):
                    value = unwrapped(value)
                if isinstance(value, dict | list):
                    yield _Place(
                        (*parent.path, key), value, parent.envelope, (*parent.inner, key), parent.inherited
                    )
            return
        shared = parent.inherited | {
            key: value
            for key, value in parent.envelope.items()
            if not isinstance(value, dict | list) and key not in ID_KEYS
        }
        for item in parent.value:
            if isinstance(item, dict | list):
                yield _Place(parent.path, item, item if isinstance(item, dict) else {}, (), shared)

    def _is_used(self, path: tuple[str, ...]) -> bool:
        """An empty list under an unusual key is a conversation if other records keep messages there."""
        if self._neighbour_paths is None:
            records = [record for record in self._neighbours() if isinstance(record, dict)]
            self._neighbour_paths = {place.path for record in records for place in self._search(record)[0]}
        return path in self._neighbour_paths

    def _conversation(self, place: _Place) -> Conversation:
        holder = place.envelope
        for key in place.inner[:-1]:
            holder = unwrapped(holder[key])
        fields = place.inherited | _removed(place.envelope, place.inner)
        messages = place.value
        if (prompt := system_prompt(holder)) and _is_request(holder, messages):
            messages = [*prompt, *messages]
        conversation = describe(messages, holder | fields, fields)
        conversation.usage = holder.get("usage")
        return conversation


def _is_request(holder: Record, messages: list[Any]) -> bool:
    """Elsewhere a `system` field may name an operating system, or repeat the first message."""
    opening = messages[0] if messages and isinstance(messages[0], dict) else {}
    if "system" in (opening.get("role"), opening.get("from")):
        return False
    prompt = holder.get("system")
    return not isinstance(prompt, str) or " " in prompt or "max_tokens" in holder or "from" in opening


def _removed(envelope: Record, path: tuple[str, ...]) -> Record:
    if len(path) <= 1:
        return without(envelope, *path)
    return envelope | {path[0]: _removed(unwrapped(envelope[path[0]]), path[1:])}
