"""Find the device functions of a preprocessed file, by the qualifiers that mark them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from npulens.errors import InputError
from npulens.toolchain.preprocessed import Preprocessed

DEVICE_QUALIFIERS = frozenset(
    {"__global__", "__aicore__", "__host_aicore__", "__simd_vf__", "__simd_callee__", "aicore"}
    | {"__simt_vf__", "__simt_callee__", "__callee__"}
)
CLASS_KEYS = ("struct", "class", "union")
_NOT_NAMES = {
    "__attribute__",
    "operator",
    "alignas",
    "decltype",
    "__mix__",
    "__schedmode__",
    "__launch_bounds__",
    "__maxnreg__",
}
_NOT_DECLARATORS = {"const", "volatile", "__restrict", "__restrict__", "struct", "class", "enum", "typename"}
_TYPE_WORDS = {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"}


@dataclass(frozen=True)
class DeviceFunction:
    """A definition. The numbers are token indices."""

    name: str
    head: tuple[str, ...]
    """From the start of the declaration up to its body."""
    parameters: int
    body: range
    """From its opening brace to its closing one."""

    @property
    def is_kernel(self) -> bool:
        return "__global__" in self.head


def device_functions(source: Preprocessed) -> list[DeviceFunction]:
    """The outermost ones, in order."""
    functions: list[DeviceFunction] = []
    for index, word in enumerate(source.words):
        if word not in DEVICE_QUALIFIERS or (functions and index < functions[-1].body.stop):
            continue
        if word == "aicore" and not bracketed_qualifier(source, index):
            continue
        if function := _definition_at(source, index + 2 if word == "aicore" else index):
            functions.append(function)
    return functions


def function_at(functions: list[DeviceFunction], index: int) -> DeviceFunction | None:
    """The one whose parameters or body hold this token. They must be in order."""
    number = bisect_right(functions, index, key=lambda function: function.parameters)
    return functions[number - 1] if number and index < functions[number - 1].body.stop else None


@contextmanager
def read_recursively(source: Preprocessed, function: DeviceFunction) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError(
            f"{source.place_of(function.parameters)}: {function.name} nests or chains too many statements or "
            "operators for a SIMT function. Split its longest expression or chain of `else if`."
        ) from None


def bracketed_qualifier(source: Preprocessed, index: int) -> range | None:
    """The tokens of `[aicore]` or `[host, aicore]`, the older spelling, if `aicore` here is part of one."""
    first = source.partner.get(index + 1, index)
    if index - first > 3 or source.words[first : index + 2] not in (
        ["[", "aicore", "]"],
        ["[", "host", ",", "aicore", "]"],
    ):
        return None
    following = source.words[index + 2]
    return range(first, index + 2) if is_name(following) or following == "~" else None


def is_name(word: str) -> bool:
    return word.isidentifier()


def angle_brackets(source: Preprocessed, opening: int) -> range:
    """The tokens from a `<` to its `>`."""
    return range(opening, source.angle_ends[opening] + 1)


def split_at_commas(source: Preprocessed, first: int, last: int) -> list[list[int]]:
    """Each declaration's tokens, apart from those inside brackets or template arguments."""
    groups: list[list[int]] = [[]]
    depth = 0
    for index in source.outside_brackets(first, last):
        word = source.words[index]
        depth += (word == "<") - (word == ">")
        if word == "," and depth <= 0:
            groups.append([])
        elif depth <= 0:
            groups[-1].append(index)
    return groups


def parameters_of(source: Preprocessed, function: DeviceFunction) -> dict[str, list[str]]:
    """The words of each named parameter. A pack's name ends in `...`."""
    named = {}
    for group in split_at_commas(source, function.parameters + 1, source.partner[function.parameters]):
        words = [source.words[index] for index in group]
        declared = words[: words.index("=")] if "=" in words else words
        plain = [word for word in declared if word not in _NOT_DECLARATORS and word != "["]
        plain = [word for word in plain if not (word.startswith("__") and word.endswith("__"))]
        if len(plain) > 1 and is_name(plain[-1]) and plain[-1] not in _TYPE_WORDS and plain[-2] != "::":
            named[plain[-1] + ("..." if "..." in plain else "")] = words
    return named


def parameter_list(source: Preprocessed, first: int) -> int | None:
    """The opening parenthesis of the function whose declaration goes on from `first`."""
    words = source.words
    while words[first := source.seek(first, "(", ";", "{", "}", ")")] == "(":
        if words[first - 1] not in _NOT_NAMES:
            return first
        first = source.partner[first] + 1
    return None


def declaration_start(source: Preprocessed, index: int) -> int:
    ends = source.positions(";", "{", "}")
    earlier = bisect_left(ends, index)
    return ends[earlier - 1] + 1 if earlier else 0


def enclosing_class(source: Preprocessed, index: int) -> int:
    """Its opening brace, or 0 outside a class."""
    words = source.words
    while index > 0 and words[index] != "{":
        index = source.enclosing[index]
    head = words[declaration_start(source, index) : index] if index > 0 else []
    return index if any(key in head for key in CLASS_KEYS) else 0


def _definition_at(source: Preprocessed, qualifier: int) -> DeviceFunction | None:
    words = source.words
    if (parameters := parameter_list(source, qualifier)) is None:
        return None
    index, in_initialisers = parameters, False
    while words[index := source.seek(index, ":", "{", ";", "}", ")")] in ":{":
        in_initialisers |= words[index] == ":"
        is_initialiser = in_initialisers and (is_name(words[index - 1]) or words[index - 1] == ">")
        if words[index] == "{" and not is_initialiser:
            head = tuple(words[declaration_start(source, qualifier) : index])
            name = words[name_start(source, parameters - 1)]
            return DeviceFunction(name, head, parameters, range(index, source.partner[index] + 1))
        index = source.partner.get(index, index) + 1
    return None


def name_start(source: Preprocessed, last: int) -> int:
    """Where the name starts that ends at `last`, perhaps with template arguments."""
    depth = 0
    while last > 0:
        word = source.words[last]
        depth += (word == ">") - (word == "<")
        if word == "<" and source.starts[last] == source.end_of(last - 1) and source.words[last - 1] == "<":
            depth, last = depth + 1, last - 1  # A shift.
        last = min(last, source.partner.get(last, last))
        if word == ";" or (depth <= 0 and word not in "<>"):
            break
        last -= 1
    return last
