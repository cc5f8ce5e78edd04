"""Changes to preprocessed text that leave every line where it was."""

import re
from typing import NamedTuple

from npulens.toolchain.preprocessed import Preprocessed


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def replace(source: Preprocessed, first: int, last: int, text: str = " ") -> Edit:
    """Of the tokens `first` to `last`, both included."""
    return Edit(source.starts[first], source.end_of(last), text)


def before(source: Preprocessed, index: int, text: str) -> Edit:
    return Edit(source.starts[index], source.starts[index], text)


def after(source: Preprocessed, index: int, text: str) -> Edit:
    return Edit(source.end_of(index), source.end_of(index), text)


def apply(text: str, edits: list[Edit]) -> str:
    """An edit that lies inside another is dropped. Line breaks and line markers always stay."""
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)):
        if edit.start >= done:
            kept = "".join(re.findall(r"\n(?:#.*(?=\n))?", text[edit.start : edit.end]))
            pieces += [text[done : edit.start], edit.text, kept]
            done = edit.end
    return "".join([*pieces, text[done:]])
