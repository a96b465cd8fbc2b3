"""Sample and feature ids: checking them, telling repeats apart and finding near matches."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.text import counted, listed, shortened

_TEXT = np.dtype(object)
_FILE_ENDING = re.compile(r"([._](sorted|counts?|bam|sam|cel|fastq|fq|raw|txt|tsv|gz))+$")


def as_ids(labels: Any, length: int, noun: str) -> pd.Index:
    """Labels as an index of text. Whole numbers stay so, and no labels at all give positions."""
    if labels is None:
        return pd.RangeIndex.from_range(range(length))
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError(f"The {noun} ids must be a list with one for each {noun}, not {labels!r}.")
    ids = labels if isinstance(labels, pd.Index) else pd.Index(labels)
    if len(ids) != length:
        raise InputError(f"There are {len(ids):,} {noun} ids for {counted(length, noun)}.")
    return ids if ids.inferred_type == "integer" and not ids.hasnans else text_ids(ids)


def index_of(names: Collection[str], name: str | None = None) -> pd.Index:
    """An index of text, without pandas' search of the list for a better type."""
    return pd.Index(np.fromiter(names, object, len(names)), _TEXT, copy=False, name=name)


def text_ids(ids: pd.Index) -> pd.Index:
    """Ids as text, which is how they are compared: sample 7 and sample '7' are the same."""
    if ids.inferred_type == "string" and (ids.dtype == object or not ids.hasnans):
        return ids
    if isinstance(ids, pd.MultiIndex):
        return pd.Index(["_".join(map(str, parts)) for parts in ids])
    return pd.Index([as_text(value) for value in ids], name=ids.name)


def as_text(value: object) -> str:
    """A cell as its author typed it: 7 rather than 7.0, a date without midnight."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return value if isinstance(value, str) else str(value).removesuffix(" 00:00:00")


def take_ids(ids: pd.Index, keep: Any) -> pd.Index:
    """Some of the ids. A part of a RangeIndex names rows, and no longer counts them."""
    kept = ids[keep]
    is_part = isinstance(kept, pd.RangeIndex) and len(kept) < len(ids)
    return pd.Index(kept.to_numpy()) if is_part else kept


def require_distinct(ids: pd.Index, where: str) -> None:
    if not ids.is_unique:
        repeated = [name or "(blank)" for name in text_ids(ids[ids.duplicated()].unique())]
        raise InputError(
            f"{where} has duplicate sample ids: {listed(repeated)}. "
            "Give each sample an id of its own, or remove the repeats."
        )


def make_distinct(ids: pd.Index, noun: str = "feature") -> tuple[pd.Index, tuple[str, ...]]:
    """Number the repeats of a name (A, A.1, A.2), with a note that says so."""
    if ids.is_unique:
        return ids, ()
    names = text_ids(ids).tolist()
    taken = set(names)
    repeats: Counter[str] = Counter()
    for position in pd.Index(names).duplicated().nonzero()[0]:
        name = names[position]
        while names[position] in taken:
            repeats[name] += 1
            names[position] = f"{name}.{repeats[name]}"
        taken.add(names[position])
    note = (
        f"Found duplicate {noun} names ({listed([name or '(blank)' for name in repeats])}). "
        "All are kept, and the repeats end in .1, .2 and so on, in the table's order."
    )
    return pd.Index(names, name=ids.name), (note,)


def near_matches(ids: Iterable[str], others: Iterable[str]) -> str:
    """A sentence that pairs ids with others that look meant to be the same, or ''."""
    from difflib import get_close_matches
    from itertools import islice

    by_gist = {_gist(other): other for other in islice(others, 100_000)}
    few = list(by_gist)[:500]
    pairs = []
    for number, name in enumerate(islice(ids, 1000)):
        gist = _gist(name)
        close = [gist] if gist in by_gist else []
        if not close and number < 10:
            close = get_close_matches(gist, few, n=1, cutoff=0.75)
        pairs += [f"{shortened(name)!r} and {shortened(by_gist[key])!r}" for key in close]
    return f" Near matches: {'; '.join(pairs[:5])}." if pairs else ""


def _gist(name: str) -> str:
    """An id without what R, Excel and pipelines change: case, punctuation, zeros, folders."""
    bare = _FILE_ENDING.sub("", name[-200:].lower().rsplit("/", 1)[-1])
    return re.sub(r"^x(?=\d)0*|(?<!\d)0+(?=\d)|[\W_]", "", bare)
