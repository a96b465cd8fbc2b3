"""Numbers that measure nothing: groups coded as 0, 1, 2, and -999 for a missing value."""

import numpy as np

from ordina.linalg.storage import Array
from ordina.readers.draft import Draft, Request
from ordina.readers.text import vocabulary as words
from ordina.table.ids import text_ids
from ordina.table.numbers import MISSING_CODES, blank_missing_code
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
        is_named_as_feature = isinstance(name, str) and (
            words.has_digit(name) or name in words.COMMON_GENES
        )
        if is_aside[edge] or is_named_as_feature or not (codes := _codes(draft.values[:, edge])):
            continue
        if request.expects_feature(str(name)):
            continue
        is_label = _is_a_label(draft.values, edge, str(name))
        if is_label and isinstance(name, str):  # a bare matrix is taken at its word
            is_aside[edge] = True
            draft.notes.append(
                f"Took {name}, which holds only {listed(codes, 5)}, for groups and not for a "
                f"feature. If it is one, say so with --type '{name}=data'."
            )
        elif is_label is not False:
            draft.notes.append(
                f"The feature {name} holds only {listed(codes, 5)}. If it codes for groups, set it "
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


def _is_a_label(values: Array, column: int, name: str) -> bool | None:
    """Whether these codes stand for groups; None if that cannot be told.

    A rating, a clutch size or a rare gene holds the same few numbers as a label does, so it takes
    a group's name, or rows that come in blocks of like size.
    """
    compared = np.arange(0, values.shape[1], values.shape[1] // _FEATURES_COMPARED + 1)
    others = np.nan_to_num(values[:: len(values) // 500 + 1, compared[compared != column]])
    is_whole, lows, highs = (others % 1 == 0).all(axis=0), others.min(axis=0), others.max(axis=0)
    is_alike = is_whole & (highs - lows <= _MOST_GROUPS)
    codes, sizes = np.unique(values[:, column], return_counts=True)
    is_sorted = len(values) >= _FEWEST_SORTED and (np.diff(values[:, column]) >= 0).all()
    is_named = words.says(words.PERHAPS_ABOUT_SAMPLES, name) or words.says(words.NAMES_KINDS, name)
    among_measurements = not is_alike.any() and is_whole.mean() < 0.5
    if among_measurements and (is_named or (is_sorted and 2 * sizes.min() >= sizes.max())):
        return True
    # Among counts, the blocks must be numbered from 1 and be all of one size.
    if is_sorted and codes[0] == 1 and (np.median(lows) == 0 or not is_alike.any()):
        return None if np.ptp(sizes) else True
    return None if is_alike.mean() < 0.5 else False


def without_missing_codes(draft: Draft, request: Request) -> Draft:
    """A feature that is given the type "data" shows that its -999 is a value like any other."""
    vouched = draft.values[:, draft.features.isin(request.data)] if request.data else None
    if vouched is not None and np.isin(vouched, MISSING_CODES).any():
        return draft
    if blanked := blank_missing_code(draft.values):
        draft.notes.append(
            f"Took {blanked[0]:g} as missing, in {counted(blanked[1], 'cell')}. If it is a value, "
            "give a feature that holds it the type 'data'."
        )
    return draft
