"""Read a function's statements as declarations, evaluations, branches and loops."""

from dataclasses import dataclass

from npulens.toolchain.outline import is_name
from npulens.toolchain.probes.expressions import SPECIFIERS, TYPE_WORDS, Node, Reader, UnreadableError
from npulens.toolchain.simt.statements import LOOPS, Statement, statement_at

APART = frozenset({"__ubuf__", "__restrict", "__restrict__"})
_NOT_CODE = frozenset(
    {"using", "typedef", "static_assert", "enum", "class", "union", "break", "continue", ";"}
)


@dataclass(frozen=True)
class Variable:
    name: str
    values: tuple[Node, ...]
    """What it is made from."""
    is_reference: bool
    is_const: bool
    is_static: bool
    """Its value is not worked out by each thread."""
    is_apart: bool = False
    """The thread's own array, something in UB, or `restrict`: no other pointer into GM reaches it."""


@dataclass(frozen=True)
class Evaluation:
    expression: Node
    is_returned: bool = False


@dataclass(frozen=True)
class Branch:
    """An `if` or a `switch`. `if constexpr` has no head."""

    head: "Block"
    arms: tuple["Block", ...]


@dataclass(frozen=True)
class Loop:
    first: int
    start: "Block"
    """It also comes ahead of the loop, in the enclosing block."""
    body: "Block"
    tail: "Block"
    """The step and the condition."""
    body_start: int


Block = tuple[Variable | Evaluation | Branch | Loop, ...]


def read_block(reader: Reader, opening: int) -> Block:
    return _read(reader, statement_at(reader.source, opening))


def _read(reader: Reader, statement: Statement) -> Block:
    words, first = reader.source.words, statement.tokens.start
    if statement.own == statement.tokens:
        return _simple(reader, first, statement.tokens.stop - 1)
    if words[first] == "{":
        return tuple(each for part in statement.parts for each in _read(reader, part))
    clauses = [] if words[first + 1] == "constexpr" else _clauses(reader, statement.own)
    parts = tuple(_read(reader, part) for part in statement.parts)
    if words[first] not in LOOPS:
        return (Branch(sum(clauses, ()), parts),)
    start = clauses.pop(0) if words[first] == "for" else ()
    return (*start, Loop(first, start, parts[0], sum(reversed(clauses), ()), statement.parts[0].tokens.start))


def _clauses(reader: Reader, head: range) -> list[Block]:
    source = reader.source
    ends = [each for each in source.outside_brackets(head.start, head.stop) if source.words[each] == ";"]
    starts = [head.start, *(end + 1 for end in ends)]
    return [_simple(reader, start, end) for start, end in zip(starts, [*ends, head.stop], strict=True)]


def _simple(reader: Reader, first: int, stop: int) -> Block:
    """A declaration or an expression. One that cannot be read is left out."""
    word = reader.source.words[first]
    if first >= stop or word in _NOT_CODE:
        return ()
    try:
        if word == "return":
            return (Evaluation(reader.whole(first + 1, stop), is_returned=True),) if first + 1 < stop else ()
        return _declaration(reader, first, stop) or (Evaluation(reader.whole(first, stop)),)
    except UnreadableError:
        return ()


def _declaration(reader: Reader, first: int, stop: int) -> Block:
    """Empty if these tokens do not start with a type and a name."""
    if not _pass_type(reader, first):
        return ()
    words = reader.source.words
    specifiers = {*words[first : reader.at]}
    variables: Block = ()
    while reader.at < stop:
        start = reader.at
        while reader.word in ("*", "&") or reader.word in SPECIFIERS:
            reader.at += 1
        name, marks = reader.word, words[start : reader.at]
        if name == "[" and "auto" in specifiers:
            return _bindings(reader, "&" in marks)
        if not is_name(name):
            if variables or marks or not specifiers.isdisjoint(SPECIFIERS | TYPE_WORDS):
                raise UnreadableError
            return ()
        reader.variables.add(name)
        reader.at += 1
        is_apart = (reader.word == "[" and "*" not in marks) or not APART.isdisjoint({*specifiers, *marks})
        values = _initialiser(reader)
        is_const = "*" not in marks and not specifiers.isdisjoint(("const", "constexpr"))
        is_static = not specifiers.isdisjoint(("constexpr", "static"))
        variables += (Variable(name, values, "&" in marks, is_const, is_static, is_apart),)
        if reader.at != stop and reader.word != ",":
            raise UnreadableError
        reader.at += 1
    return variables


def _bindings(reader: Reader, is_reference: bool) -> Block:
    """Of `auto [a, b] = pair`. The first name stands for the one copy that is made."""
    closing = reader.closing(reader.at)
    names = reader.source.words[reader.at + 1 : closing : 2]
    reader.variables.update(names)
    reader.at = closing + 1
    values = _initialiser(reader)
    return tuple(
        Variable(name, () if place else values, is_reference, is_const=False, is_static=False)
        for place, name in enumerate(names)
    )


def _pass_type(reader: Reader, first: int) -> bool:
    reader.at, has_type = first, False
    while True:
        if reader.word in ("alignas", "__attribute__", "decltype"):
            has_type |= reader.word == "decltype"
            reader.at = reader.closing(reader.at + 1) + 1
        elif reader.source.words[reader.at : reader.at + 2] == ["[", "["]:
            reader.at = reader.closing(reader.at) + 1
        elif reader.word in SPECIFIERS or reader.word in TYPE_WORDS:
            has_type |= reader.word in TYPE_WORDS
            reader.at += 1
        elif has_type or reader.word in reader.variables or not (is_name(reader.word) or reader.word == "::"):
            return has_type
        else:
            reader.name()
            has_type = True


def _initialiser(reader: Reader) -> tuple[Node, ...]:
    while reader.word == "[":
        reader.at = reader.closing(reader.at) + 1
    if reader.word in ("(", "{"):
        return reader.listed(reader.at + 1, reader.closing(reader.at))
    if reader.word not in ("=", ":"):
        return ()
    reader.at += 1
    return (reader.assignment(),)
