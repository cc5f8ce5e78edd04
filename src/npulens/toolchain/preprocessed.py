"""Preprocessor output as tokens. Only the user's own files are split up; system headers are skipped."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ENCODING = "latin-1"
"""One character for each byte, so any source passes through unchanged and columns stay exact."""

_LINE_MARKER = re.compile(r'^# (\d+) "((?:[^"\\]|\\.)*)"(.*)\n', re.MULTILINE)
TOKEN = re.compile(
    r"""\n[ \t]*\#.*
      | (?:u8|[uUL])?R"([^(\s]*)\((?s:.*?)\)\1"
      | "(?:[^"\\\n]|\\.)*"
      | '(?:[^'\\\n]|\\.)*'
      | \d[\w.']*
      | \w+ | <<< | :: | -> | \.\.\. | \S""",
    re.VERBOSE,
)
_CLOSER = {"(": ")", "[": "]", "{": "}"}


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
        name = marker[2].encode(ENCODING).decode("unicode_escape").encode(ENCODING)
        is_users = "3" not in marker[3] and not name.startswith(b"<")
        yield Section(os.fsdecode(name), int(marker[1]), marker.end(), end, is_users)


class Preprocessed:
    def __init__(self, text: str) -> None:
        self.text = text
        self.sections = list(sections(text))
        self.words: list[str] = []
        self.starts: list[int] = []
        self.partner: dict[int, int] = {}
        """The index of each bracket's other half."""
        for section in self.sections:
            if section.is_users:
                self._split(section)
        self.words.append(";")  # Ends every search.
        self.starts.append(len(text))
        self._pair_brackets()

    def end_of(self, index: int) -> int:
        return self.starts[index] + len(self.words[index])

    def spelled(self, first: int, last: int) -> str:
        """The tokens from `first` up to `last`, on one line."""
        return "".join(
            (" " if self.starts[index] > self.end_of(index - 1) else "") + self.words[index]
            for index in range(first, last)
        ).strip()

    def outside_brackets(self, first: int, last: int | None = None) -> Iterator[int]:
        """Indices from `first` on, passing over what lies between brackets."""
        while first < (len(self.words) if last is None else last):
            yield first
            first = max(first, self.partner.get(first, first)) + 1

    def user_files(self) -> list[Path]:
        paths = dict.fromkeys(Path(section.file) for section in self.sections if section.is_users)
        return [path for path in paths if path.is_file()]

    def place_of(self, index: int) -> str:
        start = self.starts[index]
        section = next(each for each in reversed(self.sections) if each.start <= start)
        line = section.first_line + self.text.count("\n", section.start, start)
        return f"{section.file}:{line}"

    def _split(self, section: Section) -> None:
        for token in TOKEN.finditer(self.text, section.start - 1, section.end):
            if token[0][0] != "\n":
                self.words.append(token[0])
                self.starts.append(token.start())

    def _pair_brackets(self) -> None:
        opened: list[int] = []
        for index, word in enumerate(self.words):
            if word in _CLOSER:
                opened.append(index)
            elif opened and word == _CLOSER[self.words[opened[-1]]]:
                self.partner[index] = opened.pop()
                self.partner[self.partner[index]] = index
