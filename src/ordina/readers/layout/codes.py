"""Numbers that measure nothing: groups coded as 0, 1, 2, and -999 for a missing value."""

import numpy as np

from ordina.linalg.storage import Array
from ordina.readers.draft import Draft, Request
from ordina.readers.text.vocabulary import COMMON_GENES, has_digit
from ordina.table.ids import text_ids
from ordina.table.numbers import blank_missing_code
from ordina.text import counted, listed

_MOST_GROUPS = 12
_FEWEST_SAMPLES = 6
_FEWEST_SORTED = 10
_FEATURES_COMPARED = 200


def without_group_codes(draft: Draft, request: Request) -> Draft:
    """Move a feature that codes for groups to the metadata. Where that is in doubt, say so."""
    names = draft.features.to_numpy()
    in_sheet = () if request.metadata is None else request.metadata.columns
    typed = [name for name in request.typed if name not in in_sheet]
    is_aside = text_ids(draft.features).isin(typed) if typed else np.zeros(len(names), bool)
    for edge in (0, len(names) - 1) if len(names) > 2 else ():
        name = names[edge]
        is_named_as_feature = isinstance(name, str) and (has_digit(name) or name in COMMON_GENES)
        if is_aside[edge] or is_named_as_feature or not (codes := _codes(draft.values[:, edge])):
            continue
        if request.expects_feature(str(name)):
            continue
        is_label = _is_a_label(draft.values, edge, codes)
        if is_label and isinstance(name, str):  # a bare matrix is taken at its word
            is_aside[edge] = True
            draft.notes.append(
                f"Took {name}, which holds only {listed(codes, 4)}, for groups and not for a "
                f"feature. If it is one, say so with --type '{name}=data'."
            )
        elif is_label is not False:
            draft.notes.append(
                f"The feature {name} holds only {listed(codes, 4)}. If it codes for groups, set it "
                f"aside with --type '{name}=category'."
            )
    return draft.with_features_as_metadata(is_aside) if is_aside.any() else draft


def _codes(cells: Array) -> list[int]:
    """0, 1, 2 ... or 1, 2, 3 ..., if the cells are these and each recurs; else nothing."""
    if len(cells) < _FEWEST_SAMPLES or not 0 <= cells[0] <= _MOST_GROUPS or cells[0] % 1:
        return []
    levels, counts = np.unique(cells, return_counts=True)
    is_run = levels[0] in (0, 1) and np.array_equal(levels, levels[0] + np.arange(len(levels)))
    is_grouped = 2 <= len(levels) <= _MOST_GROUPS and counts.min() > 1
    return levels.astype(int).tolist() if is_run and is_grouped else []


def _is_a_label(values: Array, column: int, codes: list[int]) -> bool | None:
    """Whether these codes are unlike anything else in the table; None if nearly so."""
    compared = np.arange(0, values.shape[1], values.shape[1] // _FEATURES_COMPARED + 1)
    others = np.nan_to_num(values[:: len(values) // 500 + 1, compared[compared != column]])
    is_whole, lows, highs = (others % 1 == 0).all(axis=0), others.min(axis=0), others.max(axis=0)
    is_alike = is_whole & (highs - lows <= _MOST_GROUPS)
    if not is_alike.any() and is_whole.mean() < 0.5:
        return True
    # Among counts and ratings, only the order of the rows gives a label away.
    is_sorted = len(values) >= _FEWEST_SORTED and (np.diff(values[:, column]) >= 0).all()
    if is_sorted and codes[0] == 1 and (np.median(lows) == 0 or not is_alike.any()):
        return True
    return None if is_alike.mean() < 0.5 else False


def without_missing_codes(draft: Draft) -> Draft:
    if blanked := blank_missing_code(draft.values):
        draft.notes.append(f"Took {blanked[0]:g} as missing, in {counted(blanked[1], 'cell')}.")
    return draft
