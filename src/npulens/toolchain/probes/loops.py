"""Which loops a compiler unrolls, and whether the loads of one turn then have to wait for the turn before.

    #pragma unroll 4
    for (int i = first; i < n; i += step) sum += x[i];

sends four loads out and waits once. Without the pragma it waits in every turn, as published boards do in
their loops over a grid. `node = next[node]` waits in every turn however it is unrolled.
"""

import re
from collections.abc import Callable, Iterator, Set

from npulens.toolchain.preprocessed import Preprocessed
from npulens.toolchain.probes.expressions import CHANGES, Form, Node
from npulens.toolchain.probes.statements import Block, Branch, Evaluation, Loop, Variable

USUAL_TURNS = 8
"""Those that are unrolled together, unless a pragma gives their number."""
_MOST_TURNS = 32
_PRAGMA = re.compile(r"#\s*pragma\s+(?:GCC\s+)?(no)?unroll\b[ \t(]*(\d{1,9}(?=[ \t)uU]*$))?", re.MULTILINE)

Test = Callable[[Node], bool]


def unrolled_turns(source: Preprocessed, loop: Loop, is_constant: Test, is_place: Test) -> int:
    """A loop is unrolled if a pragma asks for it, or if the compiler can count its turns."""
    if any(is_place(node) for node in _nodes(loop.tail)):
        return 1
    if pragma := _PRAGMA.search(source.text, source.end_of(loop.first - 1), source.starts[loop.first]):
        return 1 if pragma[1] else min(max(int(pragma[2] or USUAL_TURNS), 1), _MOST_TURNS)
    counters = {
        each.name
        for each in loop.start
        if isinstance(each, Variable) and each.values and all(map(is_constant, each.values))
    }
    names = [node for node in _nodes(loop.tail) if node.form is Form.NAME and not is_constant(node)]
    is_counted = names and {node.word for node in names} <= counters - set(changed_in(loop.body))
    return USUAL_TURNS if is_counted else 1


def chases_loads(loop: Loop, is_place: Test) -> bool:
    """Whether an address depends on what an earlier turn loaded."""
    declared = {each.name for each in _statements(loop.body) if isinstance(each, Variable)}
    flows = list(_flows((loop,)))
    loaded = _reached({name for name, nodes in flows if any(map(is_place, nodes))}, flows)
    carried = _reached(loaded - declared, flows)
    stored = {root_of(node) for node in _nodes(loop.body) if node.form in CHANGES and is_place(node.parts[0])}
    for place in filter(is_place, _nodes(loop.body)):
        # An array that takes the loaded values has not moved.
        parts = place.parts[1:] if root_of(place) in stored else place.parts
        if any(_names(part.walk()) & carried for part in parts):
            return True
    return False


def changed_in(block: Block) -> Iterator[str]:
    yield from (each.name for each in _statements(block) if isinstance(each, Variable))
    for node in _nodes(block):
        if node.form in CHANGES or (node.form is Form.UNARY and node.word == "&"):
            yield root_of(node)


def root_of(node: Node) -> str:
    """The variable of which it is a part."""
    return root_of(node.parts[0]) if node.parts else node.word


def _statements(block: Block) -> Iterator[Variable | Evaluation]:
    for statement in block:
        if isinstance(statement, Branch):
            yield from _statements(sum(statement.arms, statement.head))
        elif isinstance(statement, Loop):
            yield from _statements(statement.body + statement.tail)
        else:
            yield statement


def _nodes(block: Block) -> Iterator[Node]:
    for statement in _statements(block):
        for root in statement.values if isinstance(statement, Variable) else (statement.expression,):
            yield from root.walk()


def _flows(block: Block) -> Iterator[tuple[str, list[Node]]]:
    """Each variable that is given a value, with the nodes of that value."""
    for statement in _statements(block):
        if isinstance(statement, Variable):
            yield statement.name, [node for value in statement.values for node in value.walk()]
    yield from (
        (root_of(node), node.parts[1].walk()) for node in _nodes(block) if node.form is Form.ASSIGNMENT
    )


def _reached(sources: Set[str], flows: list[tuple[str, list[Node]]]) -> set[str]:
    found, reads = set(sources), [(name, _names(nodes)) for name, nodes in flows]
    while more := {name for name, read in reads if name not in found and not found.isdisjoint(read)}:
        found |= more
    return found


def _names(nodes: list[Node]) -> set[str]:
    return {node.word for node in nodes if node.form is Form.NAME}
