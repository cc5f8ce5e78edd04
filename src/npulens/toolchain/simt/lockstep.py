"""Let lanes that run one after another meet as they would in lockstep.

A shuffle involves the lanes that are at it together. Which those are depends on where each is in the source,
so the statements that lead to one tell the engine, in every call and in every turn of a loop:

    for (int i = 0; i < n; ++i) {        Scope loop(10); for (int i = 0; i < n; next_turn(), ++i) {
      if (x > i) x = asc_shfl(x, 0);       if (x > i) reach(30), x = asc_shfl(x, 0);
    }                                    }
    all = asc_all(x);                    reach(40); all = asc_all(x);

The engine lets the lanes that are furthest behind go first. Lanes also talk through memory, so in a file with
any of that they meet as well before each atomic operation and volatile access. A loop that may be waiting
for another's write says so with `next_poll`. All other code is left as it is.
"""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from npulens.toolchain.edits import Edit, after, before
from npulens.toolchain.outline import (
    DeviceFunction,
    declaration_start,
    function_at,
    is_name,
    read_recursively,
)
from npulens.toolchain.preprocessed import Preprocessed
from npulens.toolchain.simt.statements import LOOPS, Statement, statement_at

_OF_WARP = re.compile(
    r"asc_(shfl\w*|all|any|ballot|activemask|reduce_\w+|threadfence\w*)|Warp\w+Sync|WarpActiveMask|ThreadFence"
)
_OF_GROUP = re.compile(r"shfl\w*|any|all|ballot|sync|coalesced_threads|binary_partition")
_ATOMIC = re.compile(r"asc_atomic_\w+|Atomic(Add|Sub|Exch|Max|Min|Inc|Dec|Cas|And|Or|Xor)")
_FRESH_READS = frozenset({"asc_ldcg", "asc_dcci_single", "asc_dcci_entire"})
_READS = {"[", "*", "->"}
_STEPS = re.compile(r"\+\+|--|(?:[-+*/|&^]|<<|>>)=")
_SIMT = "::npulens::simt::"


def lockstep_edits(source: Preprocessed, functions: list[DeviceFunction]) -> Iterator[Edit]:
    """They go after other edits at the same place, as some must come right before their statement."""
    words = _with_volatile_spelt_out(source, functions)
    bodies, callables = {}, []
    for function in (each for each in functions if "constexpr" not in each.head):
        with read_recursively(source, function):
            bodies[function] = body = statement_at(source, function.body.start)
            own = set(words[function.body.start : function.body.stop])
            callables += [(function.name, own), *_named_lambdas(words, body)]
    used = {word for _, named in callables for word in named}
    atomics = set(filter(_ATOMIC.fullmatch, used))
    volatile = {"volatile"} & used
    meetings = set(filter(_OF_WARP.fullmatch, used))
    if "cooperative_groups" in source.words:
        meetings |= set(filter(_OF_GROUP.fullmatch, used))
    converging = atomics | volatile if meetings or volatile else set()

    polling = _with_callers(atomics | volatile | _FRESH_READS, callables)
    marker = _Marker(source, words, _with_callers(meetings | converging, callables), converging, polling)
    for function, body in bodies.items():
        with read_recursively(source, function):
            yield from marker.function_body(body)


def _with_volatile_spelt_out(source: Preprocessed, functions: list[DeviceFunction]) -> list[str]:
    """A name counts in the function that declares it or, like a member's, in all of them."""
    names: dict[DeviceFunction | None, set[str]] = defaultdict(set)
    parentheses = source.positions("(")
    for index in source.positions("volatile"):
        own = function_at(functions, index)
        is_parameter = bisect(parentheses, declaration_start(source, index) - 1) < bisect(parentheses, index)
        if own or not is_parameter:
            names[own].add(_declared_name(source, index))
    words = list(source.words)
    for function in functions:
        own_names, shared_names = names[function], names[None]
        for index in function.body:
            if words[index] in own_names or words[index] in shared_names:
                words[index] = "volatile"
    return words


def _declared_name(source: Preprocessed, volatile: int) -> str:
    words = source.words
    end = source.seek(volatile, *"=,;()[>{")
    if words[end] not in ">(" and is_name(words[end - 1]) and end > volatile + 1:
        return words[end - 1]
    declared = words[declaration_start(source, volatile) : volatile]
    return declared[declared.index("=") - 1] if "auto" in declared and "=" in declared else ""


def _named_lambdas(all_words: list[str], statement: Statement) -> Iterator[tuple[str, set[str]]]:
    words = all_words[statement.own.start : statement.own.stop]
    if statement.own == statement.tokens and statement.parts and "=" in words:
        yield words[words.index("=") - 1], set(words)
    for part in statement.parts:
        yield from _named_lambdas(all_words, part)


def _with_callers(names: set[str], callables: list[tuple[str, set[str]]]) -> set[str]:
    callers = defaultdict(list)
    for name, words in callables:
        for word in words:
            callers[word].append(name)
    found = list(names)
    for name in found:
        found += callers.pop(name, ())
    return set(found)


@dataclass(frozen=True)
class _Marker:
    source: Preprocessed
    words: list[str]
    """The source's, with `volatile` in place of each name that is declared so."""
    meeting: set[str]
    """Names at or inside which lanes meet."""
    converging: set[str]
    """Those of them that do not wait by themselves."""
    polling: set[str]
    """Names that may read another's write."""

    def function_body(self, body: Statement) -> Iterator[Edit]:
        if self._has(body.tokens, self.meeting):
            yield after(self.source, body.tokens.start, f" {_SIMT}Scope npulens_call;")
        yield from self._statement(body, in_block=False)

    def _has(self, tokens: Iterable[int], names: set[str]) -> bool:
        return any(self.words[index] in names for index in tokens)

    def _statement(self, statement: Statement, in_block: bool) -> Iterator[Edit]:
        first = statement.tokens.start
        word = self.source.words[first]
        is_simple = statement.own == statement.tokens
        if word in LOOPS and not is_simple:
            yield from self._loop(statement)
        elif self._has(statement.own, self.meeting):
            call = f"{_SIMT}{'converge' if self._has(statement.own, self.converging) else 'reach'}({first})"
            yield before(self.source, first, f"{call}; " if in_block else f"if ({call}, false) {{}} else ")
        if is_simple and self._discards_atomic(statement.own):
            yield before(self.source, first, f"{_SIMT}discard_result(), ")
        for part in statement.parts:
            yield from self.function_body(part) if is_simple else self._statement(part, word == "{")

    def _discards_atomic(self, tokens: range) -> bool:
        text = "".join(self.source.words[tokens.start : tokens.stop])
        call = re.match(rf"(\(void\))?(\w*::)*({_ATOMIC.pattern})\b", text)
        is_whole = text.endswith(");") and self.source.words[tokens.start] != "return"
        return bool(call) and is_whole and len(_ATOMIC.findall(text)) == 1

    def _loop(self, loop: Statement) -> Iterator[Edit]:
        source, head, first = self.source, loop.own, loop.tokens.start
        words = source.words
        semicolons = [
            index for index in source.outside_brackets(head.start, head.stop) if words[index] == ";"
        ]
        is_ranged = words[first] == "for" and not semicolons
        condition = range(semicolons[0] + 1, semicolons[-1]) if semicolons else head
        is_plain = not is_ranged and self._rereads(loop, condition)
        polls = is_plain or (not is_ranged and self._polls(loop, condition))
        if not polls and not self._has(loop.tokens, self.meeting):
            return
        # It goes ahead of any pragma, which must be followed by its loop.
        yield after(source, first - 1, f" if ({_SIMT}Scope npulens_loop({first}); false) {{}} else ")
        turn = f"{_SIMT}{'next_poll' if polls else 'next_turn'}()"
        if self._has(head, self.converging):
            turn += f", {_SIMT}converge(0)"
        body = loop.parts[0].tokens
        if semicolons:
            yield after(source, semicolons[-1], turn + (", " if semicolons[-1] + 1 < head.stop else ""))
        elif is_ranged or (is_name(words[head.start + 1]) and "=" in words[head.start : head.stop]):
            yield before(source, body.start, f" if ({turn}, false) {{}} else ")  # Its head takes no comma.
        else:
            yield after(source, head.start - 1, f"{turn}, ")
        if is_plain and self.converging and self._changed(body, _is_assignment):
            yield before(source, body.start, f" if ({_SIMT}drops_plain_poll()) break; else ")

    def _polls(self, loop: Statement, condition: range) -> bool:
        """Whether it reads what others write, and does not count its turns."""
        counters = {self.source.words[index] for index in self._changed(loop.tokens, _STEPS.match)}
        return self._has(condition, self.polling) or (
            self._has(loop.tokens, self.polling) and not self._has(condition, counters)
        )

    def _rereads(self, loop: Statement, condition: range) -> bool:
        """Whether it only reads one plain pointer again, as `while (key == LOCKED) key = *p;` does."""
        words, body = self.source.words, loop.parts[0].tokens
        assigned = self._changed(loop.tokens, _is_assignment)
        names = {words[index] for index in assigned}
        return (
            not self._changed(loop.tokens, _STEPS.match)
            and not self._has(loop.tokens, self.polling)
            and any(is_name(words[index]) and words[index] not in ("true", "false") for index in condition)
            and self._has(body if names else condition, _READS)
            and not (names and self._has(condition, _READS))
            and not any(words[index] in names and index not in assigned for index in body)
            and not any(words[index] == "(" and is_name(words[index - 1]) for index in [*body, *condition])
        )

    def _changed(self, tokens: range, is_operator: Callable[[str], object]) -> set[int]:
        """The names that such an operator follows, or for `++` and `--` precedes."""
        words = self.source.words
        return {
            index
            for index in tokens
            if is_name(words[index])
            and (
                is_operator("".join(words[index + 1 : index + 4]))
                or (words[index - 2] == words[index - 1] != "=" and is_operator(words[index - 1] * 2))
            )
        }


def _is_assignment(following: str) -> bool:
    return following.startswith("=") and not following.startswith("==")
