"""Whatever is typed for `tune`, or found in its journal or in a chip file, is used or plainly refused."""

import tempfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from npulens.chips import load_chip, read_chip_file
from npulens.errors import InputError
from npulens.report.tuning import Trial
from npulens.search.journal import FILE_NAME, Journal, key_of
from npulens.search.space import Space

seeded = settings(max_examples=200, derandomize=True, deadline=None)


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


@seeded
@given(texts(*"A=,:x-019 \0²٣", "half", "9" * 18, "9" * 5000))
def test_odd_values(text):
    with suppress(InputError):
        assert Space.of([f"A={text}"]).size > 0


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
@seeded
@given(
    texts(
        *"AB0()-*/%<'\0\n\\,.[", "==", "&&", "**", "not ", "9" * 400, "1e999", "(" * 240, "-" * 480, "\udcff"
    )
)
def test_odd_conditions(text):
    with suppress(InputError):
        assert len(list(islice(Space.of(["A=0,2", "B=half"], [text]).points(), 9))) <= 2


@settings(seeded, max_examples=40)
@given(
    st.integers(0, 400), st.sampled_from([b"", b"\xff", b"\n", b'"', b',"x":' + b"[" * 20_000, b"\0", b"9"])
)
def test_a_damaged_journal_keeps_the_trials_before_and_after(place, inserted):
    first, second, third = (Trial({"A": number}, 1.5, "ok") for number in range(3))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Journal(folder, {}, print) as journal:
            journal.add(first)
            kept = (folder / FILE_NAME).stat().st_size + 1
            journal.add(second)
        data = (folder / FILE_NAME).read_bytes()
        (folder / FILE_NAME).write_bytes(data[: kept + place % (len(data) - kept)] + inserted + b'"')
        with Journal(folder, {}, print) as journal:
            journal.add(third)
        with Journal(folder, {}, print) as journal:
            assert journal.trials == {key_of(each.params): each for each in (first, third)}


NAMES = [*load_chip("Ascend950PR_9589").sources, "peaks", "clock_mhz.x", "name", '"a.b"', "a." * 1500 + "a"]
VALUES = [
    "0",
    "-1",
    "3",
    "1e400",
    "nan",
    "9" * 4000,
    "true",
    '"x"',
    "[]",
    "[1, 2]",
    "{}",
    "1979-05-27",
    "[" * 2000,
]


@settings(seeded, max_examples=60)
@given(
    st.sampled_from(NAMES),
    st.sampled_from(VALUES),
    texts("[fitted]\n", "format.a = 1\n", '"', "\0", "base=1"),
)
def test_odd_chip_files(name, value, more):
    with tempfile.TemporaryDirectory() as scratch, suppress(InputError):
        path = Path(scratch, "chip.toml")
        path.write_text(f'format = 1\nbase = "Ascend950PR_9589"\n[assumed]\n{name} = {value}\n{more}')
        assert read_chip_file(path).sources[name] == "assumed"
