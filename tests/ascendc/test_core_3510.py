"""dav-3510's copies, mutexes and scalar calls: their values, their records, and what is made of those."""

from pathlib import Path

import numpy as np
import pytest
from kernels import Kernels

from npulens.advice import advise
from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip
from npulens.profile.predicted_timeline import timeline_of
from npulens.program import Memory, Mode, Opcode, Origin, Pipe
from npulens.program.regions import spans_of
from npulens.sim import schedule_program

CHIP = load_chip("Ascend950PR_9589")
KERNELS = Kernels(
    Path(__file__).with_name("core_3510.asc").read_text(),
    [
        "looped_load<PaddingMode::Normal>",
        "looped_load<PaddingMode::Compact>",
        "nd_load<false>",
        "nd_load<true>",
    ],
    ["--npu-arch=dav-3510"],
)
X = np.arange(1, 8193, dtype=np.int16)
IMAGE = {"image": (np.int16, 8192)}
UNGUARDED, NON_BLOCKING, NESTED, NEVER_LOCKED, OTHER_PIPE, LEFT_LOCKED = range(1, 7)


def run(*arguments, **options):
    return KERNELS.run(*arguments, soc=CHIP.name, **options)


def touched(program, pipe, memory):
    """The two-byte elements that the pipe's one copy has in a memory, counted from the lowest."""
    rows = program.instructions
    (index,) = np.flatnonzero((rows["opcode"] == Opcode.COPY) & (rows["pipe"] == pipe))
    operands = program.operands_of(index)
    spans = spans_of(operands[operands["memory"] == memory], program.masks)
    places = np.unique(
        np.concatenate([np.arange(*span, 2) for span in zip(spans.begin, spans.end, strict=True)])
    )
    return ((places - places[0]) // 2).tolist()


@pytest.mark.parametrize(("mode", "pitch", "filled"), [("Normal", 16, 64), ("Compact", 10, 48)])
def test_a_looped_load_is_one_instruction_with_exact_regions(mode, pitch, filled):
    ran = run(f"looped_load<PaddingMode::{mode}>", {"x": X}, IMAGE)
    expected = np.zeros_like(X)
    outer, inner, lane = np.indices((2, 3, filled))
    expected[512 * outer + 128 * inner + lane] = -1
    outer, inner, row, lane = np.indices((2, 3, 4, 10))
    read = 1000 * outer + 200 * inner + 13 * row + lane
    expected[512 * outer + 128 * inner + pitch * row + lane] = X[read]
    assert (ran["image"] == expected).all()
    assert touched(ran.program, Pipe.MTE2, Memory.UB) == np.flatnonzero(expected).tolist()
    assert touched(ran.program, Pipe.MTE2, Memory.GM) == sorted(read.ravel())


def test_every_region_of_a_looped_copy_is_timed():
    program = run("looped_load<PaddingMode::Normal>", {"x": X}, IMAGE).program
    schedule = schedule_program(program, CHIP)
    lines = np.unique(np.array(touched(program, Pipe.MTE2, Memory.GM)) * 2 // 128)
    assert schedule.cores["l2_read_miss_bytes"].sum() >= 128 * len(lines)
    assert 2 * 3 * 4 * 20 in timeline_of(program, schedule, CHIP).slices["size_bytes"]


def test_a_looped_compact_store_that_bypasses_l2():
    ran = run("looped_store", {"x": X}, {"y": (np.int16, 1024)})
    expected = np.zeros(1024, np.int16)
    outer, inner, row, lane = np.indices((2, 3, 4, 10))
    expected[500 * outer + 100 * inner + 15 * row + lane] = X[256 * outer + 48 * inner + 10 * row + lane]
    assert (ran["y"] == expected).all()
    assert touched(ran.program, Pipe.MTE3, Memory.GM) == np.flatnonzero(expected).tolist()
    assert ran.program.instructions["mode"][-1] & Mode.L2_BYPASS


@pytest.mark.parametrize("kernel", ["nd_load<false>", "nd_load<true>", "nd_load_in_c"])
def test_an_nd_load_transposes_broadcasts_and_pads(kernel):
    ran = run(kernel, {"x": X}, IMAGE)
    _, plane, row, lane = np.indices((2, 3, 6, 5))
    read = 100 * plane + row + 7 * lane
    filling = {"mode": "edge"} if "true" in kernel else {"constant_values": -1}
    expected = np.zeros((16, 8, 8, 8), np.int16)
    expected[:2, :4] = np.pad(X[read], [(0, 0), (1, 0), (0, 2), (2, 1)], **filling)
    assert (ran["image"] == expected.ravel()).all()
    assert touched(ran.program, Pipe.MTE2, Memory.UB) == np.flatnonzero(expected).tolist()
    assert touched(ran.program, Pipe.MTE2, Memory.GM) == np.unique(read).tolist()


def advised(kernel, fixed):
    program = run(kernel, {"x": np.zeros(1 << 17, np.float16), "fixed": fixed}).program
    schedule = schedule_program(program, CHIP)
    advice = advise(Evidence(program, CHIP), schedule)
    assert not [note for note in advice.notes if "failed" in note]
    return schedule.duration_us, {finding.rule: finding for finding in advice.findings}


@pytest.mark.parametrize(
    ("rule", "kernel", "words"),
    [
        ("loop-mode-copy", "load_planes", "SetLoopModePara({8, 1, 512, 1024, 0, 0}"),
        ("compact-padding", "load_short_rows", "rows of 12 bytes"),
    ],
)
def test_advice_on_copies_is_confirmed_by_the_fix(rule, kernel, words):
    (before_us, before), (after_us, after) = advised(kernel, 0), advised(kernel, 1)
    assert words in before[rule].message and rule not in after
    assert before[rule].gain_percent == pytest.approx(100 * (1 - after_us / before_us), abs=5)


def doubled(flaw):
    return run("doubled", {"x": np.arange(16384, dtype=np.float32), "flaw": flaw}, {"y": (np.float32, 16384)})


def test_mutexes_order_the_pipes_and_the_hardware_orders_the_vector_calls():
    ran = doubled(0)
    program, rows = ran.program, ran.program.instructions
    assert (ran["y"] == 2 * np.arange(1, 16385)).all()
    assert not faults_in(Evidence(program, CHIP)) and not (rows["origin"] == Origin.COMPILER).any()
    schedule = schedule_program(program, CHIP)
    loads, adds, stores = (
        schedule.instructions[(rows["opcode"] == opcode) & (rows["pipe"] == pipe)]
        for opcode, pipe in ((Opcode.COPY, Pipe.MTE2), (Opcode.VADDS, Pipe.V), (Opcode.COPY, Pipe.MTE3))
    )
    assert (adds["start_cycle"] >= loads["end_cycle"]).all()
    assert (loads["start_cycle"][2:] >= stores["end_cycle"][:-2]).all()
    assert loads["start_cycle"][1] < adds["start_cycle"][0]
    assert {"MUTEX_LOCK", "MUTEX_UNLOCK"} <= set(timeline_of(program, schedule, CHIP).names)


@pytest.mark.parametrize(
    ("flaw", "rule", "marker", "words"),
    [
        (UNGUARDED, "race", "// first call", "Nothing orders the two"),
        (NON_BLOCKING, "race", "// first call", "Nothing orders the two"),
        (NESTED, "mutex-misuse", "// nested", "locks mutex 20 on V while the lock at"),
        (NEVER_LOCKED, "mutex-misuse", "// stray", "which is not locked"),
        (OTHER_PIPE, "mutex-misuse", "// stray", "has another pipe or mode"),
        (LEFT_LOCKED, "mutex-misuse", "// last lock", "the kernel ends with no unlock"),
    ],
)
def test_a_misused_mutex_is_a_finding(flaw, rule, marker, words):
    findings = faults_in(Evidence(doubled(flaw).program, CHIP))
    assert {finding.rule for finding in findings} == {rule}
    assert any(words in each.message and each.stack.line.line == KERNELS.line_of(marker) for each in findings)


def test_mutex_ids_run_out():
    assert "All 28 mutex ids" in run("hoard_mutexes", may_fault=True).fault.message


def test_scalar_atomics_share_out_work_and_can_be_waited_on():
    ran = run("take_tickets", outputs={"words": (np.uint32, 8)}, blocks=4)
    assert ran["words"][:5].tolist() == [104, 4950, 3, 7, 4]
    assert not faults_in(Evidence(ran.program, CHIP))
    assert schedule_program(ran.program, CHIP).duration_us > 0


def test_the_control_register_holds_the_atomic_mode():
    ran = run(
        "store_by_control_bits", {"x": np.arange(8, dtype=np.float32)}, {"y": np.full(8, 3, np.float32)}
    )
    assert ran["y"].tolist() == [3, 3, 3, 3, 4, 5, 6, 7]
    assert ran.stdout == f"{0b10_010} {248 * 1024}"


@pytest.mark.parametrize(("tiles", "condition"), [(9, "tiles < 9"), (4, None)])
def test_only_the_assertions_that_a_board_checks_are_checked(tiles, condition):
    fault = run("asserts", {"tiles": tiles}, may_fault=True).fault
    assert (fault.rule == "assertion" and condition in fault.message) if condition else not fault


SIZES = """
__global__ __vector__ void sizes(__gm__ uint32_t* y) {
  using namespace AscendC;
  const uint64_t bytes[] = {TOTAL_UB_SIZE, TOTAL_L1_SIZE, TOTAL_L0C_SIZE, ASC_BT_SIZE, GetRuntimeUBSize()};
  for (uint64_t each : bytes) *y++ = each >> 10;
}
"""
THREE_MEMBERS = "static_assert(sizeof(float3) == 16 && (make_uint3(1, 2, 3) * 2u).z == 6);"


@pytest.mark.parametrize(
    ("head", "free_kib"), [("", 248), (f'#include "simt_api/asc_simt.h"\n{THREE_MEMBERS}', 216)]
)
def test_the_sizes_of_memories_are_this_chip_s_and_threads_take_their_cache(head, free_kib):
    kernels = Kernels(head + SIZES, flags=["--npu-arch=dav-3510"])
    ran = kernels.run("sizes", {}, {"y": (np.uint32, 5)}, soc=CHIP.name)
    assert ran["y"].tolist() == [248, 512, 256, 4, free_kib]
