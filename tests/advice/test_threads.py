"""Each rule about threads trips on a flawed kernel, at its line, and the fixed one confirms the gain."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from kernels import Kernels

from npulens.advice import advise, threads
from npulens.checker import Evidence
from npulens.chips import load_chip
from npulens.sim import schedule_program

SOC = "Ascend950PR_9589"
KERNELS = Kernels(
    Path(__file__).with_name("thread_kernels.asc").read_text(), flags=("--npu-arch=dav-3510", "--enable-simt")
)


class Launch(NamedTuple):
    kernel: str
    fixed: int = 0
    blocks: int = 4
    threads: int | None = 1024
    length: int = 1 << 18
    ub_bytes: int = 0


def switch(kernel, **options):
    return Launch(kernel, 0, **options), Launch(kernel, 1, **options)


PAIRS = {
    "block-count few": (None, Launch("copy"), Launch("copy", blocks=64)),
    "block-count many": (None, Launch("copy", blocks=1024, threads=256), Launch("copy", blocks=64)),
    "uncoalesced": ("// the spread", *switch("spread")),
    "bank-conflict": ("// the column", *switch("columns")),
    "narrow-access": ("// of a type", *switch("halves")),
    "unaligned-struct": ("// of a type", *switch("pixels")),
    "cache-hint": ("// the table", *switch("look_up", blocks=1, ub_bytes=216 << 10)),
    "divergence": ("// the branch", *switch("branches")),
    "stage-through-ub": ("// the stream", *switch("streams", threads=None)),
    "unroll-loads": ("// the sum", *switch("sums")),
    "uncoalesced runs": ("// the run", Launch("sums", 2, blocks=8), Launch("sums", blocks=8)),
    "fixed-divisor": ("// the division", *switch("divide")),
    "contended-atomics": ("// the atomic", *switch("total")),
}


@cache
def outcome(launch):
    data = np.zeros(launch.length, np.float32)
    program = KERNELS.run(
        launch.kernel,
        {"x": data, "y": data, "length": launch.length, "fixed": launch.fixed},
        blocks=launch.blocks,
        threads=launch.threads,
        ub_bytes=launch.ub_bytes,
        soc=SOC,
    ).program
    chip = load_chip(SOC)
    schedule = schedule_program(program, chip)
    advice = advise(Evidence(program, chip), schedule)
    assert not [note for note in advice.notes if "bug in npulens" in note]
    return schedule.duration_us, {finding.rule: finding for finding in advice.findings}


@pytest.mark.parametrize("name", PAIRS)
def test_a_rule_trips_on_the_flaw_and_the_fix_confirms_its_gain(name):
    rule, (line, flawed, fixed) = name.split()[0], PAIRS[name]
    (before_us, before), (after_us, after) = outcome(flawed), outcome(fixed)
    assert rule in before and rule not in after
    assert not line or before[rule].stack.line.line == KERNELS.line_of(line)
    assert before[rule].gain_percent == pytest.approx(100 * (1 - after_us / before_us), abs=12)


def test_every_rule_has_a_pair():
    assert {rule.name for rule in threads.RULES} == {name.split()[0] for name in PAIRS}


def test_a_plain_copy_on_every_core_draws_no_advice():
    assert not outcome(Launch("copy", blocks=64))[1]


def test_runs_that_hide_more_latency_than_few_warps_can_are_left_alone():
    (grid_us, _), (runs_us, advice) = (outcome(Launch("sums", way, threads=128)) for way in (0, 2))
    assert runs_us < grid_us and "uncoalesced" not in advice


def test_a_chain_of_loads_is_not_dealt_out_to_more_threads():
    advice = outcome(Launch("chase", blocks=32, threads=64))[1]
    assert not any("of 1024 threads" in each.message or "of 512" in each.message for each in advice.values())
    assert "unroll-loads" not in advice


def test_threads_that_meet_at_barriers_are_not_split_up():
    assert "block-count" not in outcome(Launch("columns", length=4096))[1]


def test_totals_that_each_block_adds_once_are_not_contended():
    assert "contended-atomics" not in outcome(Launch("histogram", blocks=64))[1]


def test_no_more_threads_are_advised_than_there_are_results():
    advice = outcome(Launch("windows", blocks=64, threads=128))[1]["block-count"].message
    blocks, threads = map(int, re.findall(r"Launch (\d+) blocks of (\d+)", advice)[0])
    assert blocks * threads == 64 * 128
