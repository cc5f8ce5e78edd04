"""A damaged profile is read and shown, or else refused by an InputError."""

import re
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models import fetched, gm
from predictions import mix_program, predict
from timelines import mix_kernel

import npulens
from mskpp import Chip
from npulens.errors import InputError
from npulens.formats.simulator_tree import TreeOptions, write_simulator_tree
from npulens.formats.visualize_bin import read_blocks, write_blocks
from npulens.program import Finding, Frame, Severity, Stack
from npulens.report.folder import write_result
from npulens.report.html.page import result_page
from npulens.report.json_document import result_json
from npulens.report.result import Launch, Result
from npulens.report.terminal import print_result

CELL = re.compile(rb'"(?:[^"\\]|\\.)*"(?!:)|(?<![^,:\[\n])[^,:"\[\]{}\n]+')
ODD_CELLS = [
    *(
        b"",
        b"0",
        b"-1",
        b"0.0",
        b"1e-320",
        b"1e19",
        b"1e308",
        b"9" * 30,
        b"9" * 5000,
        b"null",
        b"true",
        b"NA",
    ),
    *(
        b'""',
        b'"0"',
        b'"nan"',
        b'"inf"',
        b'"\\u0000"',
        b'"\\ud800"',
        b'"[/b]"',
        b'"a:0"',
        b'"mix"',
        b'"\xff"',
    ),
    *(
        b"[]",
        b"{}",
        b"[" * 20_000,
        b"\x00",
        b'"',
        b"\n",
        b"cube0",
        b"vector9",
        b"\xc2\xb2",
        b"0x" + b"f" * 40,
    ),
]
CHANGES = st.lists(st.tuples(st.integers(0, 9999), st.sampled_from(ODD_CELLS)), min_size=1, max_size=3)


def write_samples(root):
    """A folder for each kind, so that no file stands in for another."""
    advice = Finding("a", Severity.ADVICE, "b", Stack((Frame("a.asc", 3),)), gain_percent=2.0)
    for name, kept in (("tables", ".csv"), ("bin", ".bin"), ("record", ".json")):
        (root / name).mkdir()
        write_result(root / name, Result((Launch(predict(mix_program()), (advice,)),), root / name))
        write_simulator_tree(root / f"simulator-{name}", mix_kernel(), TreeOptions())
        for path in (*(root / name).iterdir(), *(root / f"simulator-{name}").rglob("*")):
            if path.is_file() and path.suffix != kept:
                path.unlink()
    with Chip("Ascend910B1", output=root / "mskpp") as chip:
        chip.enable_trace()
        chip.enable_metrics()
        fetched(gm(16, 16), "L1", "L0A")
    return {
        folder: sorted(path for path in folder.rglob("*.*") if path.suffix in (".csv", ".bin", ".json"))
        for folder in sorted(root.iterdir())
    }


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return list(write_samples(tmp_path_factory.mktemp("samples")).items())


def with_odd_cells(data, changes):
    for number, cell in changes:
        if cells := list(CELL.finditer(data)):
            start, end = cells[number % len(cells)].span()
            data = data[:start] + cell + data[end:]
    return data


def change_cells(file, block, changes):
    if file.suffix != ".bin":
        file.write_bytes(with_odd_cells(file.read_bytes(), changes))
        return
    blocks = read_blocks(file)
    block %= len(blocks)
    blocks[block] = replace(blocks[block], payload=with_odd_cells(blocks[block].payload, changes))
    write_blocks(file, blocks)


def change_bytes(file, place, inserted, cut):
    data = file.read_bytes()
    place %= len(data)
    file.write_bytes(data[:place] + inserted + (b"" if cut else data[place + len(inserted) :]))


def show_damaged(sample, number, damage):
    folder, files = sample
    file = files[number % len(files)]
    before = file.read_bytes()
    try:
        damage(file)
        with suppress(InputError):
            result = npulens.analyze(folder, soc="Ascend910B1")
            print_result(result)
            result_json(result)
            result_page(result)
    finally:
        file.write_bytes(before)


def test_the_samples_are_whole(samples):
    assert [len(npulens.analyze(folder).launches) for folder, _ in samples] == [1] * 7


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(0, 6), st.integers(0, 20), CHANGES)
def test_odd_cells(samples, kind, number, changes):
    show_damaged(samples[kind], number, lambda file: change_cells(file, number, changes))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(0, 6), st.integers(0, 20), st.integers(0, 1 << 16), st.binary(max_size=8), st.booleans())
def test_odd_bytes(samples, kind, number, place, inserted, cut):
    show_damaged(samples[kind], number, lambda file: change_bytes(file, place, inserted, cut))
