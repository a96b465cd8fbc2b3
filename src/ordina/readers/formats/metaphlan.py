"""MetaPhlAn profiles, single or merged. They list every rank, so each read is in several rows."""

import re
from dataclasses import replace

import numpy as np

from ordina.errors import InputError, require_choice
from ordina.readers.draft import Draft, Request
from ordina.text import counted, listed

_RANKS = {
    "kingdom": "k",
    "phylum": "p",
    "class": "c",
    "order": "o",
    "family": "f",
    "genus": "g",
    "species": "s",
    "strain": "t",
}
_OTHER_NAMES = {"domain": "kingdom", "d": "kingdom", "sgb": "strain"}
_CLADE = re.compile(r"[kd]__[^|;]*(\|[a-z]__[^|]*)*")


def matches(draft: Draft) -> bool:
    some = list(map(str, draft.features.to_numpy()[:50]))
    if "|" not in "".join(some):
        return False
    clades = [name for name in some if _CLADE.fullmatch(name)]
    return len(some) - len(clades) <= 2 and any("|" in name for name in clades)


def refine(draft: Draft, request: Request, file: str) -> Draft:
    """Keep the clades of one rank."""
    if "relative_abundance" in draft.samples:  # one sample, beside its coverage and read counts
        draft = draft.keep_samples(np.asarray(draft.samples == "relative_abundance"))
    # Version 2 repeats its own name under each sample.
    draft = replace(draft, format="metaphlan")
    if draft.metadata is not None and "SampleID" in draft.metadata:
        draft.metadata = None
    letters = np.array([_letter(name) for name in draft.features])
    present = [rank for rank, letter in _RANKS.items() if letter in letters]
    parents = [name.rpartition("|")[0] for name in draft.features]
    if request.rank is None and not draft.features.isin(parents).any():
        return draft

    rank = "species" if "species" in present else present[-1]
    if request.rank is not None:
        names = _OTHER_NAMES | {letter: name for name, letter in _RANKS.items()}
        asked = str(request.rank).lower().rstrip("_")
        rank = require_choice("rank", names.get(asked, asked), _RANKS)
    if rank not in present:
        raise InputError(f"{file} has no clade at the rank {rank}. It has {listed(present, 8)}.")
    keep = letters == _RANKS[rank]
    notes = [
        f"Kept the {counted(int(keep.sum()), 'clade')} at the rank {rank}, since each rank counts "
        "the same reads again; --rank chooses another."
    ]
    if len(unranked := draft.features[letters == ""]):
        notes.append(f"Dropped {listed(unranked)}, which is no clade.")
    return draft.keep_features(keep, *notes)


def _letter(clade: str) -> str:
    last = clade.rpartition("|")[2]
    return last[0].replace("d", "k") if last[1:3] == "__" else ""
