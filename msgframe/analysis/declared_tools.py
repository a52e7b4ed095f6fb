"""Which declared tools are never called, and which called tools were never declared?"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import msgspec
import polars as pl

from msgframe.analysis.fields import By
from msgframe.analysis.frames import Frames
from msgframe.analysis.groups import ROWS, Groups
from msgframe.frames.assemble import KEY
from msgframe.jsontext import dump, encodable, parse

_DECLARING = ("tools", "functions", "toolConfig", "tool_config")
_HOLDING = ("kwargs", "request", "body", "params", "responses_create_params", "config", "metadata")
_LISTING = ("tools", "functionDeclarations", "function_declarations")
_WRAPPING = ("function", "toolSpec", "custom")
_MAY_DECLARE = r'"(?:tools|functions)"\s*:'

_fields_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def declared_tools(frames: Frames, by: By = None) -> pl.DataFrame:
    """Return a row for each tool that is declared or called in the conversations that declare theirs."""
    groups = Groups(frames, by, "conversations", always=["tool_name"])
    names = pl.col("metadata").map_batches(_declared_in, pl.List(pl.String), is_elementwise=True)
    declaring = (
        groups.rows(pl.col("metadata").str.contains(_MAY_DECLARE))
        .select(*groups.keys, KEY, "conversation_id", tool_name=names)
        .collect()
        .drop_nulls("tool_name")
        .with_row_index("place")
        .lazy()
    )
    declared = declaring.select(KEY, "tool_name", declared=True).explode("tool_name").drop_nulls("tool_name")
    called = frames.scan("tool_calls").group_by(KEY, "tool_name").agg(calls=ROWS)
    calls, undeclared = pl.col("calls"), pl.col("declared").is_null()
    status = (
        pl.when(pl.col("undeclared_calls") > 0)
        .then(pl.lit("undeclared"))
        .when(calls == 0)
        .then(pl.lit("never_called"))
        .otherwise(pl.lit("used"))
    )
    table = (
        declared.join(called, on=[KEY, "tool_name"], how="full", coalesce=True)
        .join(declaring.drop("tool_name"), on=KEY)
        .sort(~undeclared, calls.is_null(), "place")
        .group_by(*groups.keys, "tool_name")
        .agg(
            declared_in=pl.col("declared").count().cast(pl.Int64),
            called_in=calls.count().cast(pl.Int64),
            calls=calls.sum(),
            undeclared_calls=calls.filter(undeclared).sum(),
            examples=pl.col("conversation_id").head(3),
        )
        .select(*groups.keys, "tool_name", status.alias("status"), pl.exclude(*groups.keys, "tool_name"))
    )
    return groups.table(table, -pl.col("undeclared_calls"), calls, "tool_name")


def _declared_in(envelopes: pl.Series) -> pl.Series:
    """Envelopes differ while their declarations repeat, so each distinct declaration is parsed once."""
    names_in = lru_cache(maxsize=1024)(_names_in)
    found = [_search(envelope, names_in) for envelope in envelopes.to_list()]
    return pl.Series(found, dtype=pl.String).str.json_decode(pl.List(pl.String))


def _search(envelope: str | msgspec.Raw, names_in: Callable[[bytes], str | None]) -> str | None:
    try:
        fields = _fields_of(envelope)
    except msgspec.ValidationError:
        return None
    except ValueError:
        given = parse(envelope if isinstance(envelope, str) else bytes(envelope))
        fields = (
            {key: msgspec.Raw(dump(value)) for key, value in given.items()} if isinstance(given, dict) else {}
        )
    found = [names_in(bytes(fields[key])) for key in _DECLARING if key in fields]
    found = [names for names in found if names] or [
        _search(fields[key], names_in) for key in _HOLDING if key in fields
    ]
    return max(filter(None, found), key=len, default=None)


def _names_in(declaration: bytes) -> str | None:
    """Return the declared names as a JSON array, or None if this is no list of tools."""
    try:
        listed = parse(declaration)
        listed = parse(listed) if isinstance(listed, str) else listed
    except ValueError:
        return None
    listed = listed.get("tools") if isinstance(listed, dict) else listed
    if not isinstance(listed, list):
        return None
    return dump(list(dict.fromkeys(map(encodable, _names(listed))))).decode()


def _names(declared: object) -> Iterator[str]:
    if isinstance(declared, str):
        yield declared
    elif isinstance(declared, list):
        for tool in declared:
            yield from _names(tool)
    elif isinstance(declared, dict):
        inner = [
            declared[key] for key in (*_LISTING, *_WRAPPING) if isinstance(declared.get(key), dict | list)
        ]
        # A provider's own tool has only a type, such as `web_search_preview`.
        name = declared.get("name") or str(declared.get("type") or "").removesuffix("_preview")
        yield from _names(inner or name or None)
