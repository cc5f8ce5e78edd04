"""Each rule trips on a flawed kernel and not on the fixed one, whose prediction confirms the gain."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pytest
from kernels import Kernels

from npulens.advice import RULES, advise, looped_copies, pipeline, threads, vector_functions
from npulens.advice.case import Case
from npulens.advice.trial import Run, trial_of
from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip
from npulens.program import GainBasis, Kind, Severity
from npulens.sim import schedule_program

KERNELS = Kernels(
    "".join(Path(__file__).with_name(f"{side}_kernels.asc").read_text() for side in ("vector", "cube"))
)
MIB = 1 << 20

DEFAULTS = {
    "queue_add": {
        "total": 1 << 17,
        "tile": 4096,
        "buffers": 2,
        "adds": 1,
        "pad": 256,
        "extra": 0,
        "step": 0,
        "bypass": 0,
    },
    "static_add": {"total": 1 << 17, "tile": 4096, "buffers": 2, "adds": 4, "sync": 0},
    "load_rows": {
        "tiles": 16,
        "width": 512,
        "pitch": 512,
        "by_row": 0,
        "shared": 0,
        "staggered": 0,
        "bypass": 0,
        "passes": 1,
        "strips": 1,
    },
    "multiply": {"side": 128, "steps": 2, "flaw": 0},
}


class Launch(NamedTuple):
    kernel: str
    numbers: tuple[int, ...]
    blocks: int
    l2_bytes: int | None


def launch(kernel, blocks=1, l2_bytes=None, **numbers):
    return Launch(kernel, tuple({**DEFAULTS.get(kernel, {}), **numbers}.values()), blocks, l2_bytes)


def pair(kernel, fix, **flawed):
    return launch(kernel, **flawed), launch(kernel, **flawed | fix)


def switch(kernel, **numbers):
    return pair(kernel, {"fixed": 1}, **numbers, fixed=0)


def epilogue(number):
    return launch("multiply_then", epilogue=number, slots=8), launch("multiply_and", epilogue=number)


def scheduled(launch):
    lengths = {"queue_add": launch.numbers[:1] * 3, "load_rows": [4 * MIB, 1, 1]}.get(
        launch.kernel, [MIB // 2] * 3
    )
    inputs = {name: np.zeros(length, np.float32) for name, length in zip("xyz", lengths, strict=True)} | dict(
        enumerate(launch.numbers)
    )
    program = KERNELS.run(launch.kernel, inputs, blocks=launch.blocks).program
    chip = load_chip("Ascend910B1")
    chip = msgspec.structs.replace(chip, l2_bytes=launch.l2_bytes or chip.l2_bytes)
    return Evidence(program, chip), schedule_program(program, chip)


@cache
def outcome(launch):
    """Its duration, and its advice."""
    evidence, schedule = scheduled(launch)
    assert not [fault for fault in faults_in(evidence) if fault.severity is Severity.ERROR]
    advice = advise(evidence, schedule)
    assert not [note for note in advice.notes if "failed" in note]
    return schedule.duration_us, advice


def found(launch, rule):
    return next((finding for finding in outcome(launch)[1].findings if finding.rule == rule), None)


PAIRS = {
    "small-transfer": pair("queue_add", {"tile": 8192}, tile=512, buffers=1),
    "small-transfer static": pair("static_add", {"tile": 4096}, tile=256, adds=1),
    "small-transfer pieces": pair(
        "load_rows", {"by_row": 0}, by_row=1, width=64, pitch=64, tiles=1, passes=16
    ),
    "strided-copy": pair("load_rows", {"by_row": 0}, by_row=1, width=64),
    "unaligned-transfer": pair("load_rows", {"pitch": 640}, pitch=639, width=256, blocks=24),
    "same-address": pair("load_rows", {"staggered": 1}, shared=1, bypass=1, tiles=192, width=32, blocks=48),
    "l2-bypass": pair("queue_add", {"bypass": 1}, total=4 * MIB, blocks=48, l2_bytes=24 * MIB),
    "bypassed-reuse": pair("load_rows", {"bypass": 0}, bypass=1, passes=4, tiles=8, blocks=48),
    "repeated-load": switch("add_weights"),
    "overlapping-tiles": pair("queue_add", {"step": 0}, step=3072),
    "gm-round-trip": switch("two_steps"),
    "ub-copy": switch("pass_through"),
    "shared-scratch": switch("scratch_steps"),
    "bank-conflict": pair("queue_add", {"pad": 256}, pad=512, adds=16),
    "bank-conflict stride": switch("calls", flaw=8),
    "scalar-loop": switch("calls", flaw=0),
    "scalar-gm-access": switch("calls", flaw=1),
    "scalar-arithmetic": switch("calls", flaw=2),
    "queue-overhead": switch("tiny_tiles"),
    "short-vector": switch("calls", flaw=3),
    "counter-mode": switch("calls", flaw=4),
    "repeated-mask": switch("calls", flaw=5),
    "slow-reduce": switch("calls", flaw=6),
    "fused-call": switch("calls", flaw=7),
    "double-buffer": pair("queue_add", {"buffers": 2}, buffers=1, adds=8),
    "double-buffer static": pair("static_add", {"buffers": 2}, buffers=1),
    "double-buffer halved": pair(
        "queue_add", {"buffers": 2, "tile": 6144}, total=32 * 12288, tile=12288, buffers=1, adds=8
    ),
    "full-barrier": pair("static_add", {"sync": 0}, sync=1),
    "redundant-sync": pair("static_add", {"sync": 0}, sync=3),
    "early-wait": pair("static_add", {"sync": 0}, sync=2),
    "core-imbalance": pair("queue_add", {"extra": 0}, extra=16, total=1 << 18, blocks=4),
    "idle-cores": pair("queue_add", {"blocks": 48}, total=3 * MIB, blocks=4),
    "too-many-blocks": pair("queue_add", {"blocks": 48}, total=480 * 512, tile=512, blocks=480),
    "launch-overhead": pair("queue_add", {"blocks": 24}, total=48 * 64, tile=64, blocks=48),
    "kernel-type": (
        launch("mixed_add", tile=4096, blocks=4),
        launch("queue_add", total=8 * 4096, buffers=1, blocks=8),
    ),
    "l2-tiling": pair("load_rows", {"strips": 2}, passes=8, tiles=8, blocks=48, l2_bytes=10 * MIB),
    "unit-flag": pair("multiply", {"flaw": 1}, steps=1),
    "short-load": pair("multiply", {"flaw": 0}, flaw=2),
    "l0c-accumulate": pair("multiply", {"flaw": 0}, flaw=3, steps=4),
    "small-base-block": pair("multiply", {"side": 128}, side=32),
    "bias-in-mmad": epilogue(0),
    "atomic-output": epilogue(1),
    "fixpipe-convert": epilogue(2),
    "synchronous-iterate": switch("iterate"),
    "cube-vector-overlap": pair("multiply_then", {"slots": 4}, epilogue=3, slots=1),
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_rule_trips_on_the_flaw_and_the_fix_confirms_its_gain(name):
    rule, (flawed, fixed) = name.split()[0], PAIRS[name]
    finding = found(flawed, rule)
    assert finding and finding.stack.line and finding.gain_percent >= 2
    assert not found(fixed, rule)
    gained_percent = 100 * (1 - outcome(fixed)[0] / outcome(flawed)[0])
    assert gained_percent > 0
    assert finding.gain_percent == pytest.approx(gained_percent, abs=10)


def test_every_rule_has_a_pair():
    assert {
        rule.name
        for rule in RULES
        if rule not in (*vector_functions.RULES, *threads.RULES, *looped_copies.RULES)
    } == {name.split()[0] for name in PAIRS}


@pytest.mark.parametrize(
    ("name", "line", "words", "basis"),
    [
        ("double-buffer", "// first queue", "InitBuffer(queue, 2, size)", GainBasis.SIMULATED),
        ("double-buffer halved", "// first queue", "halve the tile", GainBasis.ESTIMATE),
        ("small-transfer", "// first load", "moves 2 KiB", GainBasis.ESTIMATE),
        ("bank-conflict", "// the add", "256 bytes before the tensor at 0x8200", GainBasis.SIMULATED),
        ("full-barrier", "// full barrier", "flag MTE2_V", GainBasis.SIMULATED),
        ("redundant-sync", "// spare barrier", "PipeBarrier<PIPE_MTE2>", GainBasis.SIMULATED),
    ],
)
def test_a_finding_names_the_line_and_the_change(name, line, words, basis):
    finding = found(PAIRS[name][0], name.split()[0])
    assert finding.stack.line.line == KERNELS.line_of(line)
    assert words in finding.message and finding.gain_basis is basis


def test_early_wait_names_the_flag_and_no_wait_that_awaits_no_work():
    flawed = PAIRS["early-wait"][0]
    finding = found(flawed, "early-wait")
    assert finding.message.startswith("Flag MTE3_V holds V") and finding.gain_basis is GainBasis.SIMULATED
    assert finding.stack.frames[-1].line == KERNELS.line_of("// awaited at once")
    evidence, schedule = scheduled(flawed)
    case = Case(trial_of(Run(evidence, schedule)))
    named = pipeline._needless_waits(case, case.kinds == Kind.WAIT)
    first_copy = (case.kinds == Kind.TRANSFER).argmax()  # The sets ahead of it signal nothing.
    assert named.any() and (schedule.instructions["cause"][named] > first_copy).all()


def test_a_tile_that_would_not_fit_is_not_advised():
    """Three queues of three 12 KiB buffers take 108 KiB, so twice the tile would need 216."""
    assert not found(launch("queue_add", tile=3072, buffers=3), "small-transfer")


def test_a_tuned_kernel_gets_only_a_note_about_its_cheap_conflict():
    _, advice = outcome(launch("queue_add", total=3 * MIB, pad=512, blocks=48))
    assert not advice.findings
    (note,) = advice.notes
    assert "bank conflict is real but worth little" in note


def test_a_long_program_is_shortened_and_its_gains_are_estimates():
    flawed, fixed = pair("queue_add", {"buffers": 2}, total=3 * MIB, tile=1024, buffers=1, adds=2)
    finding = found(flawed, "double-buffer")
    assert finding.gain_basis is GainBasis.ESTIMATE
    assert finding.gain_percent == pytest.approx(100 * (1 - outcome(fixed)[0] / outcome(flawed)[0]), abs=3)


def test_a_loop_that_cannot_be_rebuilt_gets_a_bound_for_its_small_transfers():
    flawed, fixed = pair("running_sum", {"tile": 4096}, tile=256)
    finding = found(flawed, "small-transfer")
    assert finding.gain_basis is GainBasis.BOUND and not found(fixed, "small-transfer")
    assert 0 <= finding.gain_percent - 100 * (1 - outcome(fixed)[0] / outcome(flawed)[0]) < 20


def test_ping_and_pong_on_lines_of_their_own_count_as_double_buffered():
    assert not found(launch("ping_and_pong"), "double-buffer")
