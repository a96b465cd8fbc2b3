"""The whole interpretation of a result, each part computed once."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ordina.interpret.artefacts import MISSING, technical_variables
from ordina.interpret.associations import run_tests
from ordina.interpret.associations.variables import Sheet, sheet_of
from ordina.interpret.count import count_components, count_real, customary_counts, default_rule
from ordina.interpret.count.axes import centred_operator
from ordina.interpret.count.signal import find_signal
from ordina.interpret.drivers import feature_weights
from ordina.interpret.findings import write_findings
from ordina.interpret.findings.facts import Facts
from ordina.interpret.interpretation import Interpretation
from ordina.interpret.outliers import outlier_map
from ordina.interpret.outliers.cells import departures
from ordina.interpret.outliers.cloud import SMALL, Cloud
from ordina.linalg.storage import Array
from ordina.linalg.threads import serial_blas
from ordina.result import Result, axis_names

_OUTLIERS_DESCRIBED = 20
_OUTLIER_FEATURES = 5


def findings(fit: Result, metadata: Any = None, subject: str | None = None) -> list[str]:
    """What a result shows, in a few plain sentences, the most important first.

    `metadata` and `subject` are as for `associate`.
    """
    if metadata is None:
        fit.require_data("findings, without metadata=,")
    return [finding.text for finding in interpret(fit, metadata, subject).findings]


@serial_blas()
def interpret(
    fit: Result, metadata: Any = None, subject: str | None = None, seed: int = 0
) -> Interpretation:
    """Everything that can be said of a result; of a loaded one, what needs no data."""
    sheet = sheet_of(fit, metadata, subject)
    has_table = fit.data is not None and fit.data.prepared is not None
    signal = None
    if has_table and fit.method in ("pca", "ca"):
        signal = find_signal(fit, centred_operator(fit, "interpret"), seed)
    outliers = None if fit.data is None else outlier_map(fit, sheet.variables, seed)
    facts = Facts(
        fit,
        sheet,
        run_tests(np.asarray(fit.scores), sheet.variables, sheet.subject),
        signal,
        None if signal is None else count_real(fit, signal),
        outliers,
        feature_weights(fit) if has_table else fit.loadings,
        _permanova(fit, sheet, seed),
        technical_variables(fit),
    )

    differences = None
    if outliers is not None and has_table and len(called := outliers.strays.outliers):
        differences = departures(fit, outliers.cloud, called, _OUTLIERS_DESCRIBED)
    rule, counts = default_rule(fit), customary_counts(fit, signal, seed)
    n_significant = counts.pop(rule, facts.n_real)
    if n_significant is None and outliers is not None:
        n_significant = _further_count(fit, outliers.cloud, seed)
    limits = {} if outliers is None else outliers.frame.attrs
    permanova_notes = () if facts.permanova is None else facts.permanova.attrs.get("notes", ())
    return Interpretation(
        findings=write_findings(facts, differences),
        associations=facts.tests.frame(fit.scores.columns),
        outliers=_no_outliers() if outliers is None else outliers.frame,
        n_significant=n_significant,
        count_rule=rule,
        noise_threshold=_noise_threshold(facts),
        other_counts=counts,
        outlier_axes=limits.get("n_axes"),
        t2_limit=limits.get("t2_limit"),
        residual_limit=limits.get("residual_limit"),
        outlier_features={} if differences is None else _responsible(facts, differences),
        weights=facts.weights,
        permanova=facts.permanova,
        variables=_variables(facts),
        notes=(*sheet.notes, *permanova_notes),
        methods=_methods(facts),
    )


def _further_count(fit: Result, cloud: Cloud, seed: int) -> int | None:
    """The count where the fit's own axes do not settle it, if it costs no large second fit."""
    if fit.method != "kpca" and cloud.n_real < cloud.points.shape[1]:
        return cloud.n_real
    return count_components(fit, seed=seed) if len(fit.scores) <= SMALL else None


def _permanova(fit: Result, sheet: Sheet, seed: int) -> pd.DataFrame | None:
    if fit.data is None or fit.data.distances is None or not sheet.variables:
        return None
    from ordina.interpret.permanova import permanova_by_column

    columns = [variable.name for variable in sheet.variables]
    subject = None if sheet.subject is None else sheet.subject.name
    table = permanova_by_column(fit.data.distances, sheet.frame, columns, subject, seed)
    return None if table.empty else table


def _no_outliers() -> pd.DataFrame:
    columns = {"t2": np.empty(0), "residual": np.empty(0), "outlier": np.empty(0, bool)}
    return pd.DataFrame(columns).rename_axis("sample")


def _noise_threshold(facts: Facts) -> pd.Series | None:
    if facts.signal is None or not len(facts.signal.thresholds):
        return None
    shares = np.minimum(facts.signal.thresholds / facts.signal.total, 1)
    return pd.Series(shares, axis_names(facts.axis(0)[:-1], len(shares)), name="noise")


def _responsible(facts: Facts, differences: Array) -> dict[str, tuple[str, ...]]:
    assert facts.outliers is not None
    samples = facts.outliers.strays.outliers[: len(differences)]
    largest = np.argsort(-np.abs(differences), axis=1)[:, :_OUTLIER_FEATURES]
    return {
        sample: tuple(facts.names[features])
        for sample, features in zip(facts.samples(samples), largest, strict=True)
    }


def _variables(facts: Facts) -> pd.DataFrame:
    derived = {
        variable.name: variable.values if variable.name == MISSING else np.exp(variable.values)
        for variable in facts.technical
        if variable.name not in facts.sheet.frame
    }
    frame = facts.sheet.frame.copy(deep=False)
    for name, values in derived.items():
        frame[name] = values
    return frame


def _methods(facts: Facts) -> str:
    sentences = []
    if facts.signal is not None:
        sentences.append(
            "Components were counted by testing each eigenvalue in turn against the largest that "
            "independent noise gives with the remaining sample and feature variances, and against "
            "tables with random signs where a few features or axes held most of the variance."
        )
    if facts.tests.variables:
        subject = facts.sheet.subject
        unit = "" if subject is None else f", with each {subject.name} as one unit of replication"
        sentences.append(
            f"Each axis was tested against each metadata column by an F test{unit}, taking the "
            "largest p over the fits that leave one observation out. The false discovery rate was "
            "held at 5% (Benjamini-Hochberg, with less weight on axes after the fifth)."
        )
    if facts.permanova is not None:
        sentences.append("Each column was also tested alone by PERMANOVA on the distances.")
    if facts.outliers is not None:
        sentences.append(
            "A sample was called an outlier if its residual was extreme against the median and "
            "MAD, if its T² against the others was (generalised extreme studentised deviate test), "
            "or if over twice the median distance between samples parted it from the rest."
        )
    return " ".join(sentences)
