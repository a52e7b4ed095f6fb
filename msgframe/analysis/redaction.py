"""Can I share this?"""

import os
import secrets
from collections import defaultdict
from dataclasses import replace
from hashlib import blake2b
from itertools import accumulate

import polars as pl

from msgframe.analysis.own_patterns import NUMBER, OwnPatterns, Patterns, Span
from msgframe.analysis.secret_patterns import RULES
from msgframe.frames.schemas import FrameName
from msgframe.jsontext import encodable
from msgframe.loading.dataset import Dataset

# Tags keep different secrets different, so ids stay unique and calls stay distinct. Without the key,
# a guessed address cannot be checked against its tag.
_KEY = blake2b(os.fsencode(os.environ.get("MSGFRAME_REDACTION_KEY") or secrets.token_hex())).digest()
_FENCE = f"\0{secrets.token_hex(8)}\0"
_ANY_HINT = "|".join(dict.fromkeys(f"(?:{rule.hint})" for rule in RULES))
_OUR_WORDS = ("format", "error_source", "kind")
_ROLES = ["system", "user", "assistant", "tool"]


def redacted(dataset: Dataset, patterns: Patterns = ()) -> Dataset:
    """Return a view in which secrets are masked in every text column, and in the original records."""
    own = OwnPatterns(patterns)

    def masked(name: str) -> pl.Expr:
        text = pl.col(name).map_batches(lambda texts: _masked(texts, own), pl.String, is_elementwise=True)
        return pl.when(pl.col(name).is_in(_ROLES)).then(name).otherwise(text) if name == "role" else text

    def in_columns(frame: pl.LazyFrame) -> pl.LazyFrame:
        columns = frame.collect_schema().items()
        return frame.with_columns(
            masked(name) for name, dtype in columns if dtype == pl.String and name not in _OUR_WORDS
        )

    def in_frame(name: FrameName, frame: pl.LazyFrame) -> pl.LazyFrame:
        return frame if name == "problems" else in_columns(frame)

    def in_records(records: list[bytes]) -> list[bytes]:
        texts = [record.decode(errors="replace") for record in records]
        return [text.encode() for text in _masked_texts(texts, own)]

    problems = in_columns(dataset.problems.lazy()).collect()
    return replace(dataset, problems=problems).changed(in_frame, in_records)


def mask(text: str, patterns: Patterns = ()) -> str:
    """Mask the secrets in one string."""
    return _masked_texts([encodable(text)], OwnPatterns(patterns))[0]


def _masked_texts(texts: list[str], own: OwnPatterns) -> list[str]:
    found = _known_spans(pl.Series(texts, dtype=pl.String))
    return [_rewritten(text, [*found[text], *own.spans(text)] if own else found[text]) for text in texts]


def _masked(texts: pl.Series, own: OwnPatterns) -> pl.Series:
    found = _known_spans(texts)
    if own:
        for text in filter(own.may_match, texts.drop_nulls().unique().to_list()):
            if spans := list(own.spans(text)):
                found[text] += spans
    if not found:
        return texts
    return texts.replace(list(found), [_rewritten(text, spans) for text, spans in found.items()])


def _known_spans(texts: pl.Series) -> defaultdict[str, list[Span]]:
    """Polars reports no positions of groups, so it fences each secret in and the fences are counted off."""
    found: defaultdict[str, list[Span]] = defaultdict(list)
    suspects = texts.filter(texts.str.contains(_ANY_HINT)).unique().to_frame("text")
    if suspects.is_empty():
        return found
    hints = suspects.select(
        pl.col("text").str.contains(rule.hint).alias(str(n)) for n, rule in enumerate(RULES)
    )
    for rule, hinted in zip(RULES, hints, strict=True):
        if not hinted.any():
            continue
        some = suspects["text"].filter(hinted)
        fenced = some.str.replace_all(f"({rule.before})({rule.secret})", f"${{1}}{_FENCE}${{2}}{_FENCE}")
        for text, marked in zip(some.to_list(), fenced.to_list(), strict=True):
            edges = list(accumulate(map(len, marked.split(_FENCE))))
            for start, end in zip(edges[::2], edges[1::2], strict=False):
                found[text].append(Span(start, end, rule.label))
    return found


def _rewritten(text: str, spans: list[Span]) -> str:
    """Replace the spans, taking those that overlap as one."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    pieces, place = [], 0
    for start, end, label in merged:
        tag = blake2b(text[start:end].encode(), key=_KEY, digest_size=6).hexdigest()
        pieces += [text[place:start], "null" if label == NUMBER else f"[{label}-{tag}]"]
        place = end
    return "".join([*pieces, text[place:]])
