"""Findings: a few plain sentences, the most important first."""

from ordina.interpret.findings import artefacts, axes, metadata, next_steps, samples
from ordina.interpret.findings.facts import Facts
from ordina.interpret.interpretation import Finding
from ordina.linalg.storage import Array

_MOST = 10


def write_findings(facts: Facts, departures: Array | None) -> tuple[Finding, ...]:
    """Whatever distorts the first axis, then causes, odd samples, what is left, and next steps."""
    technical = list(artefacts.technical_axes(facts))
    odd = [*samples.outlying(facts, departures), *samples.owned_axes(facts)]
    horseshoe = list(artefacts.arch(facts))
    explained = [*metadata.explained_axes(facts), *metadata.near_miss(facts)]
    count = [*axes.real_components(facts), *axes.map_quality(facts)]
    spurious = [found for rank, found in technical if rank < facts.n_axes] + horseshoe
    unexplained = list(axes.unexplained_axes(facts, {found.axis for found in spurious}))

    distorting = [
        *(found for rank, found in technical if rank == 0 and facts.lead(0) is None),
        *(odd if 0 in facts.owners else ()),
        *(count if facts.fit.details.get("degenerate") else ()),
        *artefacts.single_feature(facts),
    ]
    ordered = [
        *distorting,
        *(explained or ([*unexplained, *count] if facts.n_leading else [*count, *unexplained])),
        *metadata.whole_distances(facts),
        *spurious,
        *odd,
        *samples.wrong_group(facts),
        *samples.groups_apart(facts),
        *count,
        *unexplained,
        *(found for _, found in technical),
        *samples.shallow(facts),
        *next_steps.within_groups(facts),
        *next_steps.repeated_measures(facts),
        *next_steps.sample_sheet(facts),
    ]
    return tuple(dict.fromkeys(ordered))[:_MOST]
