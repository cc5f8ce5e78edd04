"""Sizes, counts and lists as a sentence has them."""

from collections.abc import Iterable


def amount(size_bytes: float) -> str:
    """Such as `96 B`, `4 KiB` or `1.5 MiB`."""
    unit, name = next(
        (each for each in ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB")) if size_bytes >= each[0]), (1, "B")
    )
    return f"{size_bytes / unit:.4g} {name}"


def listed(words: Iterable[object]) -> str:
    """`a, b and c`, each once."""
    *most, last = dict.fromkeys(map(str, words))
    return f"{', '.join(most)} and {last}" if most else last


def counted(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else noun + 's'}"
