"""How often the interpretation is right on simulated data.

Every figure is a percentage of RUNS seeded runs.
"""

import os
from collections.abc import Callable

import numpy as np
import pandas as pd

import ordina
from ordina.interpret.analysis import interpret

RUNS = int(os.environ.get("RUNS", 50))
SEED = int(os.environ.get("SEED", 0))
SHAPES = [(8, 1000), (16, 1000), (60, 1000), (16, 25), (150, 4), (200, 25), (600, 120)]
Trial = Callable[[np.random.Generator, int, int], bool | None]


def table(title: str, trials: dict[str, Trial]) -> None:
    """Print a row of rates for each trial. A trial gives None for a shape that it does not suit."""
    print(f"\n| {title} | " + " | ".join(f"{n:,} × {p:,}" for n, p in SHAPES) + " | All |")
    print("|---" * (len(SHAPES) + 2) + "|")
    for name, trial in trials.items():
        by_shape = [
            [trial(np.random.default_rng([SEED, run, n, p]), n, p) for run in range(RUNS)]
            for n, p in SHAPES
        ]
        by_shape.append([run for runs in by_shape for run in runs if run is not None])
        rates = ["–" if runs[0] is None else f"{100 * np.mean(runs):.0f}" for runs in by_shape]
        print(f"| {name} | " + " | ".join(rates) + " |", flush=True)


def fit(values, metadata=None, **options):
    n, p = values.shape
    return ordina.pca(ordina.Table(values, metadata=metadata), min(10, n - 1, p), **options)


def noise(rng, n, p, features=0.0, samples=0.0):
    """Normal noise whose SD is log-normal across the features and the samples."""
    cells = rng.standard_normal((n, p))
    return cells * rng.lognormal(0, features, p) * rng.lognormal(0, samples, (n, 1))


def counts(rng, n, p, signal=0.0, dispersion=0.1):
    """Negative binomial counts, with skewed abundances and uneven depth."""
    means = rng.lognormal(4, 1.5, p) * rng.lognormal(0, 0.4, (n, 1)) * np.exp(signal)
    return rng.poisson(rng.gamma(1 / dispersion, means * dispersion))


def patchy(rng, n, p):
    """Counts of taxa that come and go, with no structure."""
    return counts(rng, n, p, dispersion=3) + (np.arange(p) == 0)


def planted(rng, background, strengths, factors=None):
    """Add components whose eigenvalues are these multiples of the largest of the background."""
    n, p = background.shape
    strengths = np.array(strengths[: 1 if p < 10 else None], float)
    if factors is None:
        factors = rng.standard_normal((n, len(strengths)))
        factors = np.linalg.qr(factors - factors.mean(axis=0))[0]
    directions = np.linalg.qr(rng.standard_normal((p, len(strengths))))[0]
    short = background if n < p else background.T
    largest = np.sqrt(np.linalg.eigvalsh(short @ short.T)[-1])
    return background + largest * (factors * np.sqrt(strengths)) @ directions.T


def structured(rng, n, p):
    """Three clear components (one in a narrow table), and samples a little unequal in noise."""
    return planted(rng, noise(rng, n, p, 0.3, 0.1), [12, 8, 5])


def components():
    def none_in(make, **options) -> Trial:
        return lambda rng, n, p: not ordina.count_components(fit(make(rng, n, p), **options))

    def exactly(strengths) -> Trial:
        def trial(rng, n, p):
            values = planted(rng, noise(rng, n, p, 0.3, 0.1), strengths)
            return ordina.count_components(fit(values)) == (1 if p < 10 else len(strengths))

        return trial

    def in_counts(rng, n, p):
        signal = 0.3 * rng.standard_normal((n, 3)) @ rng.standard_normal((3, p))
        return ordina.count_components(fit(counts(rng, n, p, signal), transform="logcpm")) == 3

    def in_threes(rng, n, p):
        if n > 100 or p < 100:
            return None
        group = np.minimum(np.arange(n) // 3, n // 3 - 1)
        values = counts(rng, n, p, 3 * rng.standard_normal((n // 3, p))[group], 0.3)
        found = ordina.count_components(fit(values, transform="hellinger"))
        return 0.8 * group.max() <= found <= group.max()

    def wide_only(trial: Trial) -> Trial:
        return lambda rng, n, p: trial(rng, n, p) if p >= 100 else None

    trials = {
        "Noise: none found": none_in(noise),
        "Unequal features, z-scores": none_in(lambda *size: noise(*size, 0.7), scale=True),
        "Unequal features and samples": none_in(lambda *size: noise(*size, 0.5, 0.3)),
        "Heavy tails (t₅)": none_in(lambda rng, n, p: rng.standard_t(5, (n, p))),
        "Counts, log CPM": none_in(counts, transform="logcpm"),
        "Counts, Hellinger": none_in(counts, transform="hellinger"),
        "Counts, CLR": none_in(counts, transform="clr"),
        "Counts, CLR, z-scores": none_in(counts, transform="clr", scale=True),
        "Patchy counts, Hellinger": none_in(patchy, transform="hellinger"),
        "Planted 4, 3, 2 × noise: exact count": exactly([4, 3, 2]),
        "Planted 200, 3, 2 × noise": exactly([200, 3, 2]),
        "Three planted in counts": wide_only(in_counts),
        "Habitats of three samples": in_threes,
    }
    table("Components", trials)


def irrelevant(rng, n):
    """Ten columns of chance: groups of two to four levels, and plain and skewed numbers."""
    groups = {
        f"g{i}": rng.permutation(np.arange(n) % k).astype(str) for i, k in enumerate([2, 2, 3, 4])
    }
    columns = {name: pd.Categorical(values) for name, values in groups.items()}
    columns["rare"] = pd.Categorical(rng.permutation(np.arange(n) < max(2, n // 10)))
    columns |= {f"x{i}": rng.standard_normal(n) for i in range(3)}
    return pd.DataFrame(
        columns | {"skewed": rng.lognormal(0, 1, n), "visit": rng.integers(1, 4, n)}
    )


def is_named(result, sheet, subject=None):
    """Whether the table or any sentence links a column of the sheet to an axis."""
    found = interpret(result, sheet, subject)
    named = {finding.variable for finding in found.findings} & (set(sheet) - {subject})
    return bool(named) or bool((found.associations["q"] < 0.05).any())


def metadata():
    def by_chance(make, **options) -> Trial:
        return lambda rng, n, p: is_named(fit(make(rng, n, p), **options), irrelevant(rng, n))

    def with_outliers(rng, n, p):
        values = structured(rng, n, p)
        values[:2] *= [[6], [4]]
        return values

    def repeated(visits, subject) -> Trial:
        def trial(rng, n, p):
            who, when = np.divmod(np.arange(n // visits * visits), visits)
            own, trend = rng.standard_normal((2, n // visits, 3))
            factors = own[who] + trend[who] * (when[:, None] / (visits - 1) - 0.5) * 2
            values = noise(rng, len(who), p) + factors @ rng.standard_normal((3, p))
            sheet = irrelevant(rng, n // visits).iloc[who, [0, 1, 5, 8]].reset_index(drop=True)
            sheet = sheet.assign(mouse=who, day=when * 7.0, stage=pd.Categorical(when))
            return (
                is_named(fit(values), sheet, subject)
                if subject
                else is_named(fit(values), sheet.drop(columns="mouse"))
            )

        return trial

    def on_third(rng, n, p):
        if p < 10:
            return None
        arm = np.arange(n) % 2
        factors = np.c_[rng.standard_normal((n, 2)), 2 * arm - 1 + 0.25 * rng.standard_normal(n)]
        values = planted(rng, noise(rng, n, p, 0.3, 0.1), [40, 20, 5], factors / np.sqrt(n))
        tests = ordina.associate(fit(values), irrelevant(rng, n).assign(arm=pd.Categorical(arm)))
        return bool((tests.query("variable == 'arm'")["q"] < 0.05).any())

    trials = {
        "Ten irrelevant columns: any finding": by_chance(structured),
        "With two gross outliers": by_chance(with_outliers),
        "With heavy tails (t₃)": by_chance(lambda rng, n, p: rng.standard_t(3, (n, p))),
        "Pairs, with `subject`": repeated(2, "mouse"),
        "Four visits, with `subject`": repeated(4, "mouse"),
        "Four visits, without `subject`": repeated(4, None),
        "Effect on PC3, among the ten: found": on_third,
    }
    table("Metadata", trials)


def outliers():
    def called(values, **options):
        return np.flatnonzero(ordina.outliers(fit(values, **options))["outlier"])

    def any_in(make, **options) -> Trial:
        return lambda rng, n, p: len(called(make(rng, n, p), **options)) > 0

    def shifted(rng, n, p, rows, alike=True, times=3.0):
        """The first rows, moved by `times` the usual distance between samples."""
        values = structured(rng, n, p)
        steps = rng.standard_normal((1 if alike else rows, p))
        size = times * np.sqrt(2 * values.var(axis=0).sum())
        values[:rows] += size * steps / np.linalg.norm(steps, axis=1, keepdims=True)
        return values

    def all_found(rows: Callable[[int], int], alike: bool) -> Trial:
        return lambda rng, n, p: (
            set(range(rows(n))) <= set(called(shifted(rng, n, p, rows(n), alike, 4)))
        )

    def noisy(rows: int, times: float) -> Trial:
        def trial(rng, n, p):
            cells = noise(rng, n, p, 0.3, 0.1)
            values = planted(rng, cells, [12, 8, 5])
            values[:rows] += (times - 1) * cells[:rows]
            return set(range(rows)) <= set(called(values))

        return trial

    def along(rng, n, p):
        factors = rng.standard_normal((n, 1 if p < 10 else 3))
        factors[0, -1] = 10
        cells = noise(rng, n, p, 0.3, 0.1)
        return 0 in called(planted(rng, cells, [12, 8, 5], factors / np.sqrt(n)))

    def mistyped(rng, n, p):
        values = rng.standard_t(5, (n, p))
        values[0, 0] = 100
        return 0 in called(values)

    trials = {
        "Clean: any called": any_in(structured),
        "Clean, unequal features": any_in(lambda *size: noise(*size, 0.7)),
        "Clean counts, log CPM": any_in(counts, transform="logcpm"),
        "Clean counts, Hellinger": any_in(counts, transform="hellinger"),
        "Heavy tails (t₅)": any_in(lambda rng, n, p: rng.standard_t(5, (n, p))),
        "Unlabelled group of five, near": any_in(
            lambda rng, n, p: shifted(rng, n, p, min(5, n // 2), times=1.5)
        ),
        "Unlabelled group of five, far": any_in(
            lambda rng, n, p: shifted(rng, n, p, min(5, n // 2), times=5)
        ),
        "One gross outlier: found": all_found(lambda n: 1, True),
        "Three alike: all found": all_found(lambda n: 3, True),
        "A tenth, each its own way": all_found(lambda n: max(n // 10, 1), False),
        "One 10 SD along the least component": along,
        "One cell of 100 in t₅ noise": mistyped,
        "One with twice the noise": noisy(1, 2),
        "Three with four times the noise": noisy(3, 4),
    }
    table("Outliers", trials)


CASES = {"components": components, "metadata": metadata, "outliers": outliers}
