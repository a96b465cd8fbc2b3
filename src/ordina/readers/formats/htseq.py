"""HTSeq's counts, which end in rows that count the reads assigned to no gene."""

from dataclasses import replace

from ordina.readers.draft import Draft
from ordina.text import listed

_KINDS = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
_STAR = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
COUNTERS = frozenset({*_STAR, *(prefix + kind for kind in _KINDS for prefix in ("__", "X__", ""))})


def matches(draft: Draft) -> bool:
    # Sorting a merged table puts the counters at its top.
    names = draft.features.to_numpy()
    ends = {*names[:5], *names[-5:]}
    return bool(ends & COUNTERS - {"ambiguous"})


def refine(draft: Draft) -> Draft:
    is_counter = draft.features.isin(COUNTERS)
    note = f"Dropped {listed(draft.features[is_counter])}: these count reads that are in no gene."
    return replace(draft.keep_features(~is_counter, note), format="htseq")
