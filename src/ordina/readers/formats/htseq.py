"""HTSeq's and STAR's counts, which have rows for the reads that were assigned to no gene."""

from dataclasses import replace

import numpy as np

from ordina.readers.draft import Draft, Request
from ordina.text import listed

_KINDS = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
_STAR = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
_STRANDS = ("unstranded", "forward", "reverse")
COUNTERS = frozenset({*_STAR, *(prefix + kind for kind in _KINDS for prefix in ("__", "X__", ""))})


def matches(draft: Draft) -> bool:
    # Sorting a merged table puts the counters at its top.
    names = draft.features.to_numpy()
    ends = {*names[:5], *names[-5:]}
    return bool(ends & COUNTERS - {"ambiguous"})


def refine(draft: Draft, request: Request, file: str) -> Draft:
    # STAR counts one sample in three ways, and its unmapped reads are the same in each.
    is_star = draft.features[0] == _STAR[0] and draft.samples.tolist() == [0, 1, 2]
    if is_star and not np.ptp(draft.values[:, 0]):
        strand = request.choose_layer(_STRANDS, file)
        others = [other for other in _STRANDS if other != strand]
        note = f"Read STAR's {strand} counts; --layer chooses {listed(others)}."
        draft = replace(draft.keep_samples(np.array(_STRANDS) == strand, note), has_layers=True)
    is_counter = draft.features.isin(COUNTERS)
    note = f"Dropped {listed(draft.features[is_counter])}: these count reads that are in no gene."
    return replace(draft.keep_features(~is_counter, note), format="htseq")
