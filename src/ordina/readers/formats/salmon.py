"""One sample's quantification by salmon, kallisto or RSEM."""

import numpy as np

from ordina.readers.draft import Draft, Request
from ordina.readers.source import Source
from ordina.readers.text.fields import Fields
from ordina.table.ids import index_of

USUAL_NAMES = ("quant.genes.sf", "quant.sf", "abundance.tsv")
_OF_RSEM = ("expected_count", "TPM")
_HEADERS: dict[tuple[str, ...], tuple[str, str]] = {
    ("Name", "Length", "EffectiveLength", "TPM", "NumReads"): ("NumReads", "TPM"),
    ("target_id", "length", "eff_length", "est_counts", "tpm"): ("est_counts", "tpm"),
    ("gene_id", "transcript_id(s)", "length", "effective_length", "expected_count"): _OF_RSEM,
    ("transcript_id", "gene_id", "length", "effective_length", "expected_count"): _OF_RSEM,
}


def matches(fields: Fields) -> bool:
    quantities = _HEADERS.get(tuple(fields.names[:5]))
    width = range(7, 9) if quantities is _OF_RSEM else (5,)
    return quantities is not None and len(fields.names) in width and quantities[1] in fields.names


def read(fields: Fields, source: Source, request: Request) -> Draft:
    quantities = _HEADERS[tuple(fields.names[:5])]
    quantity = request.choose_layer(quantities, source.name)
    features = fields.texts(0)
    values, notes = fields.numbers(np.array([fields.names.index(quantity)]), features)
    other = quantities[quantity == quantities[0]]
    notes.append(f"Read the column {quantity}; --layer chooses {other}.")
    sample = source.path.parent.name if source.name.startswith(USUAL_NAMES) else source.stem
    sample = sample.removesuffix(".genes").removesuffix(".isoforms")
    ids = index_of([sample]), index_of(features)
    return Draft("salmon", values.T, *ids, notes=notes, side="columns")
