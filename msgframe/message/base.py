"""The trip to a dict and back that a message and all its parts share."""

from base64 import b64encode
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, ClassVar, Self
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import to_jsonable_python

from msgframe.jsontext import as_plain

FROM_DICT = "from_dict"
"""The validation context that marks data as serialised."""


def new_id() -> str:
    """Return a random identifier."""
    return str(uuid4())


class Model(BaseModel):
    """A model that keeps unknown keys, and accepts Agno's own objects as its parts."""

    model_config = ConfigDict(extra="allow", from_attributes=True)

    _always_written: ClassVar[frozenset[str]] = frozenset()
    _agno_1_names: ClassVar[Mapping[str, str]] = {}

    @model_validator(mode="before")
    @classmethod
    def _rename_agno_1_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            data = dict(data)
            for old, new in cls._agno_1_names.items():
                if old in data and not data.get(new) and isinstance(data[old], str | int | float):
                    data[new] = data.pop(old)
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Build from what `to_dict` or Agno wrote. `data` is neither changed nor shared."""
        return cls.model_validate(deepcopy(dict(data)), context=FROM_DICT)

    def to_dict(self) -> dict[str, Any]:
        """Return a dict fit for `json.dumps`, without the fields that hold their default.

        `from_dict` restores an equal object. The exception is a value that JSON lacks inside a free-form
        field, such as a datetime in `tool_args`: it is written, and so comes back, in its JSON form.
        """
        fields = type(self).model_fields
        return {
            name: _jsonable(value)
            for name, value in self
            if name not in fields or name in self._always_written or value != fields[name].default
        }


def _jsonable(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Model):
        return value.to_dict()
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, Mapping):
        return {
            key if isinstance(key, str | int | float | None) else str(key): _jsonable(item)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        items = map(_jsonable, value)
        return tuple(items) if isinstance(value, tuple) else list(items)
    return to_jsonable_python(value, bytes_mode="base64", fallback=as_plain)
