"""Sentences that name samples: outliers, small groups apart, mislabelled and shallow ones."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

import numpy as np

from ordina.interpret.artefacts import DEPTH
from ordina.interpret.clusters import misplaced
from ordina.interpret.findings.facts import Facts, percent
from ordina.interpret.interpretation import Finding
from ordina.linalg.storage import Array
from ordina.text import counted, listed, shortened

_MOST_NAMED = 15
_MOST_MARKED = 200
_MOST_TO_COMPARE = 5000
_SHALLOW = 0.1


def outlying(facts: Facts, departures: Array | None) -> Iterator[Finding]:
    """`departures` says, by feature, how the first outliers differ from their neighbours."""
    strays = () if facts.outliers is None else facts.outliers.strays.outliers
    if not len(strays):
        return
    names = facts.samples(strays[:_MOST_MARKED])
    one = len(strays) == 1
    if one:
        text = f"Sample {shortened(names[0])} is an outlier"
    elif len(strays) <= _MOST_NAMED:
        in_order = facts.samples(sorted(strays))
        text = f"{len(strays)} samples are outliers: {listed(in_order, _MOST_NAMED)}"
    else:
        text = f"{len(strays):,} samples are outliers, most of all {listed(names[:5])}"
    if departures is not None:
        more, less = facts.extremes(departures[0])
        changes = ", and ".join(f"{end} in {x}" for end, x in (("high", more), ("low", less)) if x)
        if changes:
            text += (
                f", {changes}" if one else f". The farthest, {shortened(names[0])}, is {changes}"
            )
    text += "."
    owned = [(axis, *own) for axis, own in facts.owners.items() if own[0] in strays]
    for axis, sample, share in owned[:1]:
        who = "It" if one else f"Sample {shortened(facts.samples([sample])[0])}"
        text += f" {who} alone makes {percent(share)} of {facts.sized(axis)}."
    if level := _level_of(facts, np.asarray(strays)):
        text += f" They are all the samples with {level}."
    elif one and len(names[0]) <= 60:
        text += f" Check it, and compare a run with --exclude {shlex.quote(names[0])}."
    elif len(strays) <= _MOST_NAMED:
        text += " Check them, and compare a run with --exclude."
    yield Finding(text, "outliers", samples=names)


def _level_of(facts: Facts, samples: Array) -> str:
    """'site = skin', if several samples are just one level of a column."""
    for variable in facts.sheet.variables if len(samples) > 1 else ():
        value = variable.values[samples[0]]
        if variable.levels and np.array_equal(
            np.flatnonzero(variable.values == value), np.sort(samples)
        ):
            return f"{shortened(variable.name)} = {shortened(variable.label(value))}"
    return ""


def owned_axes(facts: Facts) -> Iterator[Finding]:
    """The first axis that is mostly one sample, where that is not an outlier already named."""
    strays = () if facts.outliers is None else facts.outliers.strays.outliers
    for axis, (sample, share) in facts.owners.items():
        if sample not in strays:
            names = facts.samples([sample])
            yield Finding(
                f"{facts.sized(axis)} is {percent(share)} one sample, {shortened(names[0])}, so it "
                "says little about the others.",
                "scores",
                facts.axis(axis),
                samples=names,
            )
            return


def groups_apart(facts: Facts) -> Iterator[Finding]:
    for group in () if facts.outliers is None else facts.outliers.strays.groups[:2]:
        if any(_is_named_by(link.variable.values, group) for link in facts.links):
            continue
        names = facts.samples(group)
        yield Finding(
            f"{len(names)} samples form a separate group, far from the rest: "
            f"{listed(names, _MOST_NAMED)}. They are alike, so they are not called outliers.",
            samples=names,
        )


def _is_named_by(values: Array, group: Array) -> bool:
    return len(group) > 2 * np.isin(values, values[group]).sum() / 3


def wrong_group(facts: Facts) -> Iterator[Finding]:
    """Samples that sit in another group of the column that the axes show best."""
    lead = next((link for link in facts.links if link.variable.levels and link.r2 >= 0.5), None)
    n = len(facts.scores)
    if lead is None or n > _MOST_TO_COMPARE or len(lead.variable.levels) > 50:
        return
    grouping = lead.variable
    axes = [link.axis for link in facts.links if link.variable is grouping and link.r2 >= 0.3]
    rows, levels = misplaced(facts.scores[:, axes], grouping)
    if not 0 < len(rows) <= min(max(3, n / 10), _MOST_NAMED):
        return
    clauses = []
    for level in dict.fromkeys(levels.tolist()):
        these = rows[levels == level]
        labelled = [
            f"{shortened(name, 30)} ({shortened(grouping.label(grouping.values[row]), 25)})"
            for name, row in zip(facts.samples(these), these, strict=True)
        ]
        verb = "lies" if len(these) == 1 else "lie"
        clauses.append(f"{listed(labelled, 3)} {verb} with {shortened(grouping.label(level), 25)}")
    yield Finding(
        f"{counted(len(rows), 'sample looks', 'samples look')} like another "
        f"{shortened(grouping.name)} group: {'; '.join(clauses[:3])}. "
        "Check for mislabelling or contamination.",
        "scores",
        facts.axis(lead.axis),
        grouping.name,
        facts.samples(rows),
    )


def shallow(facts: Facts) -> Iterator[Finding]:
    for variable in facts.technical:
        if variable.name != DEPTH:
            continue
        depth = np.exp(variable.values)
        usual = np.median(depth)
        rows = np.flatnonzero(depth < _SHALLOW * usual)
        if len(rows):
            names = facts.samples(rows[np.argsort(depth[rows], kind="stable")][:_MOST_MARKED])
            shown = listed(names[:7], 7) + (" among them" if len(rows) > 7 else "")
            yield Finding(
                f"{counted(len(rows), 'sample is', 'samples are')} shallow, "
                f"with {'at most ' if len(rows) > 1 else ''}"
                f"{depth[rows].max():,.0f} counts against a median of {usual:,.0f}: {shown}.",
                variable=DEPTH,
                samples=names,
            )
