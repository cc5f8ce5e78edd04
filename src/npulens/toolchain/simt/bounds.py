"""`__launch_bounds__(512)` becomes a first statement: `if (npulens::simt::declare_bound(512)) return;`."""

from collections.abc import Iterator
from functools import lru_cache

from npulens.toolchain import outline
from npulens.toolchain.edits import Edit, after
from npulens.toolchain.outline import DeviceFunction
from npulens.toolchain.preprocessed import Preprocessed
from npulens.toolchain.simt.functions import is_simt_kernel

_BOUNDS = {"__launch_bounds__": "launch_bound", "__maxnreg__": "threads_with_registers"}


def bound_edits(source: Preprocessed, function: DeviceFunction, enable_simt: bool) -> Iterator[Edit]:
    if is_simt_kernel(source, function, enable_simt) or "__simt_vf__" in function.head:
        bound = _bound_of(source, function)
        yield after(source, function.body[0], f" if (::npulens::simt::declare_bound({bound})) return;")


def _bound_of(source: Preprocessed, function: DeviceFunction) -> str:
    """As its definition states it, or else an earlier declaration."""
    words, body = source.words, function.body.start
    declared = [index for index in _declared_bounds(source).get(function.name, ()) if index < body]
    for index in reversed([*declared, *range(body - len(function.head), body)]):
        if words[index] in _BOUNDS and words[index + 1] == "(":
            stated = source.spelled(index + 2, source.partner[index + 1])
            return f"::npulens::simt::{_BOUNDS[words[index]]}({stated})"
    return "::npulens::simt::kDefaultLaunchBound"


@lru_cache(maxsize=1)
def _declared_bounds(source: Preprocessed) -> dict[str, list[int]]:
    """Where they are stated, by the name of a function that is declared without its body."""
    found: dict[str, list[int]] = {}
    for index in source.positions(*_BOUNDS):
        parameters = outline.parameter_list(source, index)
        if parameters and source.words[source.partner[parameters] + 1] == ";":
            found.setdefault(source.words[parameters - 1], []).append(index)
    return found
