"""Each rule on a kernel that trips it, and on the same kernel mended.

The first seven follow faults that Ascend users have reported in public.
"""

import re

import numpy as np
import pytest
from kernels import Kernels

from npulens.checker import check_program
from npulens.chips import load_chip
from npulens.program import Severity

SOURCE = """
using namespace AscendC;
using E = HardEvent;
constexpr uint32_t kTile = 256;

__aicore__ GlobalTensor<half> gm(GM_ADDR address, uint32_t tile = 0) {
  GlobalTensor<half> tensor;
  tensor.SetGlobalBuffer((__gm__ half*)address + tile * kTile);
  return tensor;
}
__aicore__ LocalTensor<half> ub(uint32_t slot) { return {TPosition::VECCALC, slot * 1024, 2 * kTile}; }
template <E event> __aicore__ void sync(int id = 0) {
  SetFlag<event>(id);
  WaitFlag<event>(id);
}
#define KERNEL(name) __global__ __vector__ void name(GM_ADDR x, uint32_t fixed, uint32_t trips, GM_ADDR y)

KERNEL(no_flags) {
  DataCopy(ub(0), gm(x), kTile);  // no_flags load
  if (fixed) sync<E::MTE2_V>();
  Adds(ub(1), ub(0), half(1), kTile);  // no_flags use
  sync<E::V_MTE3>();
  DataCopy(gm(y), ub(1), kTile);
}

KERNEL(lone_wait) {
  DataCopy(ub(0), gm(x), kTile);
  if (fixed) SetFlag<E::MTE2_MTE3>(2);
  WaitFlag<E::MTE2_MTE3>(2);  // lone_wait
  DataCopy(gm(y), ub(0), kTile);
}

KERNEL(wait_in_loop) {
  DataCopy(ub(0), gm(x), kTile);
  if (fixed) sync<E::MTE2_V>();
  for (uint32_t i = 0; i < trips; ++i) sync<E::MTE2_V>(1);
  Abs(ub(1), ub(0), kTile);  // wait_in_loop
}

// Priming the "loaded" flag of the second slot lets its use run one load ahead.
KERNEL(primed) {
  if (!fixed) SetFlag<E::MTE2_V>(1);
  for (uint32_t i = 0; i < trips; ++i) {
    DataCopy(ub(i % 2), gm(x, i), kTile);
    SetFlag<E::MTE2_V>(i % 2);
    WaitFlag<E::MTE2_V>(i % 2);
    Abs(ub(2 + i), ub(i % 2), kTile);  // primed use
    sync<E::V_MTE2>();
  }
  if (!fixed) WaitFlag<E::MTE2_V>(1 - trips % 2);  // primed drain
}

__global__ __cube__ void l1_reuse(GM_ADDR x, uint32_t fixed, uint32_t trips, GM_ADDR) {
  LocalTensor<half> l1(TPosition::A1, 0, kTile), l0a(TPosition::A2, 0, 4 * kTile);
  for (uint32_t i = 0; i < trips; ++i) {
    DataCopy(l1, gm(x, i), kTile);  // l1_reuse
    sync<E::MTE2_MTE1>();
    LoadData(l0a[i * kTile], l1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    if (fixed) sync<E::MTE1_MTE2>();
  }
}

KERNEL(read_back) {
  Duplicate(ub(0), half(2), kTile);
  sync<E::V_MTE3>();
  DataCopy(gm(y), ub(0), kTile);
  if (fixed) sync<E::MTE3_MTE2>();
  DataCopy(ub(1), gm(y), kTile);  // read_back
}

KERNEL(three_slots) {
  for (uint32_t i = 0; i < 6; ++i) {
    const uint32_t slot = i % 3;
    if (i >= 3) WaitFlag<E::MTE3_MTE2>(slot);
    if (i >= 3 && !fixed) WaitFlag<E::V_MTE2>(slot);
    DataCopy(ub(slot), gm(x, i), kTile);
    SetFlag<E::MTE2_V>(slot);
    WaitFlag<E::MTE2_V>(slot);
    Abs(ub(slot), ub(slot), kTile);
    if (i < 3 && !fixed) SetFlag<E::V_MTE2>(slot);  // three_slots
    SetFlag<E::V_MTE3>(slot);
    WaitFlag<E::V_MTE3>(slot);
    DataCopy(gm(y, i), ub(slot), kTile);
    if (i < 3) SetFlag<E::MTE3_MTE2>(slot);
  }
}

KERNEL(crossed) {
  if (fixed) SetFlag<E::V_MTE2>(0);
  WaitFlag<E::V_MTE2>(0);  // crossed
  SetFlag<E::MTE2_V>(0);
  WaitFlag<E::MTE2_V>(0);  // crossed too
  if (!fixed) SetFlag<E::V_MTE2>(0);
}

KERNEL(left_set) {
  SetFlag<E::V_MTE3>(3);  // left_set
  if (fixed) WaitFlag<E::V_MTE3>(3);
}

KERNEL(ninth_id) {
  SetFlag<E::V_MTE3>(fixed ? 5 : 8);  // ninth_id
  WaitFlag<E::V_MTE3>(fixed ? 5 : 8);
}

KERNEL(same_output) {
  Duplicate(ub(0), half(GetBlockIdx()), kTile);
  sync<E::V_MTE3>();
  DataCopy(gm(y, fixed ? GetBlockIdx() : 0), ub(0), kTile);  // same_output
}

__global__ __mix__(1, 2) void neighbours(GM_ADDR x, uint32_t fixed, uint32_t, GM_ADDR y) {
  if ASCEND_IS_AIC return;
  Duplicate(ub(0), half(1), kTile);
  sync<E::V_MTE3>();
  DataCopy(gm(y, GetBlockIdx()), ub(0), kTile);
  if (fixed) SyncAll();
  DataCopy(ub(1), gm(y, (GetBlockIdx() + 2) % 4), kTile);  // neighbours
}

KERNEL(interleaved) {
  DataCopy(ub(0), gm(x), {8, 1, 0, 1});
  Duplicate(ub(0)[fixed ? 16 : 32], half(0), 112, 1, 2, 16);  // interleaved
}

KERNEL(past_buffer) {
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, fixed ? kTile * sizeof(half) : kTile);
  DataCopy(buffer.Get<half>(), gm(x), kTile);  // past_buffer
}

KERNEL(past_allocation) {
  DataCopy(ub(0), gm(x, 7), fixed ? kTile : 2 * kTile);  // past_allocation
}

KERNEL(never_loaded) {
  if (fixed) Duplicate(ub(0), half(0), kTile);
  Abs(ub(1), ub(0), kTile);  // never_loaded
  sync<E::V_MTE3>();
  DataCopy(gm(y), ub(1), kTile);
}

KERNEL(shifted) {
  Duplicate(ub(0), half(1), 2 * kTile);
  Abs(ub(0)[fixed ? 0 : 16], ub(0), kTile);  // shifted
}

KERNEL(skipped_deque) {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> queue;
  pipe.InitBuffer(queue, 1, 1024);
  auto tile = queue.AllocTensor<half>();
  DataCopy(tile, gm(x), kTile);
  queue.EnQue(tile);
  if (fixed) tile = queue.DeQue<half>();
  Abs(tile, tile, kTile);  // skipped_deque
  queue.FreeTensor(tile);
}

KERNEL(ragged) {
  DataCopy(ub(0), gm(x), fixed ? 256 : 250);  // ragged
}

KERNEL(freed_twice) {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> queue;
  pipe.InitBuffer(queue, 1, 1024);
  auto tile = queue.AllocTensor<half>();
  if (!fixed) queue.FreeTensor(tile);
  queue.FreeTensor(tile);  // freed_twice
}

KERNEL(unflushed) {
  gm(y).SetValue(0, 1);  // unflushed
  if (fixed) DataCacheCleanAndInvalid<half, CacheLine::SINGLE_CACHE_LINE>(gm(y));
  sync<E::S_MTE2>();
  DataCopy(ub(0), gm(y), 16);
}

// The result replaces the input. Only the unit flag leads from its load to its store.
__global__ __cube__ void in_place(GM_ADDR x, uint32_t fixed, uint32_t trips, GM_ADDR y) {
  LocalTensor<half> l1(TPosition::A1, 0, kTile), a(TPosition::A2, 0, kTile), b(TPosition::B2, 0, kTile);
  LocalTensor<float> sums(TPosition::CO1, 0, kTile);
  DataCopy(l1, gm(x), kTile);
  sync<E::MTE2_MTE1>();
  for (auto l0 : {a, b}) LoadData(l0, l1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
  sync<E::MTE1_M>();
  Mmad(sums, a, b, MmadParams(16, 16, 16, fixed ? 3 : 0, false, true));
  FixpipeParamsV220 out(16, 16, 16, 16, false);
  out.quantPre = QuantMode_t::F322F16, out.unitFlag = fixed ? 3 : 0;
  Fixpipe(gm(x), sums, out);  // in_place
}

KERNEL(one_line) {
  gm(y).SetValue(GetBlockIdx() * (fixed ? 32 : 1), 1);  // one_line
  DataCacheCleanAndInvalid<half, CacheLine::ENTIRE_DATA_CACHE>(gm(y));
}
"""
KERNELS = Kernels(
    SOURCE, instances=re.findall(r"^(?:KERNEL\(|__global__ __cube__ void )(\w+)", SOURCE, re.MULTILINE)
)


def findings_of(name, fixed=False, trips=0, blocks=1):
    inputs = {"x": np.ones(2048, np.float16), "fixed": int(fixed), "trips": trips}
    ran = KERNELS.run(name, inputs, {"y": (np.float16, 2048)}, blocks=blocks)
    return check_program(ran.program, load_chip("Ascend910B1"))


def errors_of(*arguments, **options):
    return [each for each in findings_of(*arguments, **options) if each.severity is Severity.ERROR]


def line(marker):
    return KERNELS.line_of(f"// {marker}\n")


@pytest.mark.parametrize(
    ("name", "options", "rule", "marker", "said"),
    [
        ("no_flags", {}, "race", "no_flags use", "WaitFlag<HardEvent::MTE2_V>"),
        ("lone_wait", {}, "deadlock", "lone_wait", "MTE2_MTE3 with id 2"),
        ("wait_in_loop", {}, "race", "wait_in_loop", "bytes 0 to 512 of UB"),
        ("primed", {"trips": 4}, "race", "primed use", "read after write"),
        ("primed", {"trips": 1}, "deadlock", "primed drain", "no set is left"),
        ("l1_reuse", {"trips": 3}, "race", "l1_reuse", "SetFlag<HardEvent::MTE1_MTE2>"),
        ("read_back", {}, "race", "read_back", "of a 4096-byte allocation in GM"),
        ("crossed", {}, "deadlock", "crossed", "wait for each other"),
        ("left_set", {}, "unpaired-flag", "left_set", "V_MTE3 with id 3"),
        ("ninth_id", {}, "capacity", "ninth_id", "ids end at 7"),
        ("same_output", {"blocks": 3}, "race", "same_output", "Two cores write one range"),
        ("neighbours", {"blocks": 2}, "race", "neighbours", "SyncAll"),
        ("interleaved", {}, "race", "interleaved", "bytes 64 to 96 of UB"),
        ("past_buffer", {}, "out-of-bounds", "past_buffer", "bytes 0 to 512 of a 256-byte buffer"),
        ("past_allocation", {}, "out-of-bounds", "past_allocation", "bytes 3584 to 4608 of a 4096-byte"),
        ("never_loaded", {}, "uninitialized", "never_loaded", "stored to GM"),
        ("shifted", {}, "operand-overlap", "shifted", "bytes 32 to 544"),
        ("skipped_deque", {}, "race", "skipped_deque", "MTE2_V"),
        ("unflushed", {}, "unflushed-write", "unflushed", "may get the old value"),
        ("in_place", {}, "race", "in_place", "Fixpipe"),
        ("one_line", {"blocks": 2}, "shared-cache-line", "one_line", "64 bytes apart"),
    ],
)
def test_a_fault_is_found_and_its_fix_is_clean(name, options, rule, marker, said):
    error = errors_of(name, **options)[0]
    assert error.rule == rule
    assert said in error.message
    assert line(marker) in _lines(error)[: 1 + (options.get("blocks", 1) > 1)]  # Cores have no order.
    mended = findings_of(name, fixed=True, **options)
    assert [each for each in mended if each.severity is not Severity.ADVICE] == []


def _lines(finding):
    return [stack.line.line for stack in (finding.stack, *finding.related)]


@pytest.mark.parametrize(("name", "rule"), [("ragged", "misaligned"), ("freed_twice", "queue-misuse")])
def test_a_doubtful_call_is_a_warning(name, rule):
    (warning,) = findings_of(name)
    assert (warning.rule, warning.severity, _lines(warning)) == (rule, Severity.WARNING, [line(name)])
    assert findings_of(name, fixed=True) == ()


def test_a_race_has_both_sides():
    (race,) = errors_of("no_flags")
    assert _lines(race) == [line("no_flags use"), line("no_flags load")]


def test_a_wait_that_the_loop_reaches_is_enough():
    assert not errors_of("wait_in_loop", trips=1)


def test_a_loop_gives_one_finding_with_a_count():
    (race,) = errors_of("l1_reuse", trips=4)
    assert (race.count, "write after read" in race.message) == (3, True)


def test_a_cycle_names_each_of_its_waits():
    assert _lines(errors_of("crossed")[0]) == [line("crossed"), line("crossed too")]


def test_a_skipped_deque_is_named():
    assert "queue-misuse" in [each.rule for each in findings_of("skipped_deque")]


def test_a_flag_that_others_imply_is_redundant():
    (advice,) = findings_of("three_slots")
    assert (advice.rule, advice.count, _lines(advice)[0]) == ("redundant-sync", 3, line("three_slots"))
    assert findings_of("three_slots", fixed=True) == ()


def test_a_flag_from_the_scalar_unit_is_never_called_redundant():
    assert findings_of("unflushed", fixed=True) == ()


def test_a_missing_sync_between_blocks_is_placed_in_the_order_of_the_source():
    (race,) = errors_of("neighbours", blocks=4)
    after, before = map(
        int, re.search(r"SyncAll\(\) after \S+:(\d+) and before \S+:(\d+)", race.message).groups()
    )
    assert (before - after, "read after write" in race.message) == (2, True)
