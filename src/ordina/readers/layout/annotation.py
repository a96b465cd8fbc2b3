"""Which numeric columns only describe the rows, and are neither samples nor features."""

import re
from collections import Counter
from collections.abc import Container

import numpy as np
import pandas as pd

from ordina.linalg.storage import Array
from ordina.readers.draft import Request
from ordina.readers.layout.columns import Columns
from ordina.readers.layout.roles import LEADING, MANY, is_counter, is_numbered
from ordina.readers.text import vocabulary as words
from ordina.readers.text.vocabulary import has_digit, says, stem

_SAMPLES_COMPARED = 12
_AGREEING = 0.6
"""Samples whose rank correlations reach this share a profile, which annotation would not."""
_SCALE_GAP = 10


def numeric_annotation(
    columns: Columns, numeric: list[int], ids: int | None, side: str, request: Request
) -> list[int]:
    """Those of the `numeric` columns that are annotation. `side` is where the samples are."""
    outer = sorted({*numeric[:LEADING], *numeric[-LEADING:]})
    found = {column for column in outer if _is_index_or_jotting(columns, column)}
    if ids and numeric[0] == 0 and (ids == 1 or not columns.names[0]) and len(numeric) > 1:
        found |= {0} if is_numbered(columns.texts(0)) else set()  # a serial number, then the name
    found |= _in_another_table(columns, numeric, ids)
    rest = [column for column in numeric if column not in found]
    if not rest:
        return sorted(found)
    sheet = request.metadata
    if side == "columns":
        expected = () if sheet is None else sheet.index
        found |= _about_features(columns, rest, ids, expected)
    else:
        expected = () if request.features is None else request.features
        found |= _about_samples(columns, rest, ids, () if sheet is None else sheet.columns)
    names = columns.names
    return sorted(c for c in found if names[c] not in expected and names[c] not in request.data)


def _in_another_table(columns: Columns, numeric: list[int], ids: int | None) -> set[int]:
    """The columns past a blank one, if they start with row names that are not this table's.

    Those are known by their heading, by their ids in another order, or by ending early. Any other
    text there only describes this table's rows.
    """
    for start in (np.flatnonzero(columns.is_void[:-1] & columns.is_text[1:]) + 1).tolist():
        if ids is None or not max(ids, numeric[0]) < start < numeric[-1]:
            continue
        ours, theirs = columns.texts(ids), columns.texts(start)
        beside = [column for column in numeric if column > start]
        is_named_alike = columns.names[start] == columns.names[ids]
        ends_early = not any(columns.texts(column)[-1] for column in (start, *beside[:MANY]))
        shares_ids = 2 * len(set(ours).intersection(theirs)) > len(ours)
        if ours != theirs and (is_named_alike or ends_early or shares_ids):
            return set(beside)
    return set()


def _about_features(
    columns: Columns, numeric: list[int], ids: int | None, listed: Container[str]
) -> set[int]:
    """A name that could be a sample's is judged by its place and its values too."""
    names = columns.names
    outer = {c for c in (*numeric[:LEADING], *numeric[-LEADING:]) if names[c] not in listed}
    found = {c for c in outer if says(words.ABOUT_FEATURES, names[c])}
    found |= {c for c in outer if says(words.ABOUT_ROWS, names[c])}
    found |= {c for c in numeric if words.ABOUT_CELLS.search(names[c])}
    statistics = {c for c in outer if words.STATISTIC.search(names[c])}
    doubtful = {c for c in outer if says(words.PERHAPS_ABOUT_FEATURES, names[c])}
    if 2 * len(statistics - found) <= len(numeric) - len(found):  # or they are the table
        # FDR_1 and FDR_2 may be first-degree relatives.
        doubtful |= {c for c in statistics if words.ENDS_IN_REPLICATE.search(names[c])}
        found |= statistics - doubtful
    doubtful = (doubtful | _among_leading_text(columns, numeric, ids)) - found
    wordy = {c for c in outer - found - doubtful if not has_digit(names[c])}
    if not (doubtful or wordy):
        return found
    others = [c for c in numeric if c not in found and c not in doubtful]
    known = [c for c in others if names[c] in listed]
    samples = known or [c for c in others if c not in wordy]
    if len(samples) < 2 or 2 * len(samples) < len(others) - MANY:
        samples, wordy = others, set()
    if not samples:
        return found

    def is_outside(column: int) -> bool:
        return not samples[0] < column < samples[-1]

    # Any other word is suspect only if the sheet lacks it, or the table has annotation already.
    wordy = {c for c in wordy if (known or found) and not words.CONTROL.search(names[c])}
    suspects = sorted(doubtful | set(filter(is_outside, wordy)))
    for column, likeness in zip(suspects, _likeness(columns, suspects, samples), strict=True):
        if likeness < 0 or (likeness == 0 and column in doubtful and is_outside(column)):
            found.add(column)
    return found


def _likeness(columns: Columns, suspects: list[int], samples: list[int]) -> Array:
    """For each suspect: 1 if its values are a sample's, -1 if not, and 0 if they cannot tell."""
    if not suspects:
        return np.empty(0)
    some = samples[:: len(samples) // _SAMPLES_COMPARED + 1]
    values, n = np.nan_to_num(columns.glance(np.array([*some, *suspects])), posinf=0), len(some)
    is_whole, size = (values % 1 == 0).all(axis=0), np.abs(values).mean(axis=0)
    differs = ~np.isin(is_whole[n:], is_whole[:n])
    differs |= (size[n:] > _SCALE_GAP * size[:n].max()) | (_SCALE_GAP * size[n:] < size[:n].min())
    if n < 2 or len(values) < MANY:
        return -1 * differs
    with np.errstate(all="ignore"):
        ranks = pd.DataFrame(values).rank().to_numpy()
        correlations = np.nan_to_num(np.corrcoef(ranks, rowvar=False))[:, :n]
    usual = np.median(correlations[np.triu_indices(n, 1)])
    if usual < _AGREEING:
        return -1 * differs
    return np.where(differs | (correlations[n:].max(axis=1) < _AGREEING * usual), -1, 1)


def _about_samples(
    columns: Columns, numeric: list[int], ids: int | None, in_sheet: Container[str]
) -> set[int]:
    """An age or a pH is one measurement among a few, and annotation beside a run of genes."""
    names = columns.names
    outer = {*numeric[:LEADING], *numeric[-LEADING:]}
    found = {c for c in outer if says(words.ABOUT_SAMPLES, names[c]) and _is_whole(columns, c)}
    found |= {c for c in outer if words.ENDS_IN_ID.search(names[c]) and _is_serial(columns, c)}
    found |= {c for c in outer if says(words.ABOUT_DESIGN, names[c]) and _has_levels(columns, c)}
    found |= _among_leading_text(columns, numeric, ids)
    some = [names[column] for column in numeric[:: len(numeric) // 100 + 1]]
    n_ids = sum(has_digit(name) or bool(words.FEATURE_ID.match(name)) for name in some)
    if len(numeric) < words.WIDE and n_ids < max(MANY, 0.7 * len(some)):
        return found
    found |= {c for c in outer if says(words.ABOUT_SUBJECTS, names[c])}
    if 2 * sum(name in in_sheet for name in some) < len(some):  # or the table is its own sheet
        found |= {c for c in outer if names[c] in in_sheet and not has_digit(names[c])}

    usual, n_alike = Counter(map(stem, some)).most_common(1)[0]
    is_run = n_alike >= 0.7 * len(some) and says(words.NAMES_FEATURES, usual)

    def is_feature(column: int) -> bool:
        name = names[column]
        return bool(words.FEATURE_ID.match(name)) or (is_run and stem(name) == usual)

    if all(map(is_feature, numeric[len(numeric) // 4 : -len(numeric) // 4][:100])):
        for end in (numeric[:LEADING], numeric[: -LEADING - 1 : -1]):
            for column in end:
                if is_feature(column):
                    break
                if not (has_digit(names[column]) or words.UNASSIGNED.match(names[column])):
                    found.add(column)
    return found


def _among_leading_text(columns: Columns, numeric: list[int], ids: int | None) -> set[int]:
    """Annotation tends to come first, before a long run of columns."""
    last_text = np.flatnonzero(columns.is_text[:LEADING]).max(initial=ids or 0)
    before = [column for column in numeric[:LEADING] if column < last_text]
    after = numeric[len(before) :]
    if not before or len(after) < max(MANY, 3 * len(before)):
        return set()
    usual = stem(columns.names[after[len(after) // 2]])
    return {column for column in before if stem(columns.names[column]) != usual}


def _is_whole(columns: Columns, column: int) -> bool:
    return not any(re.search(r"[.,]0*[1-9]", cell) for cell in columns.texts(column)[:100])


def _is_serial(columns: Columns, column: int) -> bool:
    return len(columns) >= MANY and is_numbered(columns.texts(column))


def _has_levels(columns: Columns, column: int) -> bool:
    """Whether the values were set by design: a few, each for about as many samples."""
    counts = Counter(columns.texts(column)).values()
    is_balanced = max(counts) - min(counts) <= max(1, max(counts) // 5)
    return is_balanced and 3 * len(counts) <= len(columns)


def _is_index_or_jotting(columns: Columns, column: int) -> bool:
    name = columns.names[column]
    may_count = says(words.NAMES_COUNTER, name) or name in ("X", "X.1", "X.2", "id", "ID")
    if not (may_count and any(columns.names)):
        return False
    cells = columns.texts(column)
    is_named = name.lower() in ("idx", "index", "id") or name.startswith("Unnamed: 0")
    if not name and 2 * cells.count("") > len(cells):
        return True
    return is_counter(cells) or (is_named and all(map(str.isdigit, cells)))
