"""Tables that give each sample several columns, such as its counts and its FPKM."""

import re
from collections import defaultdict

import numpy as np

from ordina.readers.draft import Draft, Request
from ordina.table.ids import index_of
from ordina.text import counted, listed

_PREFERRED = (
    *("count", "counts", "readcount", "read_count", "num", "reads"),
    *("tpm", "cpm", "fpkm", "rpkm", "frac"),
    *("maxlfq intensity", "intensity", "spectral count"),  # FragPipe
    *("maxlfq unique intensity", "maxlfq total intensity", "unique intensity", "total intensity"),
    *("unique spectral count", "total spectral count"),
    *("abundances (normalized)", "abundance", "abundances (scaled)", "abundances count"),
    *("raw", "norm", "normalized", "normalised"),
)
_RESCALED = frozenset(_PREFERRED[-3:])
_ANY = "|".join(map(re.escape, sorted(_PREFERRED, key=len, reverse=True)))
_SUMMARY = re.compile("(combined|total|sum|mean|average|median|max|min)$", re.IGNORECASE)
_QUANTITY = re.compile(rf"^({_ANY})[._: -]+|[._: -]+({_ANY})$", re.IGNORECASE)


def one_quantity(draft: Draft, request: Request, file: str) -> Draft:
    """The draft with one column for each sample, where it had the same samples several times."""
    if draft.samples.dtype != object or len(draft.samples) > 10_000:
        return draft
    families = _families(draft)
    if len(families) < 2:
        return draft
    shared = set.intersection(*map(set, families.values()))
    if 2 * len(shared) <= max(map(len, families.values())):
        return draft
    quantity = request.choose_layer([name for name in _PREFERRED if name in families], file)
    chosen = {
        at: sample
        for sample, at in families[quantity].items()
        if sample in shared or not _SUMMARY.match(sample)
    }
    known = {family.get(sample) for family in families.values() for sample in chosen.values()}
    others = [name for name in families if name != quantity]
    notes = [f"Read each sample's {quantity} column; --layer chooses {listed(others)}."]
    rest = {at: name for at, name in enumerate(draft.samples.tolist()) if at not in known}
    # Where several samples have every quantity, a column that is in no family is no sample.
    in_sheet = () if request.metadata is None else request.metadata.index
    taken = set(chosen.values())
    chosen |= {
        at: name
        for at, name in rest.items()
        if name not in taken and (len(shared) == 1 or name in in_sheet or name in request.data)
    }
    if spare := [name for at, name in rest.items() if at not in chosen]:
        notes.append(f"Left out {counted(len(spare), 'other column')}: {listed(spare)}.")
    draft = draft.keep_samples(np.isin(np.arange(len(draft.samples)), list(chosen)), *notes)
    draft.samples, draft.has_layers = index_of([chosen[at] for at in sorted(chosen)]), True
    return draft


def _families(draft: Draft) -> dict[str, dict[str, int]]:
    """For each quantity, the position of each sample's column."""
    families: dict[str, dict[str, int]] = defaultdict(dict)
    unmarked = {}
    for position, name in enumerate(draft.samples.tolist()):
        if found := _QUANTITY.search(name):
            families[(found[1] or found[2]).lower()][_QUANTITY.sub("", name, count=1)] = position
        else:
            unmarked[name] = position
    # 'norm' can also mean normal tissue, so those columns must follow the raw ones exactly.
    for name in _RESCALED.intersection(families):
        raw = next(
            (families[key] for key in ("raw", "count", "counts") if key in families), unmarked
        )
        pairs = [(raw[sample], at) for sample, at in families[name].items() if sample in raw]
        if not pairs or not all(_rise_together(*draft.values[list(pair)]) for pair in pairs[:3]):
            del families[name]
        elif raw is unmarked:
            families["raw"] = {sample: raw[sample] for sample in families[name] if sample in raw}
    return families


def _rise_together(raw: np.ndarray, rescaled: np.ndarray) -> bool:
    return not (np.diff(rescaled[np.lexsort([rescaled, raw])]) < 0).any()
