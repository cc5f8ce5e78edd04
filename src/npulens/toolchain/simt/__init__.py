"""The rewriting of code that SIMT threads run. What it calls is declared in `npulens/threads.h`."""

from collections.abc import Iterator

from npulens.toolchain.edits import Edit
from npulens.toolchain.outline import DeviceFunction
from npulens.toolchain.preprocessed import Preprocessed
from npulens.toolchain.simt import bounds, lockstep
from npulens.toolchain.simt.functions import is_simt_kernel, thread_functions

__all__ = ["is_simt_kernel", "thread_edits", "thread_functions"]


def thread_edits(source: Preprocessed, functions: list[DeviceFunction], enable_simt: bool) -> Iterator[Edit]:
    """They go after all other edits, as some must come right before their statement."""
    threaded = thread_functions(source, functions, enable_simt)
    for function in threaded:
        yield from bounds.bound_edits(source, function)
    yield from lockstep.lockstep_edits(source, threaded)
