"""Parse C++ expressions without knowing their types.

Where only a type could decide, as between a cast and a product, the names that the function has declared do.
What cannot be read raises `UnreadableError`, and the statement that holds it is then left as it is.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from npulens.toolchain.outline import is_name
from npulens.toolchain.preprocessed import Preprocessed

TYPE_WORDS = frozenset(
    {"void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "auto", "half"}
)
SPECIFIERS = frozenset(
    {"const", "volatile", "constexpr", "static", "extern", "register", "typename", "struct"}
    | {"__gm__", "__ubuf__", "__ssbuf__", "__restrict", "__restrict__"}
)
_CASTS = frozenset({"static_cast", "reinterpret_cast", "const_cast"})
_UNEVALUATED = frozenset({"sizeof", "alignof", "__alignof__", "decltype", "noexcept", "__builtin_offsetof"})
_LITERALS = frozenset({"true", "false", "nullptr", "__null"})
_REFUSED = frozenset({"new", "delete", "throw", "operator", "asm", "__asm__", "goto", "else"})
_PREFIXES = frozenset({"++", "--", "+", "-", "!", "~", "*", "&"})
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})
_LOOSEST_FIRST = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {name: level for level, names in enumerate(_LOOSEST_FIRST) for name in names.split()}
_OPERATORS = _PREFIXES | _ASSIGNMENTS | _PRECEDENCE.keys()


class UnreadableError(Exception):
    pass


class Form(Enum):
    LITERAL = auto()
    NAME = auto()
    CALL = auto()  # The callee, and then the arguments.
    INDEX = auto()
    MEMBER = auto()  # Its word is `.` or `->`.
    UNARY = auto()
    INCREMENT = auto()
    BINARY = auto()
    CHOICE = auto()
    ASSIGNMENT = auto()
    GROUP = auto()  # In parentheses.
    CAST = auto()
    LIST = auto()  # In braces, or joined by commas.
    LAMBDA = auto()  # It ends with its body.


CHANGES = (Form.ASSIGNMENT, Form.INCREMENT)


@dataclass(frozen=True, eq=False)
class Node:
    form: Form
    first: int
    last: int
    word: str = ""
    """An operator, or the last part of a name."""
    parts: tuple["Node", ...] = ()

    def walk(self) -> list["Node"]:
        nodes: list[Node] = []
        self._gather(nodes)
        return nodes

    def _gather(self, nodes: list["Node"]) -> None:
        nodes.append(self)
        for part in self.parts:
            part._gather(nodes)

    def bare(self) -> "Node":
        return self.parts[0].bare() if self.form is Form.GROUP else self


@dataclass
class Reader:
    source: Preprocessed
    variables: set[str] = field(default_factory=set)
    at: int = 0

    @property
    def word(self) -> str:
        return self.source.words[self.at]

    def closing(self, opening: int) -> int:
        if opening not in self.source.partner:
            raise UnreadableError
        return self.source.partner[opening]

    def whole(self, first: int, stop: int) -> Node:
        """The expression that fills these tokens."""
        parts = self.listed(first, stop)
        return parts[0] if len(parts) == 1 else Node(Form.LIST, first, stop - 1, ",", parts)

    def listed(self, first: int, stop: int) -> tuple[Node, ...]:
        self.at, parts = first, []
        while self.at < stop:
            parts.append(self.assignment())
            self.at += self.source.words[self.at] == "..."
            if self.at != stop and self.word != ",":
                raise UnreadableError
            self.at += 1
        self.at = stop + 1
        return tuple(parts)

    def assignment(self) -> Node:
        left = self._binary(0)
        operator, length = self._operator()
        if operator in _ASSIGNMENTS:
            self.at += length
            right = self.assignment()
            return Node(Form.ASSIGNMENT, left.first, right.last, operator, (left, right))
        if operator != "?":
            return left
        self.at += 1
        chosen = self.assignment()
        if self.word != ":":
            raise UnreadableError
        self.at += 1
        otherwise = self.assignment()
        return Node(Form.CHOICE, left.first, otherwise.last, "?", (left, chosen, otherwise))

    def name(self) -> Node:
        """Such as `x` or `::a::b<int>::c`."""
        first, word = self.at, ""
        while not word or self.word == "::":
            self.at += self.word == "::"
            self.at += self.word == "template"
            word = self.word
            if not is_name(word) or word in _REFUSED:
                raise UnreadableError
            self.at += 1
            if self.word == "<" and word not in self.variables:
                self.at = self._after_template_arguments() or self.at
        return Node(Form.NAME, first, self.at - 1, word)

    def _after_template_arguments(self) -> int | None:
        words, end = self.source.words, self.source.angle_ends[self.at]
        if self.source.seek(self.at, ";", ")", "]", "}", "?") <= end or words[end + 1][0].isdigit():
            return None
        inside = self.source.outside_brackets(self.at, end)
        return None if any(words[each] == words[each + 1] in ("&", "|") for each in inside) else end + 1

    def _operator(self) -> tuple[str, int]:
        """Here, with its number of tokens: each character of an operator is one."""
        start = self.source.starts[self.at]
        for length in (3, 2):
            if (spelled := self.source.text[start : start + length]) in _OPERATORS:
                return spelled, length
        return self.word, 1

    def _binary(self, loosest: int) -> Node:
        left = self._unary()
        while True:
            operator, length = self._operator()
            if _PRECEDENCE.get(operator, -1) < loosest:
                return left
            self.at += length
            right = self._binary(_PRECEDENCE[operator] + 1)
            left = Node(Form.BINARY, left.first, right.last, operator, (left, right))

    def _unary(self) -> Node:
        first, (operator, length) = self.at, self._operator()
        if operator in _PREFIXES:
            self.at += length
            form = Form.INCREMENT if length == 2 else Form.UNARY
        elif operator == "(" and self._is_cast():
            self.at, form = self.closing(first) + 1, Form.CAST
        else:
            return self._postfix(self._primary())
        operand = self._unary()
        return Node(form, first, operand.last, operator, (operand,))

    def _is_cast(self) -> bool:
        words, closing = self.source.words, self.closing(self.at)
        inside, following = words[self.at + 1 : closing], words[closing + 1]
        if not inside or inside[0] in SPECIFIERS or inside[-1] in ("*", "&"):
            return bool(inside)
        if re.match(r"[\w~]|::", following) or (following == "!" and words[closing + 2] != "="):
            return True
        if not all(is_name(word) or word == "::" for word in inside) or inside[-1] in self.variables:
            return False
        return following == "(" or inside[-1] in TYPE_WORDS or bool(re.fullmatch(r"\w+_t|[TU]", inside[-1]))

    def _primary(self) -> Node:
        first, word, words = self.at, self.word, self.source.words
        if word == "(":
            return Node(
                Form.GROUP, first, self.closing(first), parts=(self.whole(first + 1, self.closing(first)),)
            )
        if word == "{":
            return Node(
                Form.LIST, first, self.closing(first), word, self.listed(first + 1, self.closing(first))
            )
        if word == "[":
            body = self.source.seek(first, "{", ";")
            self.at = self.closing(body) + 1
            return Node(Form.LAMBDA, first, self.at - 1)
        if word in _CASTS:
            opening = self._after_cast_type()
            operand = self.whole(opening + 1, self.closing(opening))
            return Node(Form.CAST, first, self.closing(opening), word, (operand,))
        if word in _UNEVALUATED:
            self.at = self.closing(first + 1 + (words[first + 1] == "...")) + 1
        elif literal := re.compile(r"""\.?\d(?:[eEpP][+-]|[\w.'])*|\w*["']""").match(
            self.source.text, self.source.starts[first]
        ):
            while self.source.starts[self.at] < literal.end() or self.word[0] == '"':
                self.at += 1
        elif word in _LITERALS:
            self.at += 1
        else:
            return self.name()
        return Node(Form.LITERAL, first, self.at - 1)

    def _after_cast_type(self) -> int:
        words = self.source.words
        ends = (each for each in self.source.outside_brackets(self.at) if words[each] in (">", ";"))
        return next(each + 1 for each in ends if words[each] == ";" or words[each + 1] == "(")

    def _postfix(self, node: Node) -> Node:
        while True:
            opening, (operator, _) = self.at, self._operator()
            if operator == "(" or (operator == "{" and node.form is Form.NAME):
                arguments = self.listed(opening + 1, self.closing(opening))
                node = Node(Form.CALL, node.first, self.at - 1, self._last_name(node), (node, *arguments))
            elif operator == "[":
                index = self.whole(opening + 1, self.closing(opening))
                node = Node(Form.INDEX, node.first, self.at - 1, parts=(node, index))
            elif operator in (".", "->"):
                self.at += 1
                is_template = self.word == "template" or self._is_call_of_template()
                self.at = self.name().last + 1 if is_template else self.at + 1
                node = Node(Form.MEMBER, node.first, self.at - 1, operator, (node,))
            elif operator in ("++", "--"):
                self.at += 2
                node = Node(Form.INCREMENT, node.first, self.at - 1, operator, (node,))
            else:
                return node

    def _is_call_of_template(self) -> bool:
        ahead = Reader(self.source, self.variables, self.at + 1)
        end = ahead.word == "<" and ahead._after_template_arguments()
        return bool(end) and self.source.words[end or 0] == "("

    def _last_name(self, callee: Node) -> str:
        if callee.form is not Form.MEMBER:
            return callee.word
        words = self.source.words[callee.parts[0].last + 2 : callee.last + 1]
        return words[words[0] == "template"]
