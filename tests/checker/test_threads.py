"""Races and overruns of SIMT threads. Each kernel is right, until `wrong` gives it one fault."""

import numpy as np
import pytest
from kernels import Kernels

from npulens.checker import check_program
from npulens.chips import load_chip
from npulens.program import Severity

SOC = "Ascend950PR_9589"
ERROR, WARNING = Severity.ERROR, Severity.WARNING
KERNELS = Kernels(
    """
__global__ void reads_early(int wrong, int32_t* y) {
  __ubuf__ int32_t tile[64];
  tile[threadIdx.x] = threadIdx.x + 1;  // fills
  if (!wrong) asc_syncthreads();
  y[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];  // mirrors
}
__global__ void refills_early(int wrong, int32_t* y) {
  __ubuf__ int32_t tile[64];
  for (int turn = 1; turn < 3; ++turn) {
    tile[threadIdx.x] = turn;  // refills
    asc_syncthreads();
    y[blockIdx.x * 64 + threadIdx.x] = tile[threadIdx.x ^ 32];  // swaps
    if (!wrong) asc_syncthreads();
  }
}
__global__ void within_warp(int wrong, int32_t* y) {
  __ubuf__ int32_t tile[64];
  tile[threadIdx.x] = threadIdx.x + 1;  // lane writes
  if (!wrong) asc_threadfence_block();
  y[blockIdx.x * 64 + threadIdx.x] = tile[threadIdx.x ^ 1];  // lane reads
}
__global__ void counts_in_ub(int wrong, int32_t* y) {
  __ubuf__ int32_t count;
  if (!threadIdx.x) count = 0;
  asc_syncthreads();
  asc_atomic_add(&count, 1);  // counts
  if (!wrong) asc_syncthreads();
  if (!threadIdx.x) y[blockIdx.x] = count;  // takes the count
}
__simt_vf__ inline void number(__ubuf__ int32_t* tile) { tile[threadIdx.x] = threadIdx.x; }  // numbers
__global__ __vector__ void past_tensor(int wrong, int32_t* y) {
  AscendC::LocalTensor<int32_t> tile(AscendC::TPosition::VECCALC, 0, 64);
  asc_vf_call<number>(dim3(64 + wrong), (__ubuf__ int32_t*)tile.GetPhyAddr());
}
__global__ void sums_blocks(int wrong, int32_t* y) {
  if (threadIdx.x) return;
  if (wrong) y[0] += 1;  // adds
  else asc_atomic_add(y, 1);
}
__global__ void overwrites(int wrong, int32_t* y) {
  y[threadIdx.x] = wrong ? blockIdx.x + 1 : 7;  // stores
}
__global__ void shares_words(int wrong, uint8_t* y) {
  y[(blockIdx.x * 64 + threadIdx.x) / (wrong + 1) % 64 + blockIdx.x * 64] = threadIdx.x;  // bytes
}
__global__ void last_block_sums(int wrong, int32_t* y) {
  if (threadIdx.x) return;
  y[blockIdx.x] = 5;  // part
  asc_threadfence();
  if (wrong ? blockIdx.x == 1 : asc_atomic_add(y + 2, 1) == 1) y[3] = y[0] + 1;  // whole
}
__global__ void past_allocation(int wrong, int32_t* y) {
  y[blockIdx.x * 64 + threadIdx.x + wrong] = 1;  // one more
}
__global__ void past_variable(int wrong, int32_t* y) {
  __ubuf__ int32_t first[64], second[64];
  first[threadIdx.x + wrong] = second[threadIdx.x] = 1;  // next array
}
__global__ void never_cleared(int wrong, int32_t* y) {
  __ubuf__ int32_t bins[64];
  if (!wrong) bins[threadIdx.x] = 0;
  asc_syncthreads();
  asc_atomic_add(bins + threadIdx.x / 2, 1);  // bins
}
__global__ void misaligned(int32_t* y) {
  *(float4*)(y + 1) = {1, 2, 3, 4};  // odd start
}
""",
    flags=("--npu-arch=dav-3510", "--enable-simt"),
)


def run(name, inputs, **options):
    return KERNELS.run(name, inputs, {"y": (np.int32, 128)}, blocks=2, threads=64, soc=SOC, **options)


def findings_of(name, wrong):
    return check_program(run(name, {"wrong": wrong}).program, load_chip(SOC))


@pytest.mark.parametrize(
    ("name", "rule", "severity", "lines", "words"),
    [
        ("reads_early", "race", ERROR, ("// fills", "// mirrors"), "asc_syncthreads()"),
        ("refills_early", "race", ERROR, ("// refills", "// swaps"), "256-byte variable in UB"),
        ("within_warp", "race", WARNING, ("// lane writes", "// lane reads"), "lockstep"),
        ("counts_in_ub", "race", ERROR, ("// counts", "// takes the count"), "No barrier"),
        ("sums_blocks", "race", ERROR, ("// adds",), "block 1 reads byte 0 of a 512-byte allocation"),
        ("overwrites", "race", WARNING, ("// stores",), "Either value"),
        ("shares_words", "race", WARNING, ("// bytes",), "Thread 1 of block 0 writes byte 0"),
        ("last_block_sums", "race", ERROR, ("// part", "// whole"), "Nothing orders two blocks"),
        ("past_allocation", "out-of-bounds", ERROR, ("// one more",), "Thread 63 of block 1 writes byte 512"),
        ("past_variable", "out-of-bounds", ERROR, ("// next array",), "byte 256 of a 256-byte variable"),
        ("never_cleared", "uninitialized", WARNING, ("// bins",), "no thread of the block has written"),
    ],
)
def test_the_fault_is_found_once_and_only_where_it_is(name, rule, severity, lines, words):
    assert findings_of(name, 0) == ()
    (finding,) = findings_of(name, 1)
    assert (finding.rule, finding.severity) == (rule, severity)
    assert {each.line.line for each in (finding.stack, *finding.related)} == set(map(KERNELS.line_of, lines))
    assert words in finding.message


def test_a_misaligned_access_stops_the_launch():
    fault = run("misaligned", {}, may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == ("misaligned", KERNELS.line_of("// odd start"))


def test_accesses_past_the_limit_are_said_to_be_unchecked(monkeypatch):
    monkeypatch.setenv("NPULENS_MAX_WATCHED_ACCESSES", "100")
    (finding,) = findings_of("reads_early", 0)
    assert (finding.rule, finding.severity) == ("not-checked", Severity.ADVICE)
    assert "first 100 accesses" in finding.message


@pytest.mark.parametrize("wrong", [0, 1])
def test_threads_of_a_hybrid_kernel_stay_in_their_tensor(wrong):
    program = KERNELS.run("past_tensor", {"wrong": wrong}, {"y": (np.int32, 1)}, soc=SOC).program
    findings = check_program(program, load_chip(SOC))
    found = [(each.rule, each.severity, each.stack.line.line) for each in findings]
    assert found == [("out-of-bounds", ERROR, KERNELS.line_of("// numbers"))] * wrong
