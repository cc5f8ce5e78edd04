"""Tell the runtime where a vector function runs, and which loops an address register follows.

    __simd_vf__ void f() { for (uint16_t i = 0; ...) at = asc_update_addr_reg_b16(128); }

becomes, in effect,

    void f() { VectorFunction running; for (uint16_t i = 0; ...) at = asc_update_addr_reg_b16({i}, 128); }
"""

from collections.abc import Iterator

from npulens.errors import InputError
from npulens.toolchain.edits import Edit, after, replace
from npulens.toolchain.outline import DeviceFunction
from npulens.toolchain.preprocessed import Preprocessed

_RUNNING = "const ::npulens::VectorFunction npulens_vector_function;"
_ADDRESS_REGISTERS = frozenset(
    f"asc_{verb}_reg_b{bits}" for verb in ("update_addr", "create_iter") for bits in (8, 16, 32)
)


def vector_scopes(source: Preprocessed, function: DeviceFunction) -> Iterator[Edit]:
    if "__simd_vf__" in function.head:
        yield after(source, function.body.start, _RUNNING)
    for index in function.body:
        if source.words[index] == "__VEC_SCOPE__":
            yield replace(source, index, index, f"if ({_RUNNING} true)")
        elif source.words[index] in _ADDRESS_REGISTERS:
            counters = [f"uint32_t({name})" for name in _counters_around(source, function, index)]
            if not counters and "__simd_callee__" in function.head:
                raise InputError(
                    f"{source.place_of(index)}: npulens does not support an address register that follows "
                    "the loops of its caller. Make it inside the loop, and pass it in."
                )
            yield after(source, index + 1, f"{{{', '.join(counters)}}}, ")


def _counters_around(source: Preprocessed, function: DeviceFunction, inside: int) -> Iterator[str]:
    """What each enclosing `for` loop sets first, from the innermost out."""
    words = source.words
    for index in range(inside, function.body.start, -1):
        if words[index] != "for" or (closing := source.partner.get(index + 1)) is None:
            continue
        last = next(each for each in source.outside_brackets(closing + 1) if words[each] in (";", "{"))
        first = next(each for each in source.outside_brackets(index + 2) if words[each] in ("=", "{", ";"))
        if inside < source.partner.get(last, last) and first < closing and words[first] != ";":
            yield words[first - 1]
