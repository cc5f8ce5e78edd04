"""Preprocessor output as tokens. Only the user's own files are split up; system headers are skipped."""

import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from npulens.errors import InputError

ENCODING = "latin-1"
"""One character for each byte, so any source passes through unchanged and columns stay exact."""
MAX_SOURCE_BYTES = 16 << 20
MAX_NESTING = 256
"""Of brackets. It is clang's, and so the vendor's."""

_LINE_MARKER = re.compile(r'^# (\d{1,10}) "((?:[^"\\]|\\.)*)"(.*)\n', re.MULTILINE)
TOKEN = re.compile(
    r"""\n[ \t]*\#.*
      | (?:u8|[uUL])?R"([^(\s]{0,16})\((?s:.*?)(?:\)\1"|\Z)
      | "(?:[^"\\\n]|\\.)*"?
      | '(?:[^'\\\n]|\\.)*'?
      | \d[\w.']*
      | \w+ | <<< | :: | -> | \.\.\. | \S""",
    re.VERBOSE,
)
_CLOSER = {"(": ")", "[": "]", "{": "}"}
_LOOKAHEAD = 4


@dataclass(frozen=True)
class Section:
    """A run of lines from one file."""

    file: str
    first_line: int
    start: int
    end: int
    is_users: bool


def sections(text: str) -> Iterator[Section]:
    markers = list(_LINE_MARKER.finditer(text))
    ends = [marker.start() for marker in markers[1:]] + [len(text)]
    for marker, end in zip(markers, ends, strict=False):
        name = marker[2].encode(ENCODING).decode("unicode_escape", "replace").encode(ENCODING, "replace")
        is_users = "3" not in marker[3] and not name.startswith(b"<")
        yield Section(os.fsdecode(name), int(marker[1]), marker.end(), end, is_users)


class Preprocessed:
    """Its brackets are balanced. No method takes time in proportion to the file, but on its first call."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.sections = list(sections(text))
        self.words: list[str] = []
        self.starts: list[int] = []
        self.partner: dict[int, int] = {}
        """The index of each bracket's other half."""
        self.enclosing: list[int] = []
        """For each token, the opening bracket around it, or -1."""
        self._sought: dict[tuple[str, ...], dict[int, int]] = defaultdict(dict)
        self._positions: dict[tuple[str, ...], list[int]] = {}
        size_bytes = 0
        for section in (each for each in self.sections if each.is_users):
            if (size_bytes := size_bytes + section.end - section.start) > MAX_SOURCE_BYTES:
                raise too_large(section.file)
            self._split(section)
        self.words += [";"] * _LOOKAHEAD  # They end every search.
        self.starts += [len(text)] * _LOOKAHEAD
        self._pair_brackets()

    def end_of(self, index: int) -> int:
        return self.starts[index] + len(self.words[index])

    def spelled(self, first: int, last: int) -> str:
        """The tokens from `first` up to `last`, on one line."""
        if broken := [index for index in range(first, last) if "\n" in self.words[index]]:
            raise InputError(f"{self.place_of(broken[0])}: a string cannot span lines here. Give it a name.")
        return "".join(
            (" " if self.starts[index] > self.end_of(index - 1) else "") + self.words[index]
            for index in range(first, last)
        ).strip()

    def outside_brackets(self, first: int, last: int | None = None) -> Iterator[int]:
        """Indices from `first` on, passing over what lies between brackets."""
        while first < (len(self.words) if last is None else last):
            yield first
            first = max(first, self.partner.get(first, first)) + 1

    def seek(self, first: int, *stops: str) -> int:
        """The first of `stops` among `outside_brackets(first)`. One of them must be `;`."""
        known, passed = self._sought[stops], []
        while first not in known and self.words[first] not in stops:
            passed.append(first)
            first = max(first, self.partner.get(first, first)) + 1
        found = known.get(first, first)
        known.update(dict.fromkeys(passed, found))
        return found

    def positions(self, *words: str) -> list[int]:
        """Where any of these is, in order."""
        if words not in self._positions:
            self._positions[words] = sorted(index for word in words for index in self._by_word.get(word, ()))
        return self._positions[words]

    @cached_property
    def angle_ends(self) -> dict[int, int]:
        """For each `<`, the `>` that would close it, or else the `;` that shows it to be a comparison."""
        ends: dict[int, int] = {}
        for opening in reversed(self.positions("<")):
            end = self.seek(opening + 1, "<", ">", ";")
            while self.words[end] == "<":
                end = self.seek(ends[end] + (self.words[ends[end]] == ">"), "<", ">", ";")
            ends[opening] = end
        return ends

    def user_files(self) -> list[Path]:
        paths = dict.fromkeys(Path(section.file) for section in self.sections if section.is_users)
        return [path for path in paths if path.is_file()]

    def place_of(self, index: int) -> str:
        start = self.starts[index]
        section = self.sections[bisect_right(self.sections, start, key=lambda each: each.start) - 1]
        lines = bisect_left(self._line_ends, start) - bisect_left(self._line_ends, section.start)
        return f"{section.file}:{section.first_line + lines}"

    @cached_property
    def _line_ends(self) -> list[int]:
        own = (each for each in self.sections if each.is_users)
        return [
            end.start() for each in own for end in re.compile("\n").finditer(self.text, each.start, each.end)
        ]

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        indices = defaultdict(list)
        for index, word in enumerate(self.words):
            indices[word].append(index)
        return indices

    def _split(self, section: Section) -> None:
        for token in TOKEN.finditer(self.text, section.start - 1, section.end):
            if token[0][0] != "\n":
                self.words.append(token[0])
                self.starts.append(token.start())

    def _pair_brackets(self) -> None:
        opened = [-1]
        for index, word in enumerate(self.words):
            self.enclosing.append(opened[-1])
            if word in _CLOSER:
                if len(opened) > MAX_NESTING:
                    raise InputError(f"{self.place_of(index)}: brackets nest over {MAX_NESTING} deep here.")
                opened.append(index)
            elif word in (")", "]", "}"):
                if len(opened) == 1 or word != _CLOSER[self.words[opened[-1]]]:
                    raise self._unbalanced(opened[-1], index)
                self.partner[index] = opened.pop()
                self.partner[self.partner[index]] = index
        if len(opened) > 1:
            raise self._unbalanced(opened[-1], None)

    def _unbalanced(self, opening: int, closing: int | None) -> InputError:
        if closing is not None and (opening < 0 or self.words[opening] == "{"):
            return InputError(
                f"{self.place_of(closing)}: error: this `{self.words[closing]}` closes nothing."
            )
        until = "" if closing is None else f" before the `{self.words[closing]}` at {self.place_of(closing)}"
        return InputError(
            f"{self.place_of(opening)}: error: this `{self.words[opening]}` is not closed{until}."
        )


def too_large(file: str | Path) -> InputError:
    return InputError(
        f"{file}: the source is over {MAX_SOURCE_BYTES >> 20} MiB, with its own headers and macros. "
        "Read large data from a file as the program runs."
    )
