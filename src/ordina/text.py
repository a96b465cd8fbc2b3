"""Phrases that notes, findings and error messages are built from."""

from collections.abc import Collection
from itertools import islice

_LONGEST_NAME = 60


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 sample', '1,200 samples'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shortened(name: object, width: int = _LONGEST_NAME) -> str:
    """A name cut to `width` characters: some ids are whole DNA sequences."""
    text = str(name)
    if len(text) <= width:
        return text
    # A path is known by its end, and "Glycolysis / Gluconeogenesis" by its start.
    is_path = "/" in text and " " not in text.partition("/")[0]
    return "…" + text[1 - width :] if is_path else text[: width - 1] + "…"


def listed(names: Collection[object], most: int = 5) -> str:
    """'a', 'a and b', 'a, b, c and 12 more'."""
    shown = [shortened(name) for name in islice(names, most)]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def size_in_words(n_bytes: float) -> str:
    """'350 MB', '12.8 GB'."""
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.3g} MB"
