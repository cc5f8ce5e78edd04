"""What the probes need to know of a file's names: its constants, and how its SIMT functions are called."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from npulens.toolchain import outline
from npulens.toolchain.on_chip_variables import shared_scalars
from npulens.toolchain.outline import DeviceFunction
from npulens.toolchain.preprocessed import Preprocessed

CALL_OPERATOR = "("
"""The name that `operator()` goes by."""


@dataclass(frozen=True)
class Names:
    constants: frozenset[str]
    functions: frozenset[str]
    returning_references: frozenset[str]
    shared_scalars: frozenset[str]
    reference_parameters: dict[str, set[int]]
    """By function, those through which it can write. The function probes their uses, not its caller."""


def names_of(source: Preprocessed, functions: list[DeviceFunction]) -> Names:
    parameters = defaultdict(set)
    for function in functions:
        for position, words in enumerate(outline.parameters_of(source, function).values()):
            if is_writable_reference(words):
                parameters[function.name].add(position)
    return Names(
        frozenset({"warpSize", *_constants(source, functions)}),
        frozenset(function.name for function in functions),
        frozenset(function.name for function in functions if returns_reference(function)),
        shared_scalars(source),
        dict(parameters),
    )


def is_writable_reference(words: list[str]) -> bool:
    return "&" in words and "const" not in words


def returns_reference(function: DeviceFunction) -> bool:
    name = "operator" if "operator" in function.head else function.name
    return name in function.head and function.head[function.head.index(name) - 1] == "&"


def callees_first(source: Preprocessed, functions: list[DeviceFunction]) -> list[DeviceFunction]:
    by_name = defaultdict(list)
    for function in functions:
        by_name[function.name].append(function)
    ordered: list[DeviceFunction] = []
    # Depth first. Each entry has the overloads of a name, and the words in them that are yet to be followed.
    path: list[tuple[list[DeviceFunction], Iterator[str]]] = [([], (each.name for each in functions))]
    while path:
        if name := next((word for word in path[-1][1] if word in by_name), None):
            overloads = by_name.pop(name)
            path.append((overloads, iter([source.words[index] for each in overloads for index in each.body])))
        else:
            ordered += path.pop()[0]
    return ordered


def _constants(source: Preprocessed, functions: list[DeviceFunction]) -> set[str]:
    """Those declared outside functions, enumerators, and the parameters of templates."""
    words, found = source.words, set[str]()
    inside = {index for function in functions for index in range(function.parameters, function.body.stop)}
    template_end, scanned = 0, set()
    for index, word in enumerate(words):
        if word == "template" and words[index + 1] == "<" and index > template_end:
            template_end = source.angle_ends[index + 1]
            found.update(words[index + 1 : template_end])
        elif word in ("constexpr", "const", "enum") and index not in inside and (index, word) not in scanned:
            for each in source.outside_brackets(index):
                scanned.add((each, word))
                if words[each] == "{" and word == "enum":
                    found.update(words[each : source.partner.get(each, each)])
                elif words[each + 1 : each + 2] == ["="]:
                    found.add(words[each])
                if words[each] in (";", "{", ")"):
                    break
    return found
