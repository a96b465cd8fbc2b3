"""What to add before taking logs, where the user names nothing."""

import numpy as np

from ordina.linalg.storage import Array
from ordina.prepare.cells import smallest_positive
from ordina.prepare.draft import Draft

LARGEST_FIRST_COUNT = 10
"""Where the smallest positive value is above this, 0 means undetected."""


def clr_pseudocount(draft: Draft, factors: Array | float = 1.0) -> tuple[float, list[str]]:
    """The pseudocount of the CLR and of the Aitchison distance, and notes that state it.

    It is 1 for counts. That would swamp proportions, which get half their smallest value, or
    nothing if they have no zero. `factors` are what the samples are about to be multiplied by.
    """
    largest = (draft.totals() * factors).max()
    # Percentages fall short of 100 once a filter has been at them.
    are_proportions = 0 < largest <= 1.01 or (0 < largest <= 100.5 and not draft.is_whole)
    if not are_proportions:
        return 1.0, ["Added a pseudocount of 1 to every value before the log ratios."]
    if not draft.zeros_by_sample().any():
        return 0.0, []
    pseudocount = float(f"{smallest_positive(draft.table.values) * np.min(factors) / 2:.2g}")
    return pseudocount, [
        f"The values are proportions, so the pseudocount before the log ratios is {pseudocount:g}: "
        "half the smallest of them."
    ]


def log2_pseudocount(draft: Draft) -> tuple[float, list[str]]:
    """1 if the table has zeros that look like counts, else 0; and notes that state it."""
    has_zeros = draft.zeros_by_sample().any()
    if not has_zeros or smallest_positive(draft.table.values) > LARGEST_FIRST_COUNT:
        return 0.0, []
    return 1.0, [
        "Added 1 to every value before log2, as the table has zeros. If those stand for no "
        "measurement, use zeros='missing'."
    ]
