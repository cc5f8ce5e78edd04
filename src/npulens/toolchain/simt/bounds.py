"""`__launch_bounds__(512)` becomes a first statement: `if (npulens::simt::declare_bound(512)) return;`."""

from collections.abc import Iterator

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
    words = source.words
    for index in reversed(range(function.body.start)):
        if words[index] not in _BOUNDS or index + 1 not in source.partner:
            continue
        if index < function.body.start - len(function.head) and not _declares(source, index, function.name):
            continue
        stated = source.spelled(index + 2, source.partner[index + 1])
        return f"::npulens::simt::{_BOUNDS[words[index]]}({stated})"
    return "::npulens::simt::kDefaultLaunchBound"


def _declares(source: Preprocessed, index: int, name: str) -> bool:
    parameters = outline.parameter_list(source, index)
    if parameters is None:
        return False
    return source.words[parameters - 1] == name and source.words[source.partner[parameters] + 1] == ";"
