"""The variants to choose among: each parameter's values, and the conditions that they must meet."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from npulens.errors import InputError
from npulens.report.tuning import Point, Value

MAX_VALUES = 100_000
MAX_CONDITION_LENGTH = 500

_RANGE = re.compile(r"(-?\d{1,19}):(-?\d{1,19})(?::(x?)(\d{1,19}))?")
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@dataclass(frozen=True)
class Space:
    values: dict[str, tuple[Value, ...]]
    conditions: tuple[str, ...] = ()

    @staticmethod
    def of(parameters: Mapping[str, object] | Sequence[str], conditions: Sequence[str] = ()) -> "Space":
        """From `NAME=VALUES` words, or from names and their lists of values."""
        pairs = (
            parameters.items() if isinstance(parameters, Mapping) else [_split(each) for each in parameters]
        )
        values: dict[str, tuple[Value, ...]] = {}
        for name, given in pairs:
            if name in values:
                raise InputError(f"The parameter {name} is given twice. Put all its values in one list.")
            values[name] = _values(name, given)
        if not values:
            raise InputError("Name something to tune, as in --param TILE=2048,4096.")
        return Space(values, (conditions,) if isinstance(conditions, str) else tuple(conditions))

    @property
    def size(self) -> int:
        """Before the conditions."""
        return math.prod(map(len, self.values.values()))

    def points(self) -> Iterator[Point]:
        every = (dict(zip(self.values, each, strict=True)) for each in product(*self.values.values()))
        return filter(self.allows, every)

    def allows(self, point: Point) -> bool:
        return all(_holds(condition, point) for condition in self.conditions)


def _split(word: str) -> tuple[str, object]:
    name, equals, values = word.partition("=")
    if not equals:
        raise InputError(f"--param {word} has no values. Write it as NAME=V1,V2 or NAME=FIRST:LAST:STEP.")
    return name.strip(), values


def _values(name: str, given: object) -> tuple[Value, ...]:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise InputError(f"{name!r} cannot be a parameter: its name must be an identifier.")
    words = given.split(",") if isinstance(given, str) else given if isinstance(given, Sequence) else [given]
    texts = (
        str(word).lower() if isinstance(word, bool) else str(word).strip() for word in words[: MAX_VALUES + 1]
    )
    values: dict[Value, None] = {}
    for text in filter(None, texts):
        values.update(dict.fromkeys(_expand(name, text)))
        if len(values) > MAX_VALUES:
            raise InputError(f"{name} has over {MAX_VALUES:,} values. Use a larger step.")
    if not values:
        raise InputError(f"{name} has no values, so there is nothing to try. A range runs from low to high.")
    return tuple(values)


def _expand(name: str, text: str) -> Sequence[Value]:
    """`4`, `half`, `1:8` or `2:8:2`, which include their ends, or `256:4096:x2`."""
    if re.fullmatch(r"-?\d{1,19}", text):
        return [int(text)]
    if not (found := _RANGE.fullmatch(text)):
        if not re.fullmatch(r"[\w.+-]+(::\w+)*", text):
            raise InputError(f"{text!r} is no value for {name}. Use numbers, names, or FIRST:LAST:STEP.")
        return [text]
    first, last, step = int(found[1]), int(found[2]), int(found[4] or 1)
    if step < 1 + bool(found[3]) or (found[3] and first < 1):
        raise InputError(f"The range {text} of {name} never advances.")
    if found[3]:
        return [first * step**power for power in range(64) if first * step**power <= last]
    return range(first, last + 1, step)[: MAX_VALUES + 1]


def _holds(condition: str, point: Point) -> bool:
    try:
        if len(condition) > MAX_CONDITION_LENGTH:
            raise ValueError(f"it is over {MAX_CONDITION_LENGTH} characters")
        source = condition.replace("&&", " and ").replace("||", " or ").strip()
        return bool(_evaluate(ast.parse(source, mode="eval").body, point))
    except ZeroDivisionError:
        return False
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError) as error:
        cause = "write a comparison, such as A == 2 * B" if isinstance(error, SyntaxError) else error
        raise InputError(f"--where {condition!r} cannot be used: {cause}.") from error


def _evaluate(node: ast.expr, point: Point) -> Any:
    """Arithmetic and comparisons only: the text is never run as Python."""
    match node:
        case ast.Constant(value=int() | float() | str()):
            return node.value
        case ast.Name(id=name):
            if name not in point:
                raise ValueError(f"{name} is not among the parameters, {', '.join(point)}")
            return point[name]
        case ast.BoolOp(op=op, values=parts):
            return (all if isinstance(op, ast.And) else any)(_evaluate(part, point) for part in parts)
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_evaluate(operand, point))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](float(_evaluate(left, point)), float(_evaluate(right, point)))
        case ast.Compare(left=left, ops=ops, comparators=rest) if {*map(type, ops)} <= _OPERATORS.keys():
            sides = [_evaluate(side, point) for side in (left, *rest)]
            return all(_OPERATORS[type(op)](*sides[i : i + 2]) for i, op in enumerate(ops))
    raise ValueError(f"{ast.unparse(node)} is not arithmetic or a comparison")
