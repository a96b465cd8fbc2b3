"""From a table and a distance's name to the matrix."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ordina.errors import InputError, require_choice
from ordina.linalg.memory import require_memory
from ordina.linalg.storage import Array, Block, to_dense
from ordina.linalg.threads import serial_blas
from ordina.methods.distances.metrics import METRICS, Metric
from ordina.methods.distances.points import Points
from ordina.methods.distances.recognise import measured_again_notes
from ordina.methods.distances.unifrac import match_tree
from ordina.methods.sparsity import in_best_storage
from ordina.prepare import Prepared, PrepareOptions, prepare
from ordina.prepare.draft import Draft
from ordina.prepare.pseudocounts import clr_pseudocount
from ordina.table import Distances, Table, as_table
from ordina.table.tree import Tree
from ordina.text import counted, listed

if TYPE_CHECKING:
    from ordina.linalg.operator import Operator

_OTHER_NAMES = {"bray": "braycurtis", "cityblock": "manhattan", "unifrac": "unweighted_unifrac"}
_FEW_SAMPLES = 100
_WORTH_COMPRESSING = 4e7  # pairs of cells


@dataclass(frozen=True, eq=False)
class Measured:
    """A prepared table, ready to have its distances taken."""

    prepared: Prepared
    metric: Metric
    points: Points
    notes: tuple[str, ...]

    def among(self, chosen: Array | None = None) -> TableDistances:
        """The distances among all samples, or among those that a mask chooses."""
        part = self if chosen is None else self.keep_samples(chosen)
        table = part.prepared.table
        square = self.metric.among(part.points)
        found = TableDistances(
            square, table.samples, None, self.notes, self.metric.name, check=False
        )
        vars(found).update(metadata=table.metadata, measured=part)
        return found

    def keep_samples(self, keep: Array) -> Measured:
        points = self.points.keep_samples(keep)
        return Measured(self.prepared.keep(keep), self.metric, points, self.notes)


class TableDistances(Distances):
    """Distances that remember their table, so that a fit to them can place a new table."""

    measured: Measured

    def keep_samples(self, keep: Array) -> Distances:
        if np.all(keep):
            return self
        return super().keep_samples(keep).replace(measured=self.measured.keep_samples(keep))


@serial_blas()
def distances(
    data: Any,
    metric: str,
    tree: Tree | str | PathLike[str] | None = None,
    *,
    pseudocount: float | None = None,
    **options: Unpack[PrepareOptions],
) -> Distances:
    """The distances between a table's samples, of the values as given unless `options` say more.

    `metric` is euclidean, manhattan, correlation, cosine, braycurtis, jaccard (presence or
    absence), ruzicka (Jaccard on abundances), hellinger, aitchison (which takes `pseudocount`), or
    unweighted_unifrac, weighted_unifrac or normalized_unifrac (which take `tree`).
    """
    if isinstance(data, Distances):
        raise InputError("These are distances already. Pass them to pcoa, mds or permanova.")
    name = metric_name(metric, tree)
    table = as_table(data)
    prepared = prepare(table, **options)
    n = len(prepared.table.samples)
    way_out = "For an ordination, give the table itself to pcoa or mds, with landmarks=N."
    require_memory(8 * n * n, f"The distance matrix of {n:,} samples", way_out)
    found = measure(prepared, name, tree, pseudocount).among()
    return found.replace(notes=found.notes + measured_again_notes(table))


def metric_name(asked: Any, tree: Any) -> str:
    """The distance that `asked` names, if it goes with having a tree or none."""
    name = require_choice("The distance", _OTHER_NAMES.get(str(asked).lower(), asked), METRICS)
    if name.endswith("unifrac") and tree is None:
        raise InputError("UniFrac needs the features' phylogeny. Give it with tree= (--tree).")
    if tree is not None and not name.endswith("unifrac"):
        raise InputError(
            f"The {METRICS[name].title} distance uses no tree. Leave the tree out, or choose "
            "unweighted_unifrac, weighted_unifrac or normalized_unifrac."
        )
    return name


def measure(prepared: Prepared, name: str | None, tree: Any, pseudocount: Any) -> Measured:
    """Fit the distance to the table. Without a name, take the one that the values suggest."""
    values = values_of(prepared.operator)
    notes = list(prepared.notes)
    if name is None:
        name = "euclidean" if values.min() < 0 else "braycurtis"
        name = name if tree is None else "unweighted_unifrac"
        notes.append(f"No distance was named, so the {METRICS[name].title} distance was used.")
    pseudocount, pseudocount_notes = _pseudocount(name, pseudocount, values)
    notes += pseudocount_notes
    branches = None
    if tree is not None:
        branches, tree_notes = match_tree(_as_tree(tree), prepared.table.features)
        notes += tree_notes
    metric = Metric(name, pseudocount, branches)
    for is_wrong, fault, way_out in metric.faults(values):
        culprits = prepared.table.samples[is_wrong]
        raise InputError(
            f"The {METRICS[name].title} distance is undefined for "
            f"{counted(len(culprits), 'sample')} with {fault}: {listed(culprits)}. {way_out}"
        )
    return Measured(prepared, metric, metric.locate(values), tuple(notes))


def values_of(operator: Operator) -> Block:
    """The prepared table, in the storage in which it is quickest to measure."""
    values = operator.values if operator.is_plain else operator.dense()
    n, p = values.shape
    # Finding a cell to be zero costs as much as comparing it with those of a few samples.
    is_short = n <= _FEW_SAMPLES and isinstance(values, np.ndarray)
    if is_short or n * p * max(n, _FEW_SAMPLES) <= _WORTH_COMPRESSING:
        return to_dense(values)
    return in_best_storage(values)


def _pseudocount(name: str, given: Any, values: Block) -> tuple[float | None, list[str]]:
    if given is None:
        return clr_pseudocount(Draft(Table(values))) if name == "aitchison" else (None, [])
    if name != "aitchison":
        raise InputError(f"The {METRICS[name].title} distance takes no pseudocount.")
    if not isinstance(given, Real) or not 0 <= float(given) < np.inf:
        raise InputError(f"pseudocount must be a number from 0 up, not {given!r}.")
    return float(given), []


def _as_tree(tree: Any) -> Tree:
    if isinstance(tree, Tree):
        return tree
    if not isinstance(tree, str | PathLike):
        raise InputError(
            f"tree must be a file's path or what ordina.read_tree gives, not {type(tree).__name__}."
        )
    from ordina.readers import read_tree

    return read_tree(tree)
