"""Read a profiler's CSV by column name, as it was written or as a spreadsheet saved it again.

for row in read_table(path, "Pipe", "Cycle").rows:
    row.text("Pipe"), row.number("Duration(us)")        # None where the cell or the column is missing
"""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from npulens.errors import InputError
from npulens.user_files import require_size

MAX_BYTES = 256 << 20

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_ROWS = 50
MAX_NUMBER = 1e20
_MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})

_AS_WRITTEN = re.compile(r"[0-9]{1,20}(\.[0-9]{4,20})?")
_PADDING = re.compile(r"[\s'\u2019]")  # Also how some locales group digits.
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,502 is a count, or one and a half.
_WITH_MARK = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}(\{group}\d{{2,3}})*\{group}\d{{3}})(\{mark}\d*)?([eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    """Equal for spellings that differ only in case, spaces or underscores."""
    return re.sub(r"[\s_]", "", name).casefold().replace("\u03bc", "u")


@dataclass(frozen=True, eq=False)
class CsvTable:
    path: Path
    delimiter: str
    columns: Mapping[str, int]
    records: Sequence[tuple[int, Sequence[str]]]
    """Each row's line number and cells."""

    @property
    def rows(self) -> list["Row"]:
        return [Row(self, line, cells) for line, cells in self.records]

    def has(self, column: str) -> bool:
        return _key(column) in self.columns

    @cached_property
    def decimal_mark(self) -> str | None:
        """As shown by the first number that can be read in one way only."""
        for _, cells in self.records:
            for cell in cells:
                digits = _PADDING.sub("", cell)
                marks = [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(digits)]
                if len(marks) == 1 and digits.strip(".,"):
                    return marks[0]
        return None


@dataclass(frozen=True, eq=False)
class Row:
    table: CsvTable
    line: int
    cells: Sequence[str]

    def text(self, column: str) -> str | None:
        index = self.table.columns.get(_key(column))
        cell = "" if index is None or index >= len(self.cells) else self.cells[index].strip()
        return None if cell.casefold() in _MISSING else cell

    def number(self, column: str) -> float | None:
        return self._parse(column, whole=False)

    def integer(self, column: str) -> int | None:
        value = self._parse(column, whole=True)
        if value is not None and not value.is_integer():
            raise self.error(column, "is not a whole number")
        return None if value is None else int(value)

    def error(self, column: str, complaint: str) -> InputError:
        cell = self.text(column)
        shown = "the empty cell" if cell is None else repr(cell)
        return InputError(f"{self.table.path}:{self.line}: {shown} under {column} {complaint}.")

    def _parse(self, column: str, whole: bool) -> float | None:
        cell = self.text(column)
        if cell is None:
            return None
        if _AS_WRITTEN.fullmatch(cell):
            return float(cell)
        digits = _PADDING.sub("", cell)
        # A spreadsheet shows the fraction 0.45 as 45%; a column of percentages already holds the 45.
        scale = 0.01 if digits.endswith("%") and "%" not in column else 1
        digits = digits.removesuffix("%")
        if whole and _EITHER_MARK.fullmatch(digits) and not digits.endswith("000"):
            return float(digits[:-4] + digits[-3:])
        mark = self._decimal_mark(column, digits)
        try:
            value = float(digits.replace("," if mark == "." else ".", "").replace(mark, "."))
        except ValueError:
            value = math.nan
        if not _WITH_MARK[mark].fullmatch(digits) or not 0 <= value < MAX_NUMBER:
            raise self.error(column, "is not a number that a profile can hold")
        return round(value * scale, 12)

    def _decimal_mark(self, column: str, digits: str) -> str:
        if not _EITHER_MARK.fullmatch(digits):
            return "." if _WITH_MARK["."].fullmatch(digits) else ","
        if self.table.decimal_mark is None and (self.table.delimiter != "," or "," in digits):
            raise self.error(
                column,
                "may have a decimal mark or a thousands separator, and no other number in the file tells "
                "which. Save the file without thousands separators, or with more decimals",
            )
        return self.table.decimal_mark or "."


def read_table(path: Path, *required: str) -> CsvTable:
    """The header is the first row that names all the `required` columns."""
    table = find_table(path, required)
    if table is None:
        raise InputError(f"{path} has no header row with the columns {', '.join(required)}.")
    return table


def find_table(path: Path, *signatures: Sequence[str]) -> CsvTable | None:
    """The table under the first row that names all the columns of some signature, if there is one."""
    require_size(path, MAX_BYTES, "a table of a profile")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}). Save it as CSV UTF-8.") from error
    wanted = [set(map(_key, signature)) for signature in signatures]
    found = []
    for delimiter in _DELIMITERS:
        records = _records(path, text, delimiter)
        for _, header in islice(records, _HEADER_WITHIN_ROWS):
            if any(map(set(map(_key, header)).issuperset, wanted)):
                found.append((header, delimiter, records))
                break
        if found and len(found[-1][0]) > 1:
            break
    if not found:
        return None
    header, delimiter, records = max(found, key=lambda candidate: len(candidate[0]))
    body = [(line, cells) for line, cells in records if cells != header]
    _check_shape(path, header, body, ends_line=text.endswith("\n"))
    columns = {_key(name): index for index, name in enumerate(header) if name.strip()}
    return CsvTable(path, delimiter, columns, body)


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: not a CSV table ({error}).") from error


def _check_shape(path: Path, header: list[str], body: list[tuple[int, list[str]]], ends_line: bool) -> None:
    counts = Counter(_key(name) for name in header if name.strip())
    if repeated := next((name for name in header if counts[_key(name)] > 1), None):
        raise InputError(f"{path} has two columns named {repeated}. Remove one of them.")
    width = max(index for index, name in enumerate(header) if name.strip()) + 1
    for line, cells in body:
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"{path}:{line} has more cells than the header's {width}. If its numbers have decimal "
                "commas, save it with semicolons between cells."
            )
    if body and not ends_line and len(body[-1][1]) < len(header):
        line, cells = body[-1]
        raise InputError(f"{path} is truncated: line {line} ends after {len(cells)} of {len(header)} cells.")


def as_text(cell: str) -> str:
    """A spreadsheet must not take a user's label or path for a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
