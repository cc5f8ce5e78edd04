"""What is recorded of SIMT threads, against figures worked out by hand."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from kernels import Kernels, compile_program
from msgspec.structs import replace

from npulens.checker import check_program
from npulens.chips import load_chip
from npulens.profile.counters import Counter
from npulens.profile.predicted import profile_of
from npulens.program import Access, Severity
from npulens.program.regions import spans_of
from npulens.program.thread_work import thread_work
from npulens.program.threads import ThreadOp
from npulens.sim import schedule_program
from npulens.toolchain.execute import execute

SOC = "Ascend950PR_9589"
CHIP = load_chip(SOC)
FLAGS = ("--npu-arch=dav-3510", "--enable-simt")
KERNELS = Kernels(Path(__file__).with_name("simt_recorder.asc").read_text(), flags=FLAGS)


def run(name, *inputs, outputs=(4096,), kernels=KERNELS, **options):
    arrays = {f"y{number}": (np.float32, length) for number, length in enumerate(outputs)}
    return kernels.run(name, dict(enumerate(inputs)), arrays, soc=SOC, **options)


def ones(length):
    return np.ones(length, np.float32)


def site(program, text, operation):
    lines = [program.stacks[each].line.line for each in program.thread_sites["stack"]]
    chosen = np.equal(lines, KERNELS.line_of(f"// {text}\n")) & (
        program.thread_sites["thread_op"] == operation
    )
    (row,) = program.thread_sites[chosen]
    return row


def errors(program):
    return [each for each in check_program(program, CHIP) if each.severity is not Severity.ADVICE]


@pytest.mark.parametrize(("stride", "lines"), [(0, 1), (1, 1), (4, 4), (32, 32), (50, 32)])
def test_a_warp_takes_a_pass_for_each_line_that_it_touches(stride, lines):
    load = site(run("strided", ones(3200), stride, threads=64).program, "strided", ThreadOp.LOAD)
    assert (load["lanes"], load["issues"], load["passes"], load["least_passes"]) == (64, 2, 2 * lines, 2)


def test_a_multiply_and_add_is_one_instruction_of_its_type():
    fused = site(run("strided", ones(64), 1, threads=64).program, "strided", ThreadOp.FLOAT)
    assert (fused["instructions"], fused["operations"], fused["lanes"]) == (1, 2, 64)


@pytest.mark.parametrize(("pitch", "passes"), [(1, 1), (2, 1), (8, 4), (32, 16), (34, 1), (64, 32)])
def test_rows_of_one_sub_bank_take_turns_and_one_address_is_shared(pitch, passes):
    program = run("column", pitch, threads=32).program
    assert site(program, "column", ThreadOp.STORE)["passes"] == passes
    assert site(program, "broadcast", ThreadOp.LOAD)["passes"] == 1


def test_lanes_meet_again_after_a_branch_a_call_and_a_loop():
    ran = run("uneven", ones(32), threads=32, outputs=(32,))
    assert ran["y0"].tolist() == [lane * (1 + lane % 2) for lane in range(32)]
    load = site(ran.program, "in the loop", ThreadOp.LOAD)
    assert (load["lanes"], load["issues"]) == (31 * 32 // 2, 31)
    store = site(ran.program, "through a reference", ThreadOp.STORE)
    assert (store["lanes"], store["issues"]) == (32, 1)


def test_a_struct_moves_in_pieces_of_its_alignment_and_of_at_most_eight_bytes():
    program = run("structs", ones(32), ones(128), threads=32, outputs=(32, 128)).program
    for text, width_bytes, passes in (("bytes", 1, 4 * 1), ("quads", 8, 2 * 4)):
        store = site(program, text, ThreadOp.STORE)
        assert (store["width_bytes"], store["passes"]) == (width_bytes, passes)


def test_the_data_cache_is_what_ub_leaves():
    def fetches(ub_bytes):
        program = run("reread", ones(16384), 16384, threads=1024, ub_bytes=ub_bytes).program
        return site(program, "reread", ThreadOp.LOAD)["fetches"]

    assert (fetches(0), fetches(216 << 10)) == (512, 1024)


@pytest.mark.parametrize(("spread", "requests"), [(1, 32), (8, 4), (32, 1)])
def test_atomics_without_a_result_share_a_request_unless_they_share_an_address(spread, requests):
    program = run("tally", spread, blocks=3, threads=32, outputs=(128, 96)).program
    ignored, used = site(program, "ignored", ThreadOp.REDUCTION), site(program, "used", ThreadOp.ATOMIC)
    assert (ignored["passes"], used["passes"], used["hottest_line"]) == (3 * requests, 96, 96)


def test_counts_and_footprints_stay_exact_beyond_the_sample():
    length = 1 << 22
    program = run("sweep", ones(length), length, blocks=16, threads=1024, outputs=(length,)).program
    work, stores = thread_work(program), program.thread_sites["thread_op"] == ThreadOp.STORE
    assert work.sites["lanes"][stores] < length and work.totals[stores] == length
    assert work.sites["new_lines"].sum() == 2 * length * 4 / 128
    operands = program.operands_of(5)
    spans = spans_of(operands[operands["access"] == Access.WRITE], program.masks)
    offsets = spans.begin - program.allocations["address"][-1].astype(np.int64)
    assert offsets.tolist() == [4096 * (5 + 16 * turn) for turn in range(256)]
    assert set(spans.end - spans.begin) == {4096} and not errors(program)


def test_a_scatter_does_not_race_with_itself():
    places = np.random.default_rng(0).permutation(4096).astype(np.uint32)
    assert not errors(run("scatter", places, blocks=4, threads=1024).program)


def test_an_access_far_past_its_allocation_is_stopped_at_its_line():
    fault = run("sweep", ones(4096), 4096, threads=32, outputs=(64,), may_fault=True).fault
    assert fault.rule == "out-of-bounds" and fault.stack.line.line == KERNELS.line_of("// sweep")


def test_threads_race_with_a_copy_that_nothing_waits_for():
    assert not errors(run("hybrid", ones(1024), 1).program)
    (race,) = errors(run("hybrid", ones(1024), 0).program)
    assert race.rule == "race" and race.stack.line.line == KERNELS.line_of("// the call")


def test_threads_and_copies_share_the_bandwidth_of_hbm():
    threads, copies, both = (
        schedule_program(run("side_by_side", *each, blocks=64, outputs=(64 << 17,)).program, CHIP).duration_us
        for each in ((1, 0), (0, 1), (1, 1))
    )
    each_us = (16 << 20) / (CHIP.peaks.hbm_tb_per_s * CHIP.memory.hbm_share_of_peak * 1e6)
    assert max(threads, copies) < 1.5 * each_us and 2 * each_us < both < threads + copies


def test_timing_only_skips_nothing_that_threads_may_read():
    assert (run("hybrid", ones(1024), 1, outputs=(1024,), timing_only=True)["y0"] == -1).all()


def test_timing_only_still_skips_in_a_kernel_that_starts_no_threads():
    copied = [
        run("only_copies", ones(1024), outputs=(1024,), timing_only=each)["y0"] for each in (False, True)
    ]
    assert copied[0].all() and not copied[1].any()


def test_threads_refuse_what_an_earlier_kernel_has_skipped():
    main = """
    #include "acl/acl.h"
    int main() {
      float *x, *y, *z;
      aclInit(nullptr), aclrtSetDevice(0);
      for (float** each : {&x, &y, &z}) aclrtMalloc((void**)each, 4096, ACL_MEM_MALLOC_HUGE_FIRST);
      only_copies<<<1, nullptr, nullptr>>>(x, y);
      sweep<<<1, 32, 0, nullptr>>>(x, 1024, z);
      strided<<<1, 32, 0, nullptr>>>(y, 1, z);
      return aclrtSynchronizeDevice();
    }"""
    fault = execute(compile_program(KERNELS.source + main, FLAGS), [], CHIP, timing_only=True).fault
    assert (fault.rule, fault.stack.line.line) == ("needs-values", KERNELS.line_of("// strided"))


def test_a_pipe_must_leave_the_threads_their_data_cache():
    assert run("piped", 216 << 10).program.thread_blocks["dcache_bytes"] == 32 << 10
    fault = run("piped", (216 << 10) + 32, may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == ("capacity", KERNELS.line_of("// beside a pipe"))
    assert "216 KiB" in fault.message


@pytest.mark.parametrize(
    ("text", "issues", "waits", "entries"),
    [("rolled", 10, 10, 1), ("by four", 10, 3, 1), ("counted", 30, 10, 10)],
)
def test_the_unrolled_turns_of_a_loop_wait_once(text, issues, waits, entries):
    load = site(run("unrolled", ones(4096), 10, threads=32).program, text, ThreadOp.LOAD)
    assert load[["issues", "waits", "overlapped", "entries"]].item() == (
        issues,
        waits,
        issues - waits,
        entries,
    )


@pytest.mark.parametrize(("way", "fetches"), [(0, 2 + 1), (1, 11 + 1), (2, 2 + 1), (3, 20 + 10)])
def test_a_flushed_line_is_fetched_again(way, fetches):
    assert run("flushing", ones(128), way, threads=32).program.thread_sites["fetches"].sum() == fetches


def test_what_unrolled_loops_load_again_stays_in_a_register():
    program = run("outer_product", ones(16), threads=32).program
    assert [site(program, each, ThreadOp.LOAD)["issues"] for each in ("by row", "by column")] == [4, 3]


def test_a_pause_takes_its_fifteen_cycles():
    program = run("pausing", 1000, threads=32).program
    hasty = replace(CHIP, threads=replace(CHIP.threads, pause_cycles=0))
    paused, unpaused = (schedule_program(program, chip).duration_cycles for chip in (CHIP, hasty))
    assert paused - unpaused == pytest.approx(15 * 1000, rel=0.01)


@pytest.mark.parametrize(("step", "lanes"), [(1.0, 0), (2048.0, 64 - 33)])
def test_only_large_angles_take_the_long_reduction(step, lanes):
    sites = run("sines", np.float32(step), threads=64).program.thread_sites
    assert sites["lanes"][sites["thread_op"] == ThreadOp.TRIGONOMETRIC].sum() == lanes


def test_a_site_s_phase_is_the_barrier_before_it_even_round_a_loop():
    program = run("two_phases", ones(3), threads=64).program
    for text, barrier in (("before", "second barrier"), ("between", "first barrier")):
        phase = int(site(program, text, ThreadOp.STORE)["phase"])
        assert program.thread_sites[phase - 1] == site(program, barrier, ThreadOp.BARRIER)


def test_the_profile_has_the_threads_traffic_arithmetic_and_lines():
    program = run("strided", ones(1 << 15), 32, threads=1024).program
    profile = profile_of(program, schedule_program(program, CHIP), CHIP)
    counters = profile.cores[0].counters
    assert (counters[Counter.GM_READ_BYTES], counters[Counter.GM_WRITE_BYTES]) == (1024 * 128, 4096)
    assert (counters[Counter.DCACHE_READ_BYTES], counters[Counter.SIMT_FLOAT_OPERATIONS]) == (4096, 2048)
    assert profile.lines[0].frame.line == KERNELS.line_of("// strided")
    assert sum(line.time_us for line in profile.lines) == pytest.approx(counters[Counter.VECTOR_US], rel=0.02)


def test_a_line_that_takes_no_probe_still_runs():
    kernels = Kernels(
        """struct Flags { uint32_t low : 4, high : 28; };
        __global__ void flag(Flags* y) {
          y[threadIdx.x].high = threadIdx.x;
          ((uint32_t*)y)[threadIdx.x] += 1;
        }""",
        flags=FLAGS,
    )
    ran = run("flag", threads=32, outputs=(32,), kernels=kernels)
    assert ran["y0"].view(np.uint32).tolist() == [16 * lane + 1 for lane in range(32)]
    assert {ran.program.stacks[each].line.line for each in ran.program.thread_sites["stack"]} == {4}


@pytest.mark.skipif(not shutil.which("clang++"), reason="needs clang")
def test_both_compilers_give_one_prediction(monkeypatch):
    def durations(compiler):
        monkeypatch.setenv("NPULENS_CXX", compiler)
        kernels = Kernels(KERNELS.source, flags=FLAGS)
        launches = ("uneven", ones(1024)), ("structs", ones(1024), ones(4096)), ("reread", ones(8192), 8192)
        return [
            schedule_program(
                run(
                    *each, threads=256, outputs=(4096,) * (1 + (each[0] == "structs")), kernels=kernels
                ).program,
                CHIP,
            ).duration_us
            for each in launches
        ]

    assert durations("clang++") == pytest.approx(durations("g++"), rel=1e-3)
