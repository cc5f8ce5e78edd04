"""`diff`: pair the launches of two profiles."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from npulens.api.analyze import analyze
from npulens.report.result import Comparison, Launch, Pair, Result, typical_launch

_VENDOR_SUFFIX = re.compile(r"(_[0-9a-f]{32}\w*|_\d+)?(_mix_ai[cv])?$")


def diff(
    before: Result | str | PathLike[str],
    after: Result | str | PathLike[str],
    *,
    soc: str | None = None,
    chip: str | PathLike[str] | None = None,
    html: str | PathLike[str] | None = None,
) -> Comparison:
    """Compare two profiles: results of `run`, or anything that `analyze` reads.

    Kernels pair by name, and those left over in order if each side has as many. A kernel's launches pair in
    order, or by their medians if their numbers differ. `html` is a file for the report.
    """
    old, new = (
        (side if isinstance(side, Result) else analyze(side, soc=soc, chip=chip)).by_kernel()
        for side in (before, after)
    )
    partners: dict[str | None, str | None] = {name: name for name in old if name in new}
    for name in [name for name in old if name not in partners]:
        alike = [each for each in new if each not in partners.values() and _stem(each) == _stem(name)]
        partners |= {name: alike[0]} if alike else {}
    old_rest = [name for name in old if name not in partners]
    new_rest = [name for name in new if name not in partners.values()]
    if len(old_rest) == len(new_rest):
        partners |= zip(old_rest, new_rest, strict=True)
    comparison = Comparison(
        tuple(pair for name in old if name in partners for pair in _pairs(old[name], new[partners[name]])),
        tuple(launch for name in old if name not in partners for launch in old[name]),
        tuple(launch for name in new if name not in partners.values() for launch in new[name]),
    )
    if html is None:
        return comparison
    from npulens.report.html.page import comparison_page, write_page

    return replace(comparison, page=write_page(Path(html), comparison_page(comparison)))


def _stem(kernel: str | None) -> str:
    """Without the hash, tiling key and core kind that the vendor's compiler appends."""
    return _VENDOR_SUFFIX.sub("", kernel or "")


def _pairs(before: Sequence[Launch], after: Sequence[Launch]) -> Iterator[Pair]:
    if len(before) != len(after):
        before, after = [typical_launch(before)], [typical_launch(after)]
    return map(Pair, before, after)
