"""From a reader's draft and the user's sheets to the finished Table or Distances."""

import re
from bisect import bisect_left
from collections.abc import Mapping

import pandas as pd

from ordina.errors import InputError
from ordina.readers.draft import Draft, Request
from ordina.readers.layout.orientation import stated
from ordina.readers.sheets import Sheet, side_by_side
from ordina.table import Distances, Table
from ordina.table.ids import as_ids, require_distinct, text_ids
from ordina.table.metadata import in_order, join_metadata, keyed_by
from ordina.table.table import annotate
from ordina.text import counted, listed

_FILE_NAME = re.compile(
    r"(\.(bam|sam|cram|cel|fastq|fq|raw|d|mzx?ml)(\.gz| peak \w+)?"
    r"|[._](profile|counts?|htseq|abundance(-rpks)?))'?$",
    re.IGNORECASE,
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|okt|dez)"
_DATE = re.compile(
    rf"\n(\d\d?-{_MONTH}(?:-\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d|\d\d?/\d\d?/\d\d+)(?=\n)",
    re.IGNORECASE,
)


def assemble(
    draft: Draft,
    file: str,
    request: Request,
    sheet: Sheet | None,
    feature_sheet: Sheet | None,
    types: Mapping[str, str] | None,
) -> Table | Distances:
    draft = _oriented(draft, request.samples)
    if not (len(draft.samples) and len(draft.features)):
        raise InputError(f"{file} holds no {'features' if len(draft.samples) else 'samples'}.")
    if lacking := [n for n in request.data if n not in draft.features and n not in draft.samples]:
        raise InputError(
            f"The type 'data' is given for {listed(lacking)}, but {file} has no such column "
            "of numbers."
        )
    samples = as_ids(draft.samples, len(draft.samples), "sample")
    require_distinct(samples, file)
    notes = list(draft.notes)
    metadata = draft.metadata
    if sheet is not None:
        metadata = side_by_side(metadata, _rows_for(samples, sheet, notes), samples)
    if metadata is not None:
        metadata.index = samples
        metadata, type_notes = join_metadata(samples, metadata, types)
        notes += type_notes
    elif types:
        raise InputError(f"A type is given for {listed(types)}, but there is no metadata.")
    if draft.is_distance:
        return Distances(draft.values, samples, metadata, tuple(notes), file)

    features, annotation = draft.features, draft.feature_metadata
    if feature_sheet is not None:
        rows = annotate(features, feature_sheet.turned_to(features).frame)
        annotation = side_by_side(annotation, rows, features)
        notes += feature_sheet.notes
        if rows.shape[1] and len(bare := features[rows.isna().all(axis=1)]):
            number = counted(len(bare), "feature")
            notes.append(f"The feature metadata lacks {number}: {listed(bare)}.")
    if annotation is not None:
        annotation.index = features
    notes += _dates_among(features)
    return Table(
        draft.values, samples, features, metadata, annotation, tuple(notes), draft.format, file
    )


def _oriented(draft: Draft, asked: str | None) -> Draft:
    if draft.side is None:
        return draft
    if asked in (None, draft.side):
        draft.notes.insert(0, stated(draft.side, "as this format has them"))
        return draft
    draft.notes.insert(
        0, stated(str(asked), f"as asked, though this format has them in {draft.side}")
    )
    return draft.transposed()


def _rows_for(samples: pd.Index, sheet: Sheet, notes: list[str]) -> pd.DataFrame:
    sheet = sheet.turned_to(samples)
    frame = sheet.frame
    notes += sheet.notes
    if sheet.by_position:
        if len(frame) != len(samples):
            raise InputError(
                f"The class file labels {counted(len(frame), 'sample')}, and the table has "
                f"{len(samples):,}. It has no ids, so the two must agree."
            )
        return frame
    if renamed := _by_file_name(samples, frame):
        frame = frame.rename(index=renamed)
        name, path = next(iter(renamed.items()))
        notes.append(f"Matched the sheet's ids to the samples' file names, as {name} to {path}.")
    rows, join_notes = in_order(samples, frame)
    notes += join_notes
    return rows


def _by_file_name(samples: pd.Index, sheet: pd.DataFrame) -> dict[str, str]:
    """Where samples are named after files and no id matches, the one file that each id starts."""
    if not all(_FILE_NAME.search(str(name)) for name in samples) or keyed_by(sheet, samples)[1]:
        return {}
    files = sorted((re.split(r"[/\\]", name.strip("'"))[-1], name) for name in samples)
    found = {}
    for name in text_ids(sheet.index):
        start = bisect_left(files, (name,))
        ending = re.compile(re.escape(name) + r"([._-]|Aligned)")
        paths = [path for base, path in files[start : start + 200] if ending.match(base)]
        if len(paths) == 1:
            found[name] = paths[0]
    return found if len(set(found.values())) == len(found) else {}


def _dates_among(features: pd.Index) -> list[str]:
    """A note on gene symbols that a spreadsheet has turned into dates."""
    if features.inferred_type != "string":
        return []
    names = "\n".join(["", *features.tolist(), ""])
    dates = _DATE.findall(names) if "-" in names or "/" in names else []
    if not dates or len(dates) == len(features):
        return []
    return [
        f"Found {counted(len(dates), 'feature name')} in the form of a date: {listed(dates, 30)}. "
        "A spreadsheet may have made them of gene symbols such as MARCH1. They are left as found."
    ]
