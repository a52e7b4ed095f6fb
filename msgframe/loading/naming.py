"""Make conversation ids unique: later holders of an id, by path and offset, get `#2`, `#3`."""

from collections import defaultdict

import polars as pl

from msgframe.frames.assemble import KEY
from msgframe.loading.parts import SLOT_BITS, Part, scan_parts


def name_conversations(
    parts: list[Part],
    source_order: list[int],
    taken: pl.Series | None = None,
    kept: dict[int, str] | None = None,
) -> None:
    """Set `renames` on the parts that need it. Ids in `taken` are avoided; `kept` fixes some by key."""
    if not parts:
        return
    found = scan_parts(parts, "conversations").select(KEY, "base_id", "source_id", "offset").collect()
    kept = kept or {}
    used = set(kept.values()) | (set() if taken is None else set(taken))
    if not used and found["base_id"].n_unique() == len(found):
        return

    rank = pl.col("source_id").replace_strict(source_order, range(len(source_order)), return_dtype=pl.Int64)
    found = found.sort(rank, "offset", maintain_order=True)
    logged = set(found["base_id"])
    last_suffix: dict[str, int] = defaultdict(lambda: 1)
    names = []
    for key, base in found.select(KEY, "base_id").iter_rows():
        name = kept.get(key, base)
        # A suffixed id never takes one that a log really uses.
        while key not in kept and (name in used or (name != base and name in logged)):
            last_suffix[base] += 1
            name = f"{base}#{last_suffix[base]}"
        used.add(name)
        names.append(name)

    named = found.with_columns(
        conversation_id=pl.Series(names, dtype=pl.String), part=pl.col(KEY) // 2**SLOT_BITS
    )
    changed = named.filter((pl.col("conversation_id") != pl.col("base_id")).any().over("part"))
    by_part = changed.select("part", KEY, "conversation_id").partition_by(
        "part", as_dict=True, include_key=False
    )
    for part in parts:
        part.renames = by_part.get((part.number,))
