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
    loops: list[tuple[int, str]] = []
    for index in function.body:
        while loops and loops[-1][0] <= index:
            loops.pop()
        if source.words[index] == "for":
            loops += _counted_loop(source, index)
        elif source.words[index] == "__VEC_SCOPE__":
            yield replace(source, index, index, f"if ({_RUNNING} true)")
        elif source.words[index] in _ADDRESS_REGISTERS:
            counters = [f"uint32_t({name})" for _, name in reversed(loops)]
            if not counters and "__simd_callee__" in function.head:
                raise InputError(
                    f"{source.place_of(index)}: npulens does not support an address register that follows "
                    "the loops of its caller. Make it inside the loop, and pass it in."
                )
            yield after(source, index + 1, f"{{{', '.join(counters)}}}, ")


def _counted_loop(source: Preprocessed, index: int) -> Iterator[tuple[int, str]]:
    """The last token of the `for` loop here, and what it sets first, if it sets anything."""
    if closing := source.partner.get(index + 1):
        last, first = source.seek(closing + 1, ";", "{"), source.seek(index + 2, "=", "{", ";")
        if first < closing and source.words[first] != ";":
            yield source.partner.get(last, last), source.words[first - 1]
