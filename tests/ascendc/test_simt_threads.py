"""SIMT kernels and functions: shared memory, warps in lockstep, atomics, waits and faults."""

import subprocess
from functools import partial, reduce
from operator import xor
from pathlib import Path

import numpy as np
import pytest
from kernels import Kernels, compile_program

from npulens.checker import check_program
from npulens.chips import load_chip
from npulens.program import Opcode, Severity

SOC = "Ascend950PR_9589"
FLAGS = ("--npu-arch=dav-3510", "--enable-simt")
KERNELS = Kernels(Path(__file__).with_name("simt_threads.asc").read_text(), flags=FLAGS)


def run(name, inputs=None, outputs=None, **options):
    """No right kernel may draw an error or a warning."""
    ran = KERNELS.run(name, inputs, outputs, soc=SOC, **options)
    assert [
        each for each in check_program(ran.program, load_chip(SOC)) if each.severity is not Severity.ADVICE
    ] == []
    return ran


fault_of = partial(KERNELS.run, soc=SOC, may_fault=True)


def mask(lanes):
    return sum(1 << lane for lane in lanes)


def test_each_block_is_one_instruction():
    program = run("nothing", blocks=70, threads=33).program
    assert (program.instructions["opcode"] == Opcode.SIMT_VF).sum() == 70


def test_static_dynamic_and_single_variables_do_not_overlap():
    y = run("shared_memory", outputs={"y": (np.int32, (3, 96))}, blocks=3, threads=96, ub_bytes=384)["y"]
    assert (y == 700000 + 1000 * np.arange(3)[:, None] + np.arange(96)[::-1]).all()


def test_barriers_in_a_loop():
    x = np.random.default_rng(0).integers(-1000, 1000, (3, 2048), np.int32)
    assert (run("tree_sum", {"x": x}, {"y": (np.int32, 3)}, blocks=3, threads=2048)["y"] == x.sum(1)).all()


def test_shuffles_votes_and_reductions_in_a_full_warp_and_a_partial_one():
    y = run("shuffles", outputs={"y": (np.uint32, (40, 10))}, threads=40)["y"]
    for thread, row in enumerate(y):
        warp = range(32) if thread < 32 else range(32, 40)
        assert row.tolist() == [
            thread // 16 * 16 + 5,
            thread - 3 if thread % 8 >= 3 else thread,
            thread + 3 if thread % 8 < 5 else thread,
            thread ^ 5,
            mask(each % 32 for each in warp if each % 3 == 0),
            1 if thread < 32 else 2,
            sum(warp),
            max(warp),
            min(warp),
            mask(range(thread % 32 + 1)),
        ]


def test_lanes_part_and_meet_again_as_in_lockstep():
    y = run("divergence", outputs={"y": (np.uint32, (32, 12))}, threads=32)["y"]
    live = range(30)
    assert not y[30:].any()
    for lane in live:
        assert y[lane].tolist() == [
            mask(range(lane % 2, 30, 2)),
            mask(range(4)) if lane < 4 else 0,
            *[mask(live)] * 4,
            mask(range(lane % 3, 30, 3)),
            3,
            mask(each for each in live if each % 4 >= lane % 4) if lane % 4 else 0,
            20 if lane < 20 else 10,
            mask(live if lane < 16 else range(16, 30)),
            mask(live),
        ]


def test_a_warp_needs_no_barrier_around_volatile_accesses():
    x = np.arange(64, dtype=np.int32) ** 2
    assert (run("volatile_sum", {"x": x}, {"y": (np.int32, 32)}, threads=64)["y"] == x.sum()).all()


def test_cooperative_groups():
    y = run("groups", outputs={"y": (np.int32, (128, 8))}, threads=128)["y"]
    for thread, row in enumerate(y):
        fifths = [each for each in range(0, 128, 5) if each // 32 == thread // 32]
        rank = fifths.index(thread) if thread in fifths else None
        assert row.tolist() == [
            thread // 8 * 100 + thread % 8,
            thread + 2 if thread % 8 < 6 else thread,
            0b100010,
            thread // 64 * 64 + 40,
            thread >= 64,
            thread // 8 * 8 + 6 + thread % 2,
            *([0, 0] if rank is None else [len(fifths) * 100 + rank, fifths[max(rank - 1, 0)]]),
        ]


def test_atomics():
    words = np.array([1000, 0, 0, 0, 0, 255, 0, 0, 0, 0], np.uint32)
    outputs = {"wide": (np.int64, 2), "words": words, "single": (np.float32, 1), "pair": (np.float16, 2)}
    ran = run("atomics", outputs=outputs | {"tickets": (np.uint32, 123)}, blocks=3, threads=41)
    squares = reduce(xor, (each * each for each in range(123)))
    assert ran["wide"].tolist() == [sum(range(123)) << 32, -122]
    assert ran["words"].tolist() == [754, 122, 3, 7, 31, 224, squares, 5, 77, 123]
    assert (ran["single"][0], *ran["pair"]) == (61.5, 122, 0)
    assert sorted(ran["tickets"]) == list(range(123))


def test_cache_hints_and_address_spaces():
    x = np.arange(8, dtype=np.float32)
    ran = run("spaces", {"x": x}, {"y": (np.float32, 8), "kinds": (np.uint32, 5)}, threads=1)
    assert (ran["y"] == x).all()
    assert ran["kinds"].tolist() == [1, 2, 4, 0, 56]


def test_warps_and_blocks_wait_for_later_ones():
    assert run("relay", outputs={"y": (np.int32, 12)}, blocks=4, threads=96)["y"].tolist() == [
        *range(12, 0, -1)
    ]


def test_a_lock():
    assert (
        run("lock", outputs={"mutex": (np.uint32, 1), "y": (np.uint32, 1)}, blocks=2, threads=70)["y"] == 140
    )


def test_a_poll_that_the_vendors_compiler_would_remove_ends_with_a_warning():
    ran = KERNELS.run("plain_poll", outputs={"y": (np.int32, 2)}, threads=40, soc=SOC)
    (finding,) = check_program(ran.program, load_chip(SOC))
    assert ran["y"][1] == 40
    assert (finding.rule, finding.stack.line.line) == ("plain-poll", KERNELS.line_of("nobody sets it"))


def test_a_hybrid_kernel_in_the_older_spelling():
    x = np.arange(512, dtype=np.float32).reshape(2, 256)
    assert (run("hybrid", {"rows": 16}, {"y": x}, blocks=2)["y"] == 3 * x + [[32], [33]]).all()


def test_threads_and_their_scalar_unit_wait_for_each_other():
    y = run("with_scalar_unit", outputs={"y": (np.int32, (2, 3))}, blocks=2)["y"]
    assert y.tolist() == [[1, 4, 9], [11, 14, 19]]


@pytest.mark.parametrize(
    ("name", "arguments", "options", "rule", "line", "words"),
    [
        ("skips_barrier", {}, {}, "deadlock", "not all", "only 40 of 64 threads"),
        ("polls_for_ever", {"y": np.zeros(1)}, {}, "deadlock", "never set", "polls here for ever"),
        ("endless", {"y": np.zeros(64)}, {}, "endless-loop", "never one", "NPULENS_MAX_LOOP_TURNS"),
        ("wild", {"address": 64}, {}, "crash", "// wild", "Thread (3, 0, 0) of block (0, 0, 0)"),
        ("recurses", {"y": np.zeros(1)}, {}, "crash", "void deeper", "overflowed its stack"),
        ("nothing", {}, {"threads": 1025}, "bad-argument", "void nothing", "__launch_bounds__(1025)"),
        (
            "tree_sum",
            {"x": np.zeros(1), "y": np.zeros(1)},
            {"threads": 2049},
            "bad-argument",
            "void tree_sum",
            "to 2048",
        ),
        ("few_threads", {}, {"threads": 513}, "bad-argument", "void few_threads", "bound is 512"),
        (
            "hybrid",
            {"rows": 17, "y": np.zeros(128)},
            {"threads": None},
            "bad-argument",
            "VF_CALL",
            "bound is 128",
        ),
        ("too_much_ub", {"y": np.zeros(1)}, {"ub_bytes": 17 << 10}, "capacity", "200 KiB", "216 KiB"),
        ("traps", {}, {}, "assertion", "__trap()", "__trap()"),
    ],
)
def test_faults_name_their_line(monkeypatch, name, arguments, options, rule, line, words):
    if name == "endless":
        monkeypatch.setenv("NPULENS_MAX_LOOP_TURNS", "1000000")
    fault = fault_of(name, arguments, **{"threads": 64} | options).fault
    assert (fault.rule, fault.stack.line.line) == (rule, KERNELS.line_of(line))
    assert words in fault.message


HOST = """
#include "simt_api/asc_simt.h"
__global__ void where(uint32_t* y) {
  const uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const uint32_t thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  y[block * 60 + thread] = block * 1000 + thread / 32 * 32 + laneid();
}
__global__ void simt_fails(uint32_t n) { assert(threadIdx.x < n); }
__global__ __vector__ void simd_fails(uint32_t n) { assert(n < 5); }
int main() {
  uint32_t *device, y[24 * 60];
  aclrtMalloc((void**)&device, sizeof y, ACL_MEM_MALLOC_HUGE_FIRST);
  simt_fails<<<2, 64, 0, nullptr>>>(5);
  printf("%d ", aclrtSynchronizeStream(nullptr));
  simd_fails<<<2, 0, nullptr>>>(5);
  printf("%d ", aclrtSynchronizeDevice());
  where<<<dim3(2, 3, 4), dim3(3, 4, 5), 0, nullptr>>>(device);
  printf("%d\\n", aclrtSynchronizeStream(nullptr));
  aclrtMemcpy(y, sizeof y, device, sizeof y, ACL_MEMCPY_DEVICE_TO_HOST);
  for (uint32_t each : y) printf("%u ", each);
}
"""


def test_the_host_goes_on_after_a_failed_assertion_and_launches_a_grid_in_three_dimensions():
    lines = subprocess.run(
        [compile_program(HOST, FLAGS)], capture_output=True, text=True, check=True
    ).stdout.splitlines()
    assert "Assertion `threadIdx.x < n' failed" in lines[0]
    assert lines[1].startswith("507035 [ASSERT]")
    assert lines[2] == "507035 0"
    assert [*map(int, lines[3].split())] == [
        1000 * block + thread for block in range(24) for thread in range(60)
    ]
