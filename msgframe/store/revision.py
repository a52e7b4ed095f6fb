"""Work out a store's next parts from its present ones and the newly read."""

from dataclasses import replace

import polars as pl

from msgframe.frames.assemble import KEY, owners
from msgframe.frames.block import Block, Detail
from msgframe.frames.merge import take
from msgframe.loading.merging import Merger
from msgframe.loading.naming import name_conversations
from msgframe.loading.parts import ROW_FRAMES, SLOT_BITS, Part, Sink, scan_parts
from msgframe.store.changes import Changes

_IDENTITY = [KEY, "conversation_id", "base_id", "source_id", "thread"]


def revise(
    old: list[Part],
    new: list[Part],
    threads: pl.DataFrame | None,
    changes: Changes,
    names: dict[int, str],
    sink: Sink,
) -> tuple[list[Part], pl.DataFrame | None]:
    """Return the next parts, and the signatures of merged conversations. `names` is in path order."""
    fragments_before = [part for part in old if part.holds_fragments]
    fragments = [kept for part in fragments_before if (kept := _without_sources(part, changes.dropped, sink))]
    fragments += [part for part in new if part.holds_fragments]
    old = [part for part in old if not part.holds_fragments]
    new = [part for part in new if not part.holds_fragments]

    stale = pl.Series(dtype=pl.UInt64)
    if changes.renamed or list(map(id, fragments)) != list(map(id, fragments_before)):
        before = threads
        merger = Merger(fragments, names) if fragments else None
        threads = merger.signatures() if merger else None
        stale = _differing(before, threads)
        if merger:
            new += merger.build(sink, Detail.FULL, _differing(threads, before))

    if not old:
        name_conversations(new, list(names))
        return [*(_settled(part, sink) for part in new), *fragments], threads
    present = scan_parts(old, "conversations").select(_IDENTITY).collect()
    goes = pl.col("thread").is_in(stale.implode()).fill_null(pl.col("source_id").is_in(list(changes.dropped)))
    going, staying = present.filter(goes), present.filter(~goes)
    name_conversations(new, list(names), staying["conversation_id"], _inherited_ids(going, new))

    shrunk = set(going[KEY] // 2**SLOT_BITS)
    alive = set((staying[KEY] // 2**SLOT_BITS).unique())
    moved = set(staying.filter(pl.col("source_id").is_in(list(changes.renamed)))[KEY] // 2**SLOT_BITS)
    parts = []
    for part in old:
        if part.number in alive:
            kept = _without_keys(part, going[KEY], sink) if part.number in shrunk else part
            parts.append(_renamed(kept, names, sink) if part.number in moved else kept)
    return [*parts, *(_settled(part, sink) for part in new), *fragments], threads


def _differing(some: pl.DataFrame | None, others: pl.DataFrame | None) -> pl.Series:
    """Return the threads of `some` that `others` lacks, or builds from other rows."""
    if some is None:
        return pl.Series(dtype=pl.UInt64)
    if others is None:
        return some["thread"]
    both = some.join(others, on="thread", how="left")
    alike = pl.col("members").eq_missing(pl.col("members_right")) & pl.col("kept").eq_missing(
        pl.col("kept_right")
    )
    return both.filter(~alike)["thread"]


def _inherited_ids(going: pl.DataFrame, new: list[Part]) -> dict[int, str]:
    """A conversation that is built again keeps the id it had."""
    if going.is_empty() or not new:
        return {}
    whole = pl.concat_str(
        "source_id", "base_id", pl.int_range(pl.len()).over("source_id", "base_id"), separator="/"
    )
    identity = pl.coalesce(pl.col("thread").cast(pl.String), whole).alias("identity")
    coming = scan_parts(new, "conversations").select(KEY, identity).collect()
    return dict(
        coming.join(going.select("conversation_id", identity), on="identity").drop("identity").iter_rows()
    )


def _without_sources(part: Part, dropped: set[int], sink: Sink) -> Part | None:
    if not dropped:
        return part
    stays = ~pl.col("source_id").is_in(list(dropped))
    staying = part.scan("heads").select(stays).collect().to_series()
    if staying.all() or not staying.any():
        return part if staying.all() else None
    whole = Block(*pl.collect_all(part.scan(name) for name in ("heads", "rows", "calls")))
    block = take(whole, staying.arg_true(), staying.gather(owners(whole.heads["size"])).arg_true())
    frames = {"heads": block.heads, "rows": block.rows, "calls": block.calls}
    return sink.part(
        part.number, frames | {"records": part.scan("records").filter(stays).collect()}, part.weight
    )


def _without_keys(part: Part, keys: pl.Series, sink: Sink) -> Part:
    stays = ~pl.col(KEY).is_in(keys.implode())
    return sink.part(part.number, {name: part.scan(name).filter(stays).collect() for name in part.frames})


def _renamed(part: Part, names: dict[int, str], sink: Sink) -> Part:
    frame = part.scan("conversations").collect()
    frame = frame.with_columns(
        source=pl.Series([names[source] for source in frame["source_id"]], dtype=pl.String)
    )
    return replace(part, frames=part.frames | {"conversations": sink.save("conversations", frame)})


def _settled(part: Part, sink: Sink) -> Part:
    """Write final ids into the files, so that other programs read them too."""
    if part.renames is None:
        return part
    frames = {name: sink.save(name, part.scan(name).collect()) for name in ROW_FRAMES}
    return replace(part, frames=part.frames | frames, renames=None)
