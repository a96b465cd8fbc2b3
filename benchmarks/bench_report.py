"""From a result to its findings, its report and its figures; and using the report in Chromium."""

import shutil
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import ordina
from harness import measure, show
from ordina.interpret.analysis import interpret


def study(n, p, k):
    """A power-law signal that sinks into noise, with groups on the leading axes."""
    random = np.random.default_rng(0)
    ids = pd.Index([f"sample{number:07}" for number in range(n)])
    site, batch = random.integers(4, size=n), random.integers(10, size=n)
    signal = random.standard_normal((n, 20), np.float32)
    signal[:, :2] += np.c_[2 * site, batch / 2]
    signal /= np.arange(1, 21)
    values = random.standard_normal((n, p), np.float32)
    values += signal @ random.standard_normal((20, p), np.float32)
    sheet = pd.DataFrame(
        {
            "site": pd.Categorical.from_codes(site, ["gut", "nose", "skin", "tongue"]),
            "batch": pd.Categorical.from_codes(batch, list("ABCDEFGHIJ")),
            "age": random.uniform(18, 90, n),
        },
        ids,
    )
    genes = pd.Index([f"ENSG{number:011}" for number in range(p)])
    return ordina.pca(ordina.Table(values, ids, genes, sheet), k)


def telling(n, p, k):
    """Each is timed once, as a result remembers its search, after a warm-up on a tiny table."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        for fit in (study(12, 50, 2), study(n, p, k)):
            findings = measure("findings", partial(interpret, fit), 1)
            found = findings.output
            rows = [measure("report", partial(ordina.write_report, fit, path, found), 1)]
            for format in ("png", "svg", "pdf"):
                job = partial(ordina.plot.write_figures, fit, found, folder, format)
                rows.append(measure(f"{format} figures", job, 1))
        size = f"{n:,} × {p:,}, {k} axes"
        show(f"Findings of {size}", findings, [])
        show(f"Report of {size}: {path.stat().st_size / 1e6:.1f} MB", rows[0], [])
        for row in rows[1:]:
            show(f"{len(row.output)} figures of {size}", row, [])


def browsing(n, p, k):
    program = shutil.which("chromium")
    if program is None:
        print("\nThere is no chromium on PATH: the browser is not timed.")
        return
    from playwright.sync_api import sync_playwright

    fit = study(n, p, k)
    print(f"\nIn headless Chromium, with WebGL in software: {n:,} × {p:,}, {k} axes")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = ordina.write_report(fit, Path(folder, "report.html"))
        browser = playwright.chromium.launch(
            executable_path=program, args=["--enable-unsafe-swiftshader"]
        )
        page = browser.new_page()
        for name, action in {
            "open, and draw every plot": lambda: page.goto(path.as_uri()),
            "colour by another column": lambda: page.select_option("#color", label="batch"),
            "find a sample": lambda: page.fill("#sample-search", "sample0000042"),
            "find a feature": lambda: page.fill("#feature-search", "ENSG0000000004"),
        }.items():
            start = time.perf_counter()
            action()
            page.wait_for_function(
                "document.body.dataset.ready && !document.querySelector('[aria-busy=true]')"
            )
            print(f"  {name:<46}{time.perf_counter() - start:>10.2f} s", flush=True)


CASES = {
    "small": lambda: telling(12, 2_000, 10),
    "usual": lambda: telling(210, 21_000, 10),
    "large": lambda: telling(2_100, 21_000, 10),
    "wide": lambda: telling(210, 200_000, 10),
    "tall": lambda: telling(1_000_000, 60, 50),
    "browser-usual": lambda: browsing(210, 21_000, 10),
    "browser-tall": lambda: browsing(100_000, 60, 10),
    "browser-wide": lambda: browsing(60, 200_000, 10),
}
