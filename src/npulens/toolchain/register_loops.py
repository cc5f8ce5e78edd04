"""Mark the `for` loops of vector functions, so that their turns are recorded in aggregate.

for (uint16_t i = 0; i < n; ++i)   becomes   for (uint16_t i = 0; loop_test(ID, bool(i < n), i); ++i)
"""

import zlib
from collections.abc import Iterator

from npulens.toolchain.edits import Edit, after, before
from npulens.toolchain.outline import DeviceFunction, is_name
from npulens.toolchain.preprocessed import Preprocessed

_SIGNS = frozenset({"__simd_vf__", "__simd_callee__", "RegTensor", "MaskReg", "vector_bool"})
"""A function that has none of these words does not work on registers."""


def register_loops(source: Preprocessed, function: DeviceFunction) -> Iterator[Edit]:
    words = source.words
    if _SIGNS.isdisjoint((*function.head, *words[function.body.start : function.body.stop])):
        return
    for index in function.body:
        if words[index] != "for" or (closing := source.partner.get(index + 1)) is None:
            continue
        ends = [each for each in range(index + 2, closing) if words[each] == ";"]
        if len(ends) == 2 and ends[0] + 1 < ends[1]:
            # The number must be the same in every file that includes the function.
            loop = zlib.crc32(f"{source.place_of(index)} {index - function.body.start}".encode())
            yield after(source, ends[0], f" ::npulens::loop_test({loop}u, bool(")
            counter = _declared_counter(words[index + 2 : ends[0]])
            yield before(source, ends[1], f"), {counter})" if counter else "))")


def _declared_counter(start: list[str]) -> str | None:
    """The name in a loop's `TYPE name = ...`, if it declares just one."""
    declared = start[: start.index("=")] if "=" in start and "," not in start else []
    return declared[-1] if len(declared) > 1 and all(map(is_name, declared[-2:])) else None
