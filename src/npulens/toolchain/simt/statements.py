"""The statements of a function's body, as far as braces and keywords tell them."""

from collections.abc import Iterator
from dataclasses import dataclass

from npulens.toolchain.outline import is_name
from npulens.toolchain.preprocessed import Preprocessed

LOOPS = ("for", "while", "do")


@dataclass(frozen=True)
class Statement:
    """The numbers are token indices."""

    tokens: range
    own: range
    """All of a simple statement; what is in the parentheses of `if`, `switch` or a loop; none of a block."""
    parts: tuple["Statement", ...] = ()
    """Those of a block; the arms of an `if`; a loop's body; the bodies of a simple statement's lambdas."""


def statement_at(source: Preprocessed, first: int) -> Statement:
    words, partner = source.words, source.partner
    word = words[first]
    if word == "{" and first in partner:
        inside = tuple(_statements(source, first + 1, partner[first]))
        return Statement(range(first, partner[first] + 1), range(0), inside)
    if word == "do":
        body = statement_at(source, first + 1)
        if closing := partner.get(body.tokens.stop + 1):
            return Statement(range(first, closing + 2), range(body.tokens.stop + 2, closing), (body,))
    elif word in ("if", "for", "while", "switch"):
        opening = first + 1 + (words[first + 1] == "constexpr")
        if closing := partner.get(opening):
            parts = [statement_at(source, closing + 1)]
            if word == "if" and words[parts[0].tokens.stop] == "else":
                parts.append(statement_at(source, parts[0].tokens.stop + 1))
            return Statement(range(first, parts[-1].tokens.stop), range(opening + 1, closing), tuple(parts))
    end = source.seek(first, ";", "}")
    tokens = range(first, end + (words[end] == ";"))
    return Statement(tokens, tokens, tuple(_lambdas(source, first, end)))


def _statements(source: Preprocessed, first: int, end: int) -> Iterator[Statement]:
    words = source.words
    while first < end:
        if words[first] == "case" or (is_name(words[first]) and words[first + 1] == ":"):
            first = (
                next((each for each in source.outside_brackets(first, end) if words[each] == ":"), end) + 1
            )
        else:
            yield (statement := statement_at(source, first))
            first = max(statement.tokens.stop, first + 1)


def _lambdas(source: Preprocessed, first: int, end: int) -> Iterator[Statement]:
    if source.words[first] in ("struct", "class", "union"):
        return
    while first < end:
        if source.words[first] == "{" and ";" in source.words[first : source.partner.get(first, first)]:
            yield statement_at(source, first)
            first = source.partner[first]
        first += 1
