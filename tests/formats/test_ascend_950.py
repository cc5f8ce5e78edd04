"""What an Ascend 950 adds to a profile: its own tables, the paths between its cores, and vector functions."""

import csv
import re

import pytest
from programs import ProgramBuilder, read, write
from timelines import detail_of

from npulens.chips import load_chip
from npulens.formats.board_columns import ASCEND_950_HEADERS
from npulens.formats.discovery import read_launches
from npulens.formats.opprof import write_opprof
from npulens.profile import Counter
from npulens.profile.predicted import profile_of
from npulens.profile.predicted_timeline import timeline_of
from npulens.profile.roofline import roofline_of
from npulens.profile.timeline import Lane
from npulens.program import CoreKind, CrossCoreScope, DType, Memory, Mode, Opcode, Pipe
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import as_functions
from npulens.program.step_builder import StepBuilder
from npulens.report.html.memory import memory_diagram
from npulens.sim import schedule_program

CHIP = load_chip("Ascend950PR_9589")
HALF_TILE, TRIPS = 32 << 10, 128
ONE_VECTOR = {"count": CrossCoreScope.ONE_VECTOR}


def exponential():
    steps = StepBuilder()
    with steps.loop(TRIPS):
        loaded = steps.add(RegisterOp.VLD, DType.FP32)
        steps.add(RegisterOp.VST, DType.FP32, steps.add(RegisterOp.VEXP, DType.FP32, loaded))
    return steps.steps()


@pytest.fixture(scope="module")
def program():
    """An MX product goes to both UBs. The first vector core takes its exponential, and hands some on."""
    builder = ProgramBuilder("fused")
    cube = builder.core(CoreKind.CUBE, 0)
    first, _ = (builder.core(CoreKind.VECTOR, 0, sub_block) for sub_block in range(2))
    for _ in range(2):
        cube.emit(Opcode.COPY, Pipe.MTE2, write(Memory.L1, 0, 8192), read(Memory.GM, 1 << 20, 8192))
    cube.emit(Opcode.MMAD, Pipe.M, dtype=DType.FP4_E2M1, mode=Mode.MX, m=128, k=256, n=128)
    halves = (write(Memory.UB, 0, HALF_TILE)._replace(sub_block=each) for each in range(2))
    cube.emit(Opcode.FIXPIPE, Pipe.FIX, *halves, read(Memory.L0C, 0, 2 * HALF_TILE), m=128, n=128)
    cube.emit(Opcode.SET_CROSS_CORE, Pipe.FIX, **ONE_VECTOR)
    first.emit(Opcode.WAIT_CROSS_CORE, Pipe.V, **ONE_VECTOR)
    first.emit(Opcode.SIMD_VF, Pipe.V, write(Memory.UB, 0, 256))
    first.flag(Pipe.V, Pipe.MTE3, 5, mode=Mode.MUTEX)
    first.emit(Opcode.COPY, Pipe.MTE3, write(Memory.L1, 8192, 4096), read(Memory.UB, 0, 4096))
    first.emit(Opcode.COPY, Pipe.MTE3, write(Memory.GM, 2 << 20, 2048), read(Memory.UB, 0, 2048))
    functions, steps = as_functions([exponential()])
    return builder.build(vector_functions=functions, register_steps=steps)


@pytest.fixture(scope="module")
def profile(program):
    return profile_of(program, schedule_program(program, CHIP), CHIP)


@pytest.fixture(scope="module")
def folder(profile, tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    write_opprof(folder, [profile])
    return folder


def rows_of(folder, metric):
    return list(csv.DictReader((folder / f"{metric}.csv").read_text().splitlines()))


def test_each_path_is_counted_on_its_own_core(profile):
    assert profile.values(Counter.L0C_TO_UB_BYTES) == [2 * HALF_TILE]
    assert profile.values(Counter.UB_FROM_L0C_BYTES) == [HALF_TILE, HALF_TILE]
    assert profile.values(Counter.UB_TO_L1_BYTES) == [4096, 0]
    assert profile.values(Counter.UB_TO_GM_BYTES) == [2048, 0]


def test_a_vector_function_counts_what_it_executed_and_not_its_footprint(profile):
    assert (
        profile.values(Counter.VECTOR_READ_BYTES)
        == profile.values(Counter.VECTOR_WRITE_BYTES)
        == [TRIPS * 256, 0]
    )
    assert profile.total(Counter.VECTOR_OPERATIONS) == TRIPS * 64
    assert profile.total(Counter.SPECIAL_FUNCTION_US) == pytest.approx(TRIPS * 4 / 2 / 1650, rel=1e-4)


def test_roofs_are_those_of_the_type_and_of_dual_issue(profile):
    cube, vector = roofline_of(profile).units
    assert (cube.amount, cube.peak_per_s) == pytest.approx((2 * 128 * 256 * 128, 32768 * 1650e6 * 32))
    assert vector.peak_per_s == pytest.approx(2 * 64 * 1650e6 * 64)


def test_the_diagram_joins_the_two_sides(profile):
    flows = {
        flow.route.title: flow
        for side in memory_diagram(profile, roofline_of(profile)).sides
        for flow in side.flows
    }
    assert (flows["L0C to UB"].size_bytes, flows["UB to L1"].size_bytes) == (2 * HALF_TILE, 4096)
    assert "L1 to UB" not in flows


def test_the_timeline_names_mutexes_and_keeps_a_wait_on_its_pipe(program):
    timeline = timeline_of(program, schedule_program(program, CHIP), CHIP)
    assert {"MMAD_MX", "FIX_L0C_TO_UB", "MOV_UB_TO_L1", "MUTEX_UNLOCK"} <= set(timeline.names)
    assert timeline.on_lane(Lane.VECTOR)[timeline.named("WAIT_FLAG_DEV")].all()
    assert "MUTEXID:5" in detail_of(timeline, timeline.named("MUTEX_LOCK").argmax())
    detail = detail_of(timeline, timeline.named("SIMD_VF").argmax())
    assert detail == f"Ops:VLD*{TRIPS}|VEXP*{TRIPS}|VST*{TRIPS},"


@pytest.mark.parametrize(
    "metric", ["ArithmeticUtilization", "L2Cache", "MemoryUB", "PipeUtilization", "ResourceConflictRatio"]
)
def test_headers_are_the_vendors(shared, metric):
    text = (shared / "reference/formats.md").read_text().split("**Ascend 950**")[1]
    assert ",".join(ASCEND_950_HEADERS[metric]) == re.search(rf"- {metric}: `ID,(.*?)`", text)[1]


def test_ratios_are_of_the_cores_own_time_and_what_is_not_modelled_is_missing(folder):
    _, pipes, _ = rows_of(folder, "PipeUtilization")
    ratio = float(pipes["aiv_vec_time(us)"]) / float(pipes["aiv_time(us)"])
    _, arithmetic, _ = rows_of(folder, "ArithmeticUtilization")
    assert float(arithmetic["aiv_vec_vf_ratio"]) == pytest.approx(ratio, abs=1e-5)
    cache = rows_of(folder, "L2Cache")[0]
    assert (cache["aic_read_hit_rate(%)"], cache["aic_read_close_hit"]) == ("50.000000", "NA")


@pytest.mark.parametrize("lost", ["*.csv", "*.bin"])
def test_either_kind_of_file_reads_back(profile, tmp_path, lost):
    write_opprof(tmp_path, [profile])
    for path in tmp_path.glob(lost):
        path.unlink()
    (found,) = read_launches(tmp_path)
    kept = (Counter.VECTOR_US, Counter.GM_TO_L1_BYTES, Counter.L2_READ_HIT_BYTES, Counter.L0B_READ_BYTES)
    for counter in (*kept, *[Counter.L0C_TO_UB_BYTES] * (lost == "*.csv")):
        assert found.profile.total(counter) == pytest.approx(profile.total(counter), rel=1e-3), counter
