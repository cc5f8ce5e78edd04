"""Which device functions threads run."""

from collections import defaultdict

from npulens.toolchain.kernel_kind import stated_cores
from npulens.toolchain.outline import DeviceFunction
from npulens.toolchain.preprocessed import Preprocessed

_MARKS = frozenset({"__simt_vf__", "__simt_callee__"})


def is_simt_kernel(source: Preprocessed, function: DeviceFunction, enable_simt: bool) -> bool:
    """One that states no kind, if built with --enable-simt or if it asks which thread it is."""
    if not function.is_kernel or stated_cores(source, function):
        return False
    words = words_of(source, function)
    return words.isdisjoint({"asc_vf_call", "VF_CALL"}) and (enable_simt or "threadIdx" in words)


def thread_functions(
    source: Preprocessed, functions: list[DeviceFunction], enable_simt: bool
) -> list[DeviceFunction]:
    """SIMT kernels, functions marked as SIMT, and all that they may call, which is told by name."""
    found = {
        each
        for each in functions
        if is_simt_kernel(source, each, enable_simt)
        or (not each.is_kernel and (enable_simt or not _MARKS.isdisjoint(each.head)))
    }
    uncalled = defaultdict(list)
    for each in functions:
        if not each.is_kernel and each not in found:
            uncalled[each.name].append(each)
    pending = list(found)
    while pending:
        called = [each for word in words_of(source, pending.pop()) for each in uncalled.pop(word, ())]
        found.update(called)
        pending += called
    return [each for each in functions if each in found]


def hybrid_kernels(source: Preprocessed, functions: list[DeviceFunction]) -> list[DeviceFunction]:
    """Those that may come to start threads, which is told by name."""
    pending = [each for each in functions if "__simt_vf__" in each.head]
    found, callers = set(pending), defaultdict(list)
    for each in functions if pending else ():
        for word in words_of(source, each):
            callers[word].append(each)
    while pending:
        new = [each for each in callers.pop(pending.pop().name, ()) if each not in found]
        found.update(new)
        pending += new
    return [each for each in functions if each.is_kernel and each in found]


def words_of(source: Preprocessed, function: DeviceFunction) -> set[str]:
    return set(source.words[function.body.start : function.body.stop])
