"""Sentences on the axes themselves: how many are real, and which are unexplained."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ordina.interpret.artefacts import (
    MOSTLY,
    PARTLY,
)
from ordina.interpret.associations import LEVEL, compare_variable
from ordina.interpret.clusters import split_in_two
from ordina.interpret.count import CUMULATIVE_SHARE
from ordina.interpret.findings.artefacts import is_one_feature
from ordina.interpret.findings.facts import Facts, chance, percent
from ordina.interpret.interpretation import Finding
from ordina.text import counted, shortened

_MANY_COMPONENTS = 10
_FEWEST_TO_TEST = 4
_STRESS_WORDS = ((0.1, "faithful"), (0.2, "usable, but not in its details"), (np.inf, "poor"))


def real_components(facts: Facts) -> Iterator[Finding]:
    if text := _count_sentence(facts):
        yield Finding(text, "scree")


def _count_sentence(facts: Facts) -> str:
    n, signal, count = len(facts.scores), facts.signal, facts.n_real
    if facts.ties and facts.ties[0][0] == 0 and not count:
        return (
            f"No axis stands out: the first {len(facts.ties[0])} are tied at {facts.share([0])} "
            "each, so their directions are arbitrary and no features are named."
        )
    if n < _FEWEST_TO_TEST:
        return f"With only {n} samples, structure cannot be told from noise."
    if signal is None or count is None:
        return ""
    if not len(signal.thresholds):
        return "The table has too few dimensions to tell a component from noise."
    if count:
        shares = np.minimum(signal.axes.squares[:count].cumsum() / signal.total, 1)
        verb = "stands above noise; it holds" if count == 1 else "stand above noise; they hold"
        text = f"{counted(count, 'component')} {verb} {percent(shares[-1])} of the {facts.total}."
        few = int(np.searchsorted(shares, CUMULATIVE_SHARE * shares[-1])) + 1
        if count > _MANY_COMPONENTS and 2 * few < count:
            first = "first alone holds" if few == 1 else f"first {few} alone hold"
            text += f" Most are small: the {first} {percent(shares[few - 1])}."
        if count > facts.n_axes:
            text += f" This result has only {facts.n_axes}: ask for the others with -k {count}."
        return text
    if facts.links:  # A link shows an axis to be real, however small it is.
        return ""
    if signal.count:
        return "Apart from what normalising left behind, no component stands above noise."
    if 0 in facts.owners or is_one_feature(facts):
        return "Beyond that, no component stands above noise."
    return (
        f"No component stands above noise: {facts.axis(0)} holds {facts.share([0])}, and noise "
        f"alone could give {percent(min(signal.thresholds[0] / signal.total, 1))}."
    )


def unexplained_axes(facts: Facts, artefacts: set[str | None]) -> Iterator[Finding]:
    """The real axes that nothing has accounted for, and how much was searched in vain."""
    tests, subject = facts.tests, facts.sheet.subject
    open_axes = [
        axis
        for axis in range(facts.n_leading)
        if not ((tests.q[axis] < LEVEL) & (tests.r2[axis] >= PARTLY / 2)).any()
        and facts.axis(axis) not in artefacts
        and axis not in facts.owners
    ]
    if subject is not None and open_axes:
        result = compare_variable(facts.scores[:, : open_axes[-1] + 1], subject)
        if own := [a for a in open_axes if result.r2[a] >= MOSTLY and result.p[a] < LEVEL]:
            verb = "differs" if len(own) == 1 else "differ"
            text = (
                f"{facts.sized(*own)} {verb} mainly from one {shortened(subject.name)} to another."
            )
            yield Finding(text, "scores", facts.axis(own[0]), subject.name)
            open_axes = [axis for axis in open_axes if axis not in own]

    if tests.variables and not (tests.q < LEVEL).any():
        yield Finding(_nothing_found(facts), "associations")
    elif tests.variables and open_axes:
        yield Finding(_left_open(facts, open_axes), "associations")
    for axis in [axis for axis in open_axes if axis < (1 if facts.links else 2)]:
        sizes = split_in_two(facts.scores[:, axis])
        drivers = facts.drivers(axis, "at its high end", "at its low end")
        claims = (
            [f"splits the samples into groups of {sizes[0]:,} and {sizes[1]:,}"] if sizes else []
        )
        claims += [f"is driven by {drivers}"] if drivers else []
        if claims:
            text = f"{facts.sized(axis)} {'; it '.join(claims)}."
            yield Finding(text, "scores" if sizes else "loadings", facts.axis(axis))


def _left_open(facts: Facts, axes: list[int]) -> str:
    """Name the best candidate too, if it is a column that is known to matter."""
    tests = facts.tests
    r2 = np.where((tests.q < LEVEL).any(axis=0) & (tests.q[axes] < 0.25), tests.r2[axes], 0)[:3]
    row, column = divmod(int(r2.argmax()), r2.shape[1])
    if r2[row, column] < MOSTLY:
        return f"No column explains {facts.sized(*axes)}."
    axis, name = axes[row], shortened(tests.variables[column].name)
    where = "" if len(axes) == 1 else f" on {facts.axis(axis)}"
    return (
        f"No column is firmly linked with {facts.sized(*axes)}, though {name} comes close{where} "
        f"(R² {r2[row, column]:.2f}, {chance('q', tests.q[axis, column])})."
    )


def _nothing_found(facts: Facts) -> str:
    k = facts.n_axes
    lead = "No column" if facts.sheet.subject is None else "No other column"
    if facts.fit.explained is None:
        return f"{lead} explains {facts.axes(range(k))}."
    if k == 1:
        return f"{lead} explains {facts.axis(0)}, which holds {facts.share([0])}."
    return f"{lead} explains the first {k} components, which hold {facts.share(range(k))}."


def map_quality(facts: Facts) -> Iterator[Finding]:
    """For a method with no count of real axes: how much of the data the map shows."""
    fit = facts.fit
    if fit.stress is None:
        if facts.n_real is None and fit.explained is not None:
            shown = range(min(facts.n_axes, 2))
            verb = "show" if len(shown) > 1 else "shows"
            yield Finding(f"{facts.axes(shown)} {verb} {facts.share(shown)}.", "scree")
    elif fit.details.get("degenerate"):
        text = "The map is degenerate: its low stress means nothing. The notes give the cause."
        yield Finding(text, "shepard")
    elif fit.settings.get("stress") == "nonmetric":
        verdict = next(word for limit, word in _STRESS_WORDS if fit.stress < limit)
        advice = f" Try -k {facts.n_axes + 1}." if verdict == "poor" else ""
        yield Finding(f"The map is {verdict} (stress {fit.stress:.3f}).{advice}", "shepard")
    else:
        yield Finding(
            f"The map has a {fit.settings['stress']} stress of {fit.stress:.3g}.", "shepard"
        )
