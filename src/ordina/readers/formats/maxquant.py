"""MaxQuant's proteinGroups.txt."""

import re

import numpy as np

from ordina.errors import InputError
from ordina.readers.draft import Draft, Request, frame_of
from ordina.readers.text.fields import Fields
from ordina.table.ids import index_of
from ordina.text import counted, listed

_QUANTITIES = (
    "LFQ intensity",
    "Reporter intensity corrected",
    "Reporter intensity",
    "Intensity",
    "iBAQ",
)
_NOT_A_SAMPLE = re.compile(r"(count|corrected|not.corrected)\b.*|peptides")
_CHANNEL = re.compile(r"\d+|[LMH]")
_FLAGS = ("Reverse", "Decoy", "Potential contaminant", "Contaminant", "Only identified by site")
_ANNOTATION = ("Gene names", "Protein names", "Majority protein IDs")


def matches(fields: Fields) -> bool:
    is_headed = _spaced(fields.names[0]) in ("Protein IDs", "Majority protein IDs")
    return is_headed and any(_spaced(name).startswith(_QUANTITIES) for name in fields.names)


def read(fields: Fields, request: Request) -> Draft:
    families = {kind: found for kind in _QUANTITIES if (found := _family(fields.names, kind))}
    if not families:
        raise InputError(
            f"{fields.file} has no intensity column for each sample. In MaxQuant, give each raw "
            "file an experiment name."
        )
    kind = request.choose_layer(families, fields.file)
    features = fields.texts(0)
    values, notes = fields.numbers(np.array(list(families[kind])), features)
    values[values == 0] = np.nan
    others = [other for other in families if other != kind]
    choice = f"; --layer chooses {listed(others)}" if others else ""
    notes.append(f"Read the {kind} columns, with 0 taken as missing{choice}.")

    at = {_spaced(name): position for position, name in enumerate(fields.names)}
    annotation = frame_of([(name, fields.texts(at[name])) for name in _ANNOTATION if name in at])
    ids = index_of(list(families[kind].values())), index_of(features)
    draft = Draft("maxquant", values.T, *ids, None, annotation, notes, "columns")
    flags = {name: np.array(fields.texts(at[name])) == "+" for name in _FLAGS if name in at}
    flags = {name: marks for name, marks in flags.items() if marks.any()}
    if not flags:
        return draft
    flagged = np.any(list(flags.values()), axis=0)
    note = f"Dropped {counted(int(flagged.sum()), 'protein group')} marked under {listed(flags)}."
    return draft.keep_features(~flagged, note)


def _spaced(name: str) -> str:
    """R turns the spaces in column names into dots."""
    return name.replace(".", " ")


def _family(names: list[str], kind: str) -> dict[int, str]:
    """The positions of one quantity's columns, each with its sample's name."""
    found = {
        position: name[len(kind) + 1 :]
        for position, name in enumerate(names)
        if _spaced(name).startswith(f"{kind} ")
        and not _NOT_A_SAMPLE.fullmatch(name[len(kind) + 1 :])
    }
    # Labelled runs have 'channel experiment' columns, and sums over experiments and channels.
    parts = [re.split("[ .]", name, maxsplit=1) for name in found.values()]
    sums = {
        part for pair in parts if len(pair) == 2 and _CHANNEL.fullmatch(pair[0]) for part in pair
    }
    return {position: name for position, name in found.items() if name not in sums}
