"""Make accesses to the SSBuffer visible. It has no API: a kernel reaches it through plain pointers.

    __ssbuf__ Message* box = ...;
    box->count = n;

becomes, in effect, `in_ssbuf<Access::kWrite>(box->count) = n;`. See `basic/ssbuf.h`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from npulens.toolchain.edits import Edit, after, before
from npulens.toolchain.outline import DeviceFunction, is_name, read_recursively
from npulens.toolchain.preprocessed import Preprocessed
from npulens.toolchain.probes.expressions import SPECIFIERS, Form, Node, Reader
from npulens.toolchain.probes.statements import Block, Branch, Loop, Variable, read_block

_SPACE = "__ssbuf__"
_READ, _WRITE, _ADDRESS = "kRead", "kWrite", None


def ssbuf_accesses(source: Preprocessed, functions: list[DeviceFunction]) -> Iterator[Edit]:
    if not source.positions(_SPACE):
        return
    words = source.words
    declared = {_SPACE, *(_pointer_declared_at(source, each) for each in source.positions(_SPACE))}
    bit_fields = {words[each - 1] for each in source.positions(":") if words[each + 1].isdigit()}
    for function in functions:
        if not declared.isdisjoint(words[function.body.start : function.body.stop]):
            with read_recursively(source, function):
                yield from _Accesses(Reader(source), set(declared), bit_fields).in_body(function.body.start)


def _pointer_declared_at(source: Preprocessed, space: int) -> str:
    """The name in `__ssbuf__ T* name`. A cast declares none, and gives the keyword again."""
    after_type = source.words[source.seek(space, "*", ";") + 1 :]
    name = next((word for word in after_type if word not in SPECIFIERS), "")
    return name if is_name(name) else _SPACE


@dataclass(frozen=True)
class _Accesses:
    reader: Reader
    pointers: set[str]
    """Words that may lead into the SSBuffer. Whether an access does is decided as it runs."""
    bit_fields: set[str]
    """No reference binds to these."""

    def in_body(self, opening: int) -> Iterator[Edit]:
        return self._in_block(read_block(self.reader, opening))

    def _in_block(self, block: Block) -> Iterator[Edit]:
        for statement in block:
            if isinstance(statement, Variable):
                for value in statement.values:
                    yield from self._in(value, _ADDRESS if statement.is_reference else _READ)
                if any(map(self._has_pointer, statement.values)):
                    self.pointers.add(statement.name)
            elif isinstance(statement, Branch):
                yield from self._in_block(sum(statement.arms, statement.head))
            elif isinstance(statement, Loop):
                yield from self._in_block(statement.body + statement.tail)
            else:
                yield from self._in(statement.expression, _READ)

    def _in(self, node: Node, access: str | None) -> Iterator[Edit]:
        node, source = node.bare(), self.reader.source
        if access and self._is_place(node):
            yield before(source, node.first, f" ::npulens::in_ssbuf<::npulens::Access::{access}>(")
            yield after(source, node.last, ")")
        if node.form is Form.LAMBDA:
            yield from self.in_body(self.reader.closing(node.last))
        for place, part in enumerate(node.parts):
            yield from self._in(part, _READ if place else _use_of_first_part(node))

    def _is_place(self, node: Node) -> bool:
        if node.form is Form.MEMBER:
            is_object = self.reader.source.words[node.last] not in self.bit_fields
        else:
            is_object = node.form is Form.INDEX or (node.form, node.word) == (Form.UNARY, "*")
        return is_object and self._has_pointer(node.parts[0])

    def _has_pointer(self, node: Node) -> bool:
        return not self.pointers.isdisjoint(self.reader.source.words[node.first : node.last + 1])


def _use_of_first_part(node: Node) -> str | None:
    if node.form in (Form.ASSIGNMENT, Form.INCREMENT):
        return _WRITE
    only_names_it = node.form is Form.CALL or (node.form, node.word) in (
        (Form.UNARY, "&"),
        (Form.MEMBER, "."),
    )
    return _ADDRESS if only_names_it else _READ
