"""Notes that several methods give."""

from collections.abc import Sequence

from ordina.result.checks import AtMost
from ordina.text import counted, listed


def shortfall_notes(found: int, wanted: int | None, source: str = "The table") -> tuple[str, ...]:
    """Nothing, unless the user named a number of axes that `source` cannot give."""
    if wanted is None or isinstance(wanted, AtMost) or found >= wanted:
        return ()
    return (f"{source} has only {counted(found, 'axis', 'axes')}, not {wanted}.",)


def tie_notes(tied: Sequence[Sequence[int]], axes: Sequence[str]) -> tuple[str, ...]:
    """A note for each run of equal eigenvalues, given as positions from 0."""
    notes = []
    for group in tied:
        names = [axes[position] for position in group if position < len(axes)]
        if names:
            others = ["the next axis"] * (len(names) < len(group))
            if len(names) > 3:
                names = [f"{names[0]} to {names[-1]}"]
            notes.append(
                f"{listed([*names, *others])} are tied: their eigenvalues are equal, so only the "
                "space that they span together is defined, not each one's direction."
            )
    return tuple(notes)
