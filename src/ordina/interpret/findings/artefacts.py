"""Sentences on axes that come from depth, missing values, one feature or a bent gradient."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ordina.interpret.artefacts import (
    DEPTH,
    INTENSITY,
    MISSING,
    MOSTLY,
    PARTLY,
    SURE,
    follows,
    horseshoe,
    is_normalised,
    owner,
)
from ordina.interpret.associations import LEVEL
from ordina.interpret.associations.links import stand
from ordina.interpret.associations.variables import Variable
from ordina.interpret.findings.facts import Facts, groups_of, percent
from ordina.interpret.interpretation import Finding
from ordina.interpret.picking import some_of
from ordina.text import shortened

_CHECKED_AXES = 5
_ONE_FEATURE = 0.8
_FEW_GROUPS = 4


def technical_axes(facts: Facts) -> Iterator[tuple[int, Finding]]:
    """For depth and for missingness, the first axis that follows it, overall or within groups."""
    checked = min(facts.n_axes, max(facts.n_leading, 2), _CHECKED_AXES)
    for variable in facts.technical:
        overall = follows(facts.scores[:, :checked], variable)
        texts = [
            (axis, *_technical_sentence(facts, axis, variable, overall.r2[axis], overall.p[axis]))
            for axis in range(checked)
        ]
        axis, r2, text = max(texts, key=lambda found: (found[1] >= MOSTLY, found[1] > 0, -found[0]))
        if text:
            rank = axis if r2 >= MOSTLY else facts.n_axes
            yield rank, Finding(text, "scores", facts.axis(axis), variable.name)


def _technical_sentence(
    facts: Facts, axis: int, variable: Variable, r2: float, p: float
) -> tuple[float, str]:
    """The R² to speak of, and the words for it; 0 and nothing where there is none."""
    what = variable.name if variable.name == DEPTH else f"the {variable.name}"
    lead = facts.lead(axis)
    is_minor = axis >= facts.n_leading and lead is None
    is_clear = p < (LEVEL / 2 if r2 >= 0.75 else SURE) and r2 >= (MOSTLY if is_minor else PARTLY)
    if lead is None or lead.r2 < PARTLY:
        if not is_clear:
            return 0, ""
        if r2 < MOSTLY:
            return r2, f"{facts.sized(axis)} partly follows {what} (R² {r2:.2f})."
        return r2, (
            f"{facts.sized(axis)} follows {what} (R² {r2:.2f}), so it is likely an artefact. "
            f"{_remedy(facts, variable)}"
        )

    name, scores = shortened(lead.variable.name), facts.scores[:, axis : axis + 1]
    if is_clear and r2 >= MOSTLY:
        survives = stand(scores[:, 0], lead.variable, variable)[0]
        verdict = (
            f"but its link with {name} remains after allowing for that"
            if survives
            else f"and these data cannot separate that from the effect of {name}"
        )
        return r2, f"{facts.axis(axis)} also follows {what} (R² {r2:.2f}), {verdict}."
    if lead.variable.levels:
        inside = follows(scores, variable, lead.variable)
        if inside.p[0] < SURE and inside.r2[0] >= MOSTLY:
            return PARTLY, (
                f"Within {groups_of(lead.variable)}, {facts.axis(axis)} follows {what} "
                f"(R² {inside.r2[0]:.2f}), so part of their spread is an artefact."
            )
    return 0, ""


def _remedy(facts: Facts, variable: Variable) -> str:
    options = {} if facts.fit.preparation is None else facts.fit.preparation.options
    if variable.name == MISSING:
        return "Keep fewer incomplete features with --filter, or try another --fill."
    if variable.name == INTENSITY:
        return "Check the samples' dilution and loading, and try another --normalize."
    if options.get("transform") in ("clr", "rclr"):
        return "Try --transform hellinger, or leave out the shallowest samples."
    if is_normalised(facts.fit):
        return "Try leaving out the shallowest samples, or the rarest features."
    return "Normalise first: --transform logcpm for genes, --transform hellinger for taxa."


def is_one_feature(facts: Facts) -> bool:
    loadings = facts.fit.loadings
    if facts.fit.method != "pca" or loadings is None or len(loadings) < 3:
        return False
    return owner(loadings.to_numpy()[:, 0])[1] >= _ONE_FEATURE


def single_feature(facts: Facts) -> Iterator[Finding]:
    if is_one_feature(facts) and 0 not in facts.owners and not facts.ties:
        feature, share = owner(np.asarray(facts.fit.loadings)[:, 0])
        yield Finding(
            f"{facts.sized(0)} is {percent(share)} one feature, {shortened(facts.names[feature])}, "
            "which varies far more than the rest. If that is only a matter of units or abundance, "
            "add --scale or a --transform.",
            "loadings",
            facts.axis(0),
        )


def arch(facts: Facts) -> Iterator[Finding]:
    if facts.n_axes < 2 or facts.owners.keys() & {0, 1}:
        return
    rows = some_of(np.arange(len(facts.scores)))
    if facts.outliers is not None:
        rows = np.setdiff1d(rows, facts.outliers.strays.outliers)
    r2, lead = horseshoe(*facts.scores[rows, :2].T), facts.lead(1)
    has_few_groups = lead is not None and 0 < len(lead.variable.levels) <= _FEW_GROUPS
    if r2 is not None and not (has_few_groups and lead is not None and lead.r2 > 0.8 * r2):
        yield Finding(
            f"The samples form a horseshoe: {facts.axis(1)} is largely a curve in {facts.axis(0)} "
            f"(R² {r2:.2f}). Read the arc as one gradient, and not as two effects.",
            "scores",
            facts.axis(1),
        )
