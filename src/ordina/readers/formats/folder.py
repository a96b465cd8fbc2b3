"""A folder with one file of counts or abundances for each sample."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ordina.errors import InputError
from ordina.readers.draft import Draft
from ordina.readers.formats import salmon
from ordina.readers.source import Source
from ordina.text import counted, listed

_PROFILE = re.compile(
    rb"^([kd]__|N_unmapped\t|Geneid\tChr\t|Name\tLength\tEff|target_id\tlength"
    rb"|gene_id\ttranscript_id\(s\))",
    re.MULTILINE,
)
_LARGEST = 200e6


def read(folder: Source, read_file: Callable[[Source], Draft]) -> Draft:
    nested = (sorted(folder.path.glob(f"*/{name}*")) for name in salmon.USUAL_NAMES)
    paths = next(filter(None, nested), None) or sorted(folder.path.glob("[!.]*"))
    drafts, skipped = {}, []
    for path in (path for path in paths if path.is_file()):
        source = Source(path) if 0 < path.stat().st_size < _LARGEST else None
        if source and (_PROFILE.search(source.head) or b"no_feature" in source.tail()):
            drafts[str(path.relative_to(folder.path))] = read_file(source)
        else:
            skipped.append(path.name)
    if not drafts:
        raise InputError(
            f"{folder.name} is a folder, but not one of 10x files, a Zarr store, or one file for "
            "each sample from HTSeq, STAR, featureCounts, salmon, RSEM or MetaPhlAn. Name the "
            "table's file."
        )
    merged = _merge(drafts)
    merged.notes.insert(0, f"Joined {counted(len(drafts), 'file')} of {folder.name} by feature id.")
    if skipped:
        merged.notes.append(f"Skipped {listed(skipped, 10)}: not the counts of a sample.")
    return merged


def _merge(drafts: dict[str, Draft]) -> Draft:
    (first_name, first), *others = drafts.items()
    features, unlike = first.features, set()
    for name, draft in others:
        if draft.features.tolist() == first.features.tolist():
            continue
        unlike.add(name)
        # MetaPhlAn lists only the clades that it found; the others list every feature.
        may_differ = draft.format == first.format == "metaphlan"
        differing = features.symmetric_difference(draft.features)
        if (len(differing) and not may_differ) or not (
            draft.features.is_unique and features.is_unique
        ):
            raise InputError(
                f"{first_name} and {name} do not list the same features ({listed(differing, 3)}). "
                "Check that both are complete, and were counted against the same reference."
            )
        if len(differing):
            features = features.append(draft.features.difference(features, sort=False))
    samples = pd.Index([sample for draft in drafts.values() for sample in draft.samples])
    values, row = np.zeros((len(samples), len(features))), 0
    for name, draft in drafts.items():
        is_same = name not in unlike
        columns = slice(len(first.features)) if is_same else features.get_indexer(draft.features)
        values[row : row + len(draft.samples), columns] = draft.values
        row += len(draft.samples)
    annotation = first.feature_metadata if features is first.features else None
    notes = [note for note in first.notes if "--layer" in note or note.startswith("Dropped")]
    if first.format == "metaphlan":
        notes += [
            re.sub(r"the [\d,]+ clades?", "the clades", n) for n in first.notes if "--rank" in n
        ]
    merged = Draft(first.format, values, samples, features, None, annotation, notes, "columns")
    merged.has_layers = first.has_layers
    return merged
