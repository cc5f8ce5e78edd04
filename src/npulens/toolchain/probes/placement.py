"""Put the probes into one function, and number their sites.

Sites are numbered in the order in which a warp reaches them, a loop's step and condition after its body.
Threads that have diverged then meet again if the lowest number always goes first.
"""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from npulens.toolchain import outline
from npulens.toolchain.edits import Edit, after, before
from npulens.toolchain.outline import DeviceFunction
from npulens.toolchain.probes import library, loops
from npulens.toolchain.probes.expressions import CHANGES, Form, Node, Reader
from npulens.toolchain.probes.library import Work
from npulens.toolchain.probes.names import CALL_OPERATOR, Names, is_writable_reference, returns_reference
from npulens.toolchain.probes.statements import APART, Block, Branch, Evaluation, Loop, Variable, read_block

TABLE = "npulens_sites"
_DIVISIONS = ("/", "%", "/=", "%=")
_SUMS = ("+", "-", "+=", "-=")
_CONDITIONAL = ("?", "&&", "||")


class Site(NamedTuple):
    work: Work
    hint: str = "kNone"
    round: int = 0
    has_fixed_divisor: bool = False
    unrolled_turns: int = 0
    has_plain_address: bool = False
    """No load of this turn went into it."""


class Wrap(NamedTuple):
    """Text ahead of an expression, which a parenthesis after it closes."""

    first: int
    last: int
    opening: str


@dataclass
class Placement:
    reader: Reader
    names: Names
    sites: list[Site] = field(default_factory=list)
    wraps: list[Wrap] = field(default_factory=list)
    turns: list[Edit] = field(default_factory=list)
    # Of the function in hand.
    references: set[str] = field(default_factory=set)
    lambdas: set[str] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)
    uniforms: set[str] = field(default_factory=set)
    """They have one value in all the threads."""
    apart: set[str] = field(default_factory=set)
    """A load from GM can be moved ahead of a store to one of these."""
    returns_reference: bool = False
    varying: set[str] | None = None
    """What the innermost loop changes. Arithmetic on anything else is hoisted out of it."""
    # Of the stretch of code in hand, within which loads can be issued early.
    depths: dict[str, int] = field(default_factory=dict)
    """By variable, the length of the chain of loads behind its value."""
    rounds: dict[int, int] = field(default_factory=dict)
    loaded: set[str] = field(default_factory=set)
    shared_store: tuple[Node, ...] = ()
    obstacles: int = 0
    """How many things have come that no load is moved across."""

    def function(self, function: DeviceFunction) -> None:
        parameters = outline.parameters_of(self.reader.source, function)
        self.reader.variables, self.lambdas = set(parameters), set()
        self.references = {name for name, words in parameters.items() if is_writable_reference(words)}
        self.references |= self.names.shared_scalars - set(parameters)
        self.apart = {name for name, words in parameters.items() if not APART.isdisjoint(words)}
        self.constants = set(self.names.constants) - set(parameters)
        self.returns_reference = returns_reference(function)
        is_entry = function.is_kernel or "__simt_vf__" in function.head
        self.uniforms = {"blockDim", "gridDim", *(parameters if is_entry else ())}
        self._body(function.body.start)

    def edits(self, bare: Set[str]) -> Iterator[Edit]:
        source, wraps = self.reader.source, self.wraps
        if bare:
            wraps = [
                each
                for each in wraps
                if bare.isdisjoint(map(source.place_of, range(each.first, each.last + 1)))
            ]
        yield from self.turns
        yield from (after(source, wrap.last, ")") for wrap in wraps)
        outermost_first = sorted(wraps, key=lambda wrap: wrap.last)[::-1]
        yield from (before(source, wrap.first, wrap.opening) for wrap in outermost_first)

    # ---- Statements ----

    def _body(self, opening: int) -> None:
        block = read_block(self.reader, opening)
        self._end_stretch()
        self._block(block)

    def _block(self, block: Block) -> None:
        for statement in block:
            if isinstance(statement, Variable):
                self._variable(statement)
            elif isinstance(statement, Branch):
                self._branch(statement)
            elif isinstance(statement, Loop):
                self._loop(statement)
            elif statement.is_returned and self.returns_reference:
                self._address(statement.expression)
            else:
                self._value(statement.expression, is_used=statement.is_returned)

    def _variable(self, variable: Variable) -> None:
        self._forget(variable.name)
        if variable.values or variable.name not in self.names.shared_scalars:
            self.references.discard(variable.name)
        if any(each.form is Form.LAMBDA for each in variable.values):
            self.lambdas.add(variable.name)
        self.constants.discard(variable.name)
        self.uniforms.discard(variable.name)
        (self.apart.add if variable.is_apart else self.apart.discard)(variable.name)
        if variable.values and all(map(self._is_uniform, variable.values)):
            self.uniforms.add(variable.name)
        if variable.is_static or (variable.is_const and all(map(self._is_constant, variable.values))):
            self.constants.add(variable.name)
        elif variable.is_reference:
            self.depths[variable.name] = max(map(self._address, variable.values), default=0)
            self.references.add(variable.name)
        else:
            self.depths[variable.name] = max(map(self._value, variable.values), default=0)

    def _branch(self, branch: Branch) -> None:
        self._condition(branch.head)
        self.shared_store = self._common_target(branch)
        for arm in branch.arms:
            if branch.head:
                self._end_stretch()
            self._block(arm)
        if branch.head:
            self._end_stretch()

    def _common_target(self, branch: Branch) -> tuple[Node, ...]:
        """If each arm only assigns to the same place, a compiler makes that one store."""
        lone = [arm[0].expression for arm in branch.arms if len(arm) == 1 and isinstance(arm[0], Evaluation)]
        targets = [each.parts[0] for each in lone if each.form is Form.ASSIGNMENT and each.word == "="]
        is_common = branch.head and len(targets) == 2 and self._text(targets[0]) == self._text(targets[1])
        return tuple(each.bare() for each in targets) if is_common else ()

    def _loop(self, loop: Loop) -> None:
        source, first_site = self.reader.source, len(self.sites)
        turns = loops.unrolled_turns(source, loop, self._is_constant, self._is_place)
        outer, self.varying = self.varying, set(loops.changed_in((loop,)))
        self.uniforms -= self.varying
        obstacles = self.obstacles
        self._begin_stretch()
        self._block(loop.body)
        self._begin_stretch()
        first_control = len(self.sites)
        self._condition(loop.tail)
        self.varying = outer
        turn = f"::npulens::probe::step({self._site(Work('kBranch'))})"
        self.turns.append(after(source, loop.body_start - 1, f" if ({turn}, false) {{}} else "))

        can_overlap = self.obstacles == obstacles and not loops.chases_loads(loop, self._is_place)
        has_inner = any(site.unrolled_turns for site in self.sites[first_site:])
        together = turns if can_overlap and (turns > 1 or not has_inner) else 0
        self.obstacles += together <= 1
        for number, site in enumerate(self.sites[first_site:], first_site):
            is_gone = turns > 1 and number >= first_control
            self.sites[number] = site._replace(
                work=Work(site.work.operation, 0, 0) if is_gone else site.work,
                unrolled_turns=max(site.unrolled_turns, together),
            )

    def _condition(self, head: Block) -> None:
        for statement in head:
            if isinstance(statement, Evaluation):
                self._value(statement.expression)
            else:
                self._block((statement,))

    def _forget(self, name: str) -> None:
        """The places that were named with this variable are other places now."""
        self.loaded = {text for text in self.loaded if name not in text.split()}

    def _end_stretch(self) -> None:
        self.obstacles += 1
        self._begin_stretch()

    def _begin_stretch(self) -> None:
        self.depths, self.rounds, self.loaded = {}, {}, set()

    # ---- Expressions. Each method gives the length of the longest chain of loads in its node ----

    def _value(self, node: Node, *, is_used: bool = True) -> int:
        node = node.bare()
        if self._is_place(node) and (is_used or node.form is not Form.CALL):
            return self._load(node, self._address(node), "access")
        if node.form is Form.NAME:
            return self.depths.get(node.word, 0)
        if node.form is Form.CALL:
            return self._call(node, is_used)
        if node.form in CHANGES:
            return self._change(node)
        if node.form is Form.LAMBDA:
            self._body(self.reader.closing(node.last))
        if node.form is Form.UNARY and node.word == "&":
            return self._address(node.parts[0])
        if node.form is Form.CHOICE and not is_used:
            return self._statement_choice(*node.parts)
        if not self._is_arithmetic(node):
            return max((self._value(each, is_used=is_used) for each in node.parts), default=0)
        if self._is_free(node):
            return 0
        return self._arithmetic(node, node.parts)

    def _statement_choice(self, condition: Node, *arms: Node) -> int:
        """Such as an `assert`. It may have no value for a probe to pass on."""
        depth, certain = self._value(condition), set(self.loaded)
        for arm in arms:
            self._value(arm, is_used=False)
            self.loaded &= certain
        return depth

    def _arithmetic(self, node: Node, operands: tuple[Node, ...]) -> int:
        """One probe stands for all the operators that join on to this one, apart from divisions."""
        if self._is_division(node):
            depth = max(map(self._value, operands))
            self._wrap(node, "divided", Work("kInteger"))
            self.sites[-1] = self.sites[-1]._replace(has_fixed_divisor=self._is_uniform(node.parts[1]))
            return depth
        operators, leaves = [node], []
        pending = [each.bare() for each in reversed(operands)]
        while pending:
            part = pending.pop()
            if not self._is_arithmetic(part) or self._is_division(part):
                leaves.append(part)
            elif not self._is_free(part):
                operators.append(part)
                pending += [each.bare() for each in reversed(part.parts)]
        depth, may_skip = 0, any(each.word in _CONDITIONAL for each in operators)
        for leaf in leaves:
            certain = set(self.loaded)
            depth = max(depth, self._value(leaf))
            self.loaded = certain if may_skip else self.loaded
        products = {each for each in operators if each.form is Form.BINARY and each.word == "*"}
        fused = sum(
            each.word in _SUMS and any(p.bare() in products for p in each.parts) for each in operators
        )
        self._wrap(node, "computed", Work("kInteger", len(operators) - fused, len(operators)))
        return depth

    def _change(self, node: Node) -> int:
        target, operands = node.parts[0].bare(), node.parts[1:]
        is_place, is_plain = self._is_place(target), node.word == "="
        depth = self._address(target)
        if is_place and not is_plain:
            depth = self._load(target, depth, "access")
        depth = max(depth, self._value(operands[0]) if is_plain else self._arithmetic(node, operands))
        if is_place:
            self._store(target, depth)
        else:
            self.depths[loops.root_of(target)] = depth
            self.uniforms.discard(loops.root_of(target))
            self._forget(loops.root_of(target))
        return depth

    def _store(self, target: Node, depth: int) -> None:
        targets = self.shared_store if target in self.shared_store else (target,)
        if target is targets[-1]:
            opening = f" ::npulens::probe::access({self._site(Work('kStore'))}, "
            self.wraps += [Wrap(each.first, each.last, opening) for each in targets]
        if (root := loops.root_of(target)) in self.apart:
            self.depths[root], self.loaded = max(depth, self.depths.get(root, 0)), set()
        else:
            self._end_stretch()

    def _load(self, node: Node, depth: int, probe: str, use: library.PointerUse | None = None) -> int:
        """A place that this stretch has already loaded is still in a register."""
        text = self._text(node)
        if (
            use
            or text not in self.loaded
            or "volatile" in text
            or any(each.form in CHANGES for each in node.walk())
        ):
            self.loaded.add(text)
            together = self.rounds.setdefault(depth, len(self.sites))
            self._wrap(node, probe, Work("kLoad"), use.hint if use else "kNone", together)
            self.sites[-1] = self.sites[-1]._replace(has_plain_address=not depth)
        return depth + 1

    def _address(self, node: Node) -> int:
        """Of something that is named but not read."""
        node = node.bare()
        if node.form is Form.NAME:
            return self.depths.get(node.word, 0)
        if node.form is Form.MEMBER and node.word == ".":
            return self._address(node.parts[0])
        if node.form is Form.CALL:
            return self._call(node, is_used=True)
        if not self._is_place(node):
            return self._value(node)
        base, *index = node.parts
        depth = self._address(base)
        if self._is_place(base) and base.bare().form is not Form.NAME:
            self._load(base, depth, "base")
        return max([depth, *map(self._value, index)])

    def _call(self, node: Node, is_used: bool) -> int:
        callee, *arguments = node.parts
        is_users = node.word in self.names.functions or node.word in self.reader.variables
        if is_users:  # Threads must meet before they enter it.
            self._step(node, Work("kBranch", 0, 0))
        depths = [self._address(callee.parts[0])] if callee.form is Form.MEMBER else []
        by_reference = self.names.reference_parameters.get(node.word, set())
        for position, argument in enumerate(arguments):
            depths.append(self._address(argument) if position in by_reference else self._value(argument))
        depth = max(depths, default=0)
        if is_users:
            self.loaded = set()
            return depth
        if not self._is_free(node):
            self._library_call(node)
        if use := library.pointer_use_of(node.word):
            return self._through_pointers(node, use, depth, is_used)
        return depth

    def _library_call(self, call: Node) -> None:
        if library.reduces_angle(call.word) and len(call.parts) > 1:
            self._wrap(call.parts[1], "angle", Work("kTrigonometric", 1, 0))
        for work in library.work_of(call.word):
            if work.operation == "kFlushLine" and len(call.parts) > 1:
                self._wrap(call.parts[1], "flushed", work)
            else:
                self._step(call, work)
        if library.orders_loads(call.word):
            self._end_stretch()

    def _through_pointers(self, call: Node, use: library.PointerUse, depth: int, is_used: bool) -> int:
        is_reduction = not is_used and library.WITHOUT_RESULT.fullmatch(call.word)
        for pointer in (call.parts[1 + each] for each in use.arguments if 1 + each < len(call.parts)):
            if use.operation == "kLoad":
                return self._load(pointer, depth, "through", use)
            self._wrap(pointer, "through", Work("kReduction" if is_reduction else use.operation), use.hint)
        self._end_stretch()
        return 0

    # ---- What a node is ----

    def _is_place(self, node: Node) -> bool:
        """Whether it may be an object in memory, rather than in a register."""
        node = node.bare()
        if node.form is Form.MEMBER:
            return node.word == "->" or self._is_place(node.parts[0])
        if node.form is Form.CALL:
            is_object = node.word in self.reader.variables and node.word not in self.lambdas
            return (CALL_OPERATOR if is_object else node.word) in self.names.returning_references
        if node.form is Form.NAME:
            return node.word in self.references
        return node.form is Form.INDEX or (node.form is Form.UNARY and node.word == "*")

    def _is_arithmetic(self, node: Node) -> bool:
        return node.form in (Form.BINARY, Form.CHOICE) or (node.form is Form.UNARY and node.word in "-!~")

    def _is_division(self, node: Node) -> bool:
        """By a constant, it is a multiplication or a shift."""
        return node.word in _DIVISIONS and not self._is_constant(node.parts[1])

    def _is_constant(self, node: Node) -> bool:
        if node.form is Form.NAME:
            return node.word in self.constants or (
                node.last > node.first and node.word not in self.reader.variables
            )
        if node.form is Form.CALL:
            return len(node.parts) > 1 and all(map(self._is_constant, node.parts[1:]))
        return node.form is not Form.LAMBDA and all(map(self._is_constant, node.parts))

    def _is_uniform(self, node: Node) -> bool:
        return all(
            each.word in self.uniforms or self._is_constant(each)
            if each.form is Form.NAME
            else not self._is_place(each)
            for each in node.walk()
        )

    def _is_free(self, node: Node) -> bool:
        """Worked out by the compiler, or once ahead of the loop."""
        parts = node.walk()
        has_effects = any(self._is_place(each) or each.form in (*CHANGES, Form.CALL) for each in parts[1:])
        if has_effects or (node.form is Form.CALL and library.orders_loads(node.word)):
            return False
        used = {each.word for each in parts if each.form is Form.NAME}
        return self._is_constant(node) or (self.varying is not None and self.varying.isdisjoint(used))

    def _text(self, node: Node) -> str:
        return " ".join(self.reader.source.words[node.first : node.last + 1])

    # ---- Making probes ----

    def _site(self, work: Work, hint: str = "kNone", together: int | None = None) -> str:
        self.sites.append(Site(work, hint, len(self.sites) if together is None else together))
        return f"::{TABLE}[{len(self.sites) - 1}]"

    def _wrap(
        self, node: Node, probe: str, work: Work, hint: str = "kNone", together: int | None = None
    ) -> None:
        site = self._site(work, hint, together)
        self.wraps.append(Wrap(node.first, node.last, f" ::npulens::probe::{probe}({site}, "))

    def _step(self, node: Node, work: Work) -> None:
        """For a call, whose result may be void."""
        self.wraps.append(Wrap(node.first, node.last, f"(::npulens::probe::step({self._site(work)}), "))
