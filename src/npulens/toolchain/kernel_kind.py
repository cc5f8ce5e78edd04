"""Which cores a kernel runs on: as it says, or else as the calls that it can reach suggest."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from npulens.errors import InputError
from npulens.toolchain.outline import DeviceFunction, is_name
from npulens.toolchain.preprocessed import Preprocessed


class Cores(NamedTuple):
    """Of one block."""

    cubes: int
    vectors: int


VECTOR, CUBE, MIX = Cores(0, 1), Cores(1, 0), Cores(1, 2)

CORES_OF_TARGET = {"dav-c220-vec": VECTOR, "dav-c220-cube": CUBE, "dav-c220": MIX}
"""What `--cce-aicore-arch` makes of a kernel that states no kind."""

TASK_TYPES = {
    "KERNEL_TYPE_AIV_ONLY": VECTOR,
    "KERNEL_TYPE_AIC_ONLY": CUBE,
    "KERNEL_TYPE_MIX_AIV_1_0": VECTOR,
    "KERNEL_TYPE_MIX_AIC_1_0": CUBE,
    "KERNEL_TYPE_MIX_AIC_1_1": Cores(1, 1),
    "KERNEL_TYPE_MIX_AIC_1_2": MIX,
}
_MATMUL_OBJECT = re.compile(r"IterateAll|Iterate|IterateBatch|IterateNBatch|GetTensorC")
_CUBE_WORK = re.compile(r"Mmad\w*|Fixpipe|LoadData\w*|mad|asc_mmad\w*|__(cbuf|ca|cb|cc)__|A1|B1|CO1")
_VECTOR_WORK = re.compile(r"VECIN|VECOUT|VECCALC|__ubuf__|UB")


def stated_cores(source: Preprocessed, kernel: DeviceFunction) -> Cores | None:
    head, body = kernel.head, source.words[kernel.body.start : kernel.body.stop]
    if "__mix__" in head:
        ratio = "".join(head[head.index("__mix__") + 1 :][:5])
        if not ratio.startswith("("):
            return MIX
        if ratio not in ("(1,0)", "(0,1)", "(1,1)", "(1,2)"):
            place = source.place_of(kernel.parameters)
            raise InputError(f"{place}: __mix__ takes (1, 0), (0, 1), (1, 1) or (1, 2).")
        return Cores(int(ratio[1]), int(ratio[3]))
    if "__vector__" in head:
        return VECTOR
    if "__cube__" in head:
        return CUBE
    if "KERNEL_TASK_TYPE_DEFAULT" in body:
        opening = kernel.body.start + body.index("KERNEL_TASK_TYPE_DEFAULT") + 1
        return TASK_TYPES.get(source.words[source.partner.get(opening, opening) - 1])
    return None


def inferred_cores(source: Preprocessed, kernel: DeviceFunction, cube_only: bool) -> Cores:
    """`cube_only` is whether ASCENDC_CUBE_ONLY is defined."""
    reached = _reachable_names(source, source.words[kernel.body.start : kernel.body.stop])
    found = _cores_for(reached, cube_only)
    if not found and "template" in kernel.head:  # A library's adapter, whose work is in its arguments.
        found = _cores_for_file(source, cube_only)
    return found or VECTOR


@lru_cache(maxsize=1)
def _cores_for_file(source: Preprocessed, cube_only: bool) -> Cores | None:
    return _cores_for(set(source.words), cube_only)


def _cores_for(names: set[str], cube_only: bool) -> Cores | None:
    if any(map(_MATMUL_OBJECT.fullmatch, names)) and "MatmulImpl" not in names:
        return CUBE if cube_only else MIX
    uses_vector = any(map(_VECTOR_WORK.fullmatch, names))
    if "MatmulImpl" in names or any(map(_CUBE_WORK.fullmatch, names)):
        return MIX if uses_vector else CUBE
    return VECTOR if uses_vector else None


def _reachable_names(source: Preprocessed, body: list[str]) -> set[str]:
    mentions = _declarations(source)
    reached = set(filter(is_name, body))
    pending = list(reached)
    while pending:
        fresh = mentions.get(pending.pop(), set()) - reached
        reached |= fresh
        pending += fresh
    return reached


@lru_cache(maxsize=1)
def _declarations(source: Preprocessed) -> dict[str, set[str]]:
    """The names mentioned by each class, function and alias outside a class. A class includes its methods."""
    mentions: dict[str, set[str]] = defaultdict(set)
    words, first, index = source.words, 0, 0
    while index < len(words):
        word = words[index]
        opens_scope = word == "{" and ("namespace" in words[first:index] or words[index - 1] == '"C"')
        last = index if opens_scope else max(index, source.partner.get(index, index))
        if word in (";", "{", "}"):
            mentions[_declared_name(source, first, index)].update(filter(is_name, words[first:last]))
            first = last + 1
        index = last + 1
    return mentions


def _declared_name(source: Preprocessed, first: int, last: int) -> str:
    outside: list[str] = []
    depth = 0
    for index in source.outside_brackets(first, last):
        word = source.words[index]
        if not depth and word not in "<>":
            if word in ("(", "=", ":") and outside and not outside[-1].startswith("__"):
                break
            outside.append(word)
        depth = max(0, depth + (word == "<") - (word == ">"))
    if outside[-2:-1] == ["::"]:
        return outside[-3] if len(outside) > 2 else ""
    return next((word for word in reversed(outside) if word != "final"), "")
