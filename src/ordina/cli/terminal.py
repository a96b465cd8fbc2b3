"""The summary that a command prints."""

from __future__ import annotations

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ordina.text import counted, listed, shortened

if TYPE_CHECKING:
    from ordina.workflow.jobs import Outcome

_AXES_SHOWN = 6
_BAR = 24
_WEAK = 0.1
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Ids come from files, and must not steer the terminal."""
    return _CONTROL.sub("?", text)


def summary_text(outcome: Outcome) -> str:
    summary = outcome.summary
    sections = {
        "Notes": _bullets(summary["notes"]),
        _headline(outcome): _axes(outcome),
        "Findings": _bullets(summary["findings"]),
        "Report": [f"  {outcome.folder / 'report.html'}"],
        "To repeat this run": [f"  {summary['command']}"],
    }
    bodies = {title: printable("\n".join(lines)) for title, lines in sections.items()}
    return "\n\n".join(f"{_bold(title)}\n{body}" for title, body in bodies.items() if body)


def _bold(text: str) -> str:
    is_styled = sys.stdout.isatty() and os.name == "posix" and not os.environ.get("NO_COLOR")
    return f"\x1b[1m{text}\x1b[0m" if is_styled else text


def _bullets(sentences: Iterable[str]) -> Iterator[str]:
    # A file or a pipe gets whole sentences, which can be searched.
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    for sentence in sentences:
        yield textwrap.fill(
            sentence, width, initial_indent="  - ", subsequent_indent="    ", break_on_hyphens=False
        )


def _headline(outcome: Outcome) -> str:
    from ordina.result.display import METHOD_NAMES

    summary = outcome.summary
    size = counted(summary["n_samples"], "sample")
    if summary["n_features"] is not None:
        size += " × " + counted(summary["n_features"], "feature")
    method = METHOD_NAMES[summary["method"]]
    return f"{method} of {size}" if outcome.interpretation else f"{method}: placed {size}"


def _axes(outcome: Outcome) -> Iterator[str]:
    """A bar for each leading axis, solid where it is real, and the columns that it tracks."""
    from ordina.interpret.associations import LEVEL

    fit, interpretation = outcome.fit, outcome.interpretation
    if interpretation is None:
        yield f"  {outcome.folder / 'scores.tsv'}"
        return
    real = interpretation.n_significant
    found = interpretation.associations
    strongest_first = sorted(found.itertuples(), key=lambda test: -test.r2)
    clear = [test for test in strongest_first if test.q <= LEVEL and test.r2 >= _WEAK]
    for number, axis in enumerate(fit.scores.columns[:_AXES_SHOWN]):
        line = f"  {axis:<6}"
        if fit.explained is not None:
            share = fit.explained[axis]
            block = "█" if real is None or number < real else "░"
            length = max(round(_BAR * share / fit.explained.max()), 1)
            line += f"{share:6.1%}  {block * length:<{_BAR}}"
        tracked = [test for test in clear if test.axis == axis][:2]
        links = [f"{shortened(test.variable, 30)} (R² {test.r2:.2f})" for test in tracked]
        yield f"{line}  {listed(links)}".rstrip()
    if fit.stress is not None:
        yield f"  stress {fit.stress:.4g}"
