"""`__ubuf__ float x[64];` becomes a reference to a place in the running core's UB.

On dav-3510 so does a variable that is no array, and `extern __ubuf__ float x[];` is the launch's dynamic UB.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from npulens.toolchain import outline
from npulens.toolchain.edits import Edit, after, replace
from npulens.toolchain.outline import DeviceFunction
from npulens.toolchain.preprocessed import Preprocessed

MEMORY_OF_SPACE = {
    "__ubuf__": "kUb",
    "__cbuf__": "kL1",
    "__ca__": "kL0A",
    "__cb__": "kL0B",
    "__cc__": "kL0C",
    "__fbuf__": "kFb",
    "__biasbuf__": "kBt",
    "__ssbuf__": "kSsbuf",
}
_SPECIFIERS = ("extern", "static", "volatile")
_ALIGNERS = ("__attribute__", "alignas")
_ALIGNMENT = re.compile(r"(?:aligned|alignas) ?(\(.*?\))(?:\)\))?$")


class _Declaration(NamedTuple):
    tokens: range
    references: dict[str, str]
    """What declares each name."""


def on_chip_variables(
    source: Preprocessed, functions: list[DeviceFunction], has_threads: bool
) -> Iterator[Edit]:
    """One outside all functions is declared again in each that names it."""
    for index, word in enumerate(source.words):
        if word not in MEMORY_OF_SPACE or not (declared := _declaration(source, index, has_threads)):
            continue
        first, last = declared.tokens[0], declared.tokens[-1]
        site = f"npulens_site_{index}"
        sites = f"static char {site}[{len(declared.references)}];"
        if (around := outline.function_at(functions, index)) and index in around.body:
            yield replace(source, first, last, sites + "".join(declared.references.values()))
        elif has_threads and not outline.enclosing_class(source, index):
            yield replace(source, first, last, sites)
            for name, text in declared.references.items():
                uses = {(outline.function_at(functions, use), use) for use in source.positions(name)}
                for function in {each for each, use in uses if each and index < each.body.start < use}:
                    if name not in function.head:
                        yield after(source, function.body[0], text)


def shared_scalars(source: Preprocessed) -> frozenset[str]:
    """The names of variables in UB that are no arrays, but for the scratch of cooperative groups."""
    spaces = (index for index, word in enumerate(source.words) if word == "__ubuf__")
    declarations = filter(None, (_declaration(source, index, has_threads=True) for index in spaces))
    return frozenset(
        name
        for each in declarations
        for name, text in each.references.items()
        if not re.search(r"\[|block_tile_memory", text)
    )


def _declaration(source: Preprocessed, space: int, has_threads: bool) -> _Declaration | None:
    words, first = source.words, space
    while words[first - 1] in _SPECIFIERS or words[source.partner.get(first - 1, first) - 1] in _ALIGNERS:
        first = min(first - 1, source.partner.get(first - 1, first) - 1)
    if first and words[first - 1] not in (";", "{", "}"):
        return None
    end = source.seek(space, ";")
    attributes = [
        range(each, source.partner.get(each + 1, each) + 1)
        for each in range(first, end)
        if words[each] in _ALIGNERS
    ]
    left_out = {space, *(each for tokens in attributes for each in tokens)}
    groups = [
        [each for each in group if each not in left_out]
        for group in outline.split_at_commas(source, space, end)
    ]
    is_shared = has_threads and words[space] == "__ubuf__"
    if not all(groups) or {words[each] for group in groups for each in group} & {"*", "&", "=", "{", "("}:
        return None
    if not is_shared and any(words[group[-1]] != "[" for group in groups):
        return None
    names = [next((each - 1 for each in group if words[each] == "["), group[-1]) for group in groups]
    element = " ".join(
        words[each]
        for each in range(space, names[0])
        if each not in left_out and words[each] not in _SPECIFIERS
    )
    stated = [_ALIGNMENT.search(source.spelled(each.start, each.stop)) for each in attributes]
    alignment = next((found[1] for found in stated if found), "0")
    references = {}
    for number, (name, group) in enumerate(zip(names, groups, strict=True)):
        extents = source.spelled(name + 1, source.partner.get(group[-1], name) + 1)
        site = f"npulens_site_{space} + {number}"
        place = (
            f"on_chip_array<{element}{extents}>(::npulens::Memory::{MEMORY_OF_SPACE[words[space]]}, {site})"
        )
        place = f"simt::shared<{element}{extents}>({alignment}, {site})" if is_shared else place
        references[words[name]] = f"auto& {words[name]} = ::npulens::{place};"
    return _Declaration(range(first, end + 1), references)
