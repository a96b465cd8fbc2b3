"""One sample's quantification by salmon (quant.sf) or kallisto (abundance.tsv)."""

import numpy as np

from ordina.readers.draft import Draft, Request
from ordina.readers.source import Source
from ordina.readers.text.fields import Fields
from ordina.table.ids import index_of

USUAL_NAMES = ("quant.genes.sf", "quant.sf", "abundance.tsv")
_HEADERS: dict[tuple[str, ...], tuple[str, str]] = {
    ("Name", "Length", "EffectiveLength", "TPM", "NumReads"): ("NumReads", "TPM"),
    ("target_id", "length", "eff_length", "est_counts", "tpm"): ("est_counts", "tpm"),
}


def matches(fields: Fields) -> bool:
    return tuple(fields.names[:6]) in _HEADERS


def read(fields: Fields, source: Source, request: Request) -> Draft:
    quantities = _HEADERS[tuple(fields.names)]
    quantity = request.choose_layer(quantities, source.name)
    features = fields.texts(0)
    values, notes = fields.numbers(np.array([fields.names.index(quantity)]), features)
    other = quantities[quantity == quantities[0]]
    notes.append(f"Read the column {quantity}; --layer chooses {other}.")
    sample = source.path.parent.name if source.name.startswith(USUAL_NAMES) else source.stem
    ids = index_of([sample]), index_of(features)
    return Draft("salmon", values.T, *ids, notes=notes, side="columns")
