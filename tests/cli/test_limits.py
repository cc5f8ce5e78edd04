"""Each limit of docs/limits.md holds, in a process whose memory and CPU time are capped."""

import os
import resource
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from kernels import compile_program

from npulens.toolchain.processes import own_command

ENDLESS = """\
using namespace AscendC; using Register = Reg::RegTensor<float>;
__global__ __vector__ void with_while(int) { while (1) {} }
__global__ __vector__ void with_for(int) { for (;;); }
__global__ __vector__ void with_do(int n) { do n += 2; while (n != 1); }
__global__ __vector__ void with_goto(int n) { again: if ((n += 2) != 1) goto again; }
__aicore__ int deeper(int n) { return n == 1 ? 0 : deeper(n + 2) % 7 + 1; }
__global__ __vector__ void recursing(int n) { printf("%d", deeper(n)); }
__aicore__ LocalTensor<float> tile() { return {TPosition::VECCALC, 0, 64}; }
__global__ __vector__ void filling(int) { for (auto x = tile();;) Duplicate(x, 1.0f, 64); }
__global__ __vector__ void adding(int) { for (auto x = tile();;) Add(x, x, x, 64); }
__simt_vf__ void Thread(int n) { while (n != 1) n += 2; }
__global__ __vector__ void in_thread(int n) { asc_vf_call<Thread>(dim3(64), n); }
__simt_vf__ void Deeper(int n) { printf("%d", deeper(n)); }
__global__ __vector__ void recursing_thread(int n) { asc_vf_call<Deeper>(dim3(64), n); }
__simd_vf__ void Count(int) { Register x; for (uint16_t i = 0; i < 70000; ++i) Reg::Duplicate(x, 1.0f); }
__global__ __vector__ void in_function(int n) { asc_vf_call<Count>(n); }
__simd_vf__ void Spin(int) { Register x; while (1) Reg::Duplicate(x, 1.0f); }
__global__ __vector__ void open_in_function(int n) { asc_vf_call<Spin>(n); }
#define CASE(name) if (!strcmp(words[1], #name)) name<<<2, nullptr, nullptr>>>(0);
int main(int, char** words) {
  CASE(with_while) CASE(with_for) CASE(with_do) CASE(with_goto) CASE(recursing) CASE(filling) CASE(adding)
  CASE(in_thread) CASE(recursing_thread) CASE(in_function) CASE(open_in_function)
}
"""
STOPS = {
    "with_while": (2, "loops have turned"),
    "with_for": (3, "loops have turned"),
    "with_do": (4, "loops have turned"),
    "with_goto": (5, "loops have turned"),
    "recursing": (6, "overflowed its stack"),
    "filling": (9, "NPULENS_MAX_INSTRUCTIONS"),
    "adding": (10, "operands"),
    "in_thread": (11, "no thread has ended"),
    "recursing_thread": (6, "overflowed its stack"),
    "in_function": (15, "loops of this vector function"),
    "open_in_function": (17, "vector function"),
}
AT_DEFAULTS = bool(os.environ.get("NPULENS_TEST_DEFAULT_LIMITS"))
"""That takes minutes, so the usual run lowers the limits."""
LOWERED = {} if AT_DEFAULTS else {"NPULENS_MAX_LOOP_TURNS": "1e6", "NPULENS_MAX_INSTRUCTIONS": "100000"}
AXPY = Path(__file__).parents[2] / "examples/axpy"


def capped(*words, command=(sys.executable, "-m", "npulens"), gib=2, seconds=40, environment=None):
    """The exit status and the output of `npulens`. Its children get the same caps."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (gib << 30, gib << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    done = subprocess.run(
        [*command, *words],
        preexec_fn=cap,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", **(environment or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert "Traceback" not in done.stdout, done.stdout
    return done.returncode, " ".join(done.stdout.split())


def refused(*words):
    status, said = capped(*words)
    assert status == 2, said
    return said


@pytest.fixture(scope="module")
def endless():
    return ["check", compile_program(ENDLESS, ["--npu-arch=dav-3510"]), "--soc", "Ascend950PR_9589", "--"]


@pytest.mark.parametrize("kernel", STOPS)
def test_an_endless_kernel_is_stopped_with_its_line(endless, kernel):
    line, cause = STOPS[kernel]
    status, said = capped(*endless, kernel, gib=5, seconds=60, environment=LOWERED)
    assert status in (1, 2) and f"kernel.asc:{line}" in said and cause in said, said


def test_a_limit_must_be_a_number(endless):
    status, said = capped(*endless, "with_for", environment={"NPULENS_MAX_LOOP_TURNS": "4 billion"})
    assert status and "NPULENS_MAX_LOOP_TURNS is `4 billion`" in said


@pytest.mark.parametrize(
    ("words", "name", "limit"),
    [
        (["check"], "k.asc", "16 MiB"),
        (["analyze"], "OpBasicInfo.csv", "256 MiB"),
        (["analyze"], "trace.json", "4 GiB"),
        (["analyze"], "visualize_data.bin", "4 GiB"),
        (["analyze"], "npulens.json", "4 GiB"),
        (["analyze", ".", "--chip"], "chip.toml", "1 MiB"),
        (["check", AXPY, "--input"], "x.npy", "8 GiB"),
    ],
)
def test_a_file_past_its_size_is_refused(tmp_path, words, name, limit):
    number, unit = limit.split()
    with (tmp_path / name).open("wb") as sparse:
        sparse.truncate((int(number) << (20 if unit == "MiB" else 30)) + (1 << 17))
    assert f"over {limit}" in refused(*words, f"{'x=' * name.endswith('npy')}{tmp_path / name}")


DEEP = b"[" * 200_000
DEEP_BLOCK = b'{"x":' + DEEP
TOO_MUCH = {
    "brackets": (["check"], "k.asc", b"int x = " + b"(" * 200_000, "k.asc:1: brackets nest over 256"),
    "includes": (["check"], "k.asc", b'#include "k.asc"\n', "nested"),
    "trace": (["analyze"], "trace.json", b'{"x":' + DEEP, "recursion"),
    "result": (["analyze"], "npulens.json", b'{"x":' + DEEP, "recursion"),
    "block": (
        ["analyze"],
        "visualize_data.bin",
        struct.pack("<Q4B", len(DEEP_BLOCK), 5, 0, 90, 90) + DEEP_BLOCK,
        "recursion",
    ),
    "blocks": (["analyze"], "visualize_data.bin", struct.pack("<Q4B", 0, 99, 0, 90, 90) * 100_001, "100,000"),
    "values": (["analyze", ".", "--chip"], "chip.toml", b"x = " + b"[\n" * 200_000, "too deeply"),
    "keys": (["analyze", ".", "--chip"], "chip.toml", b"a." * 200_000 + b"a = 1", "4096 characters"),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_too_deep_a_file_is_refused(tmp_path, case):
    words, name, content, cause = TOO_MUCH[case]
    (tmp_path / name).write_bytes(content)
    if words == ["check"]:
        compile_program("int main() {}")  # What is built once is not built under the caps.
    assert cause in refused(*words, tmp_path / name)


def test_an_array_that_claims_too_much_is_refused(tmp_path):
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (1 << 40,)}
        )
    assert "not a whole array" in refused("check", AXPY, "--input", f"x={tmp_path / 'x.npy'}")


def test_a_response_file_that_names_itself_is_refused(tmp_path):
    (tmp_path / "flags").write_text(f"@{tmp_path / 'flags'}")
    status, said = capped(f"@{tmp_path / 'flags'}", command=own_command("npulens.cli.bisheng"))
    assert status == 2 and "16" in said, said


def test_a_folder_of_too_many_files_is_refused(tmp_path):
    for group in range(5):  # Links are quick to make, but one file can have only so many.
        (first := tmp_path / f"{group}.csv").touch()
        for index in range(40_001):
            os.link(first, f"{tmp_path}/{group}-{index}.csv")
    assert "200,000" in refused("analyze", tmp_path)


def test_folders_are_searched_only_so_deep(tmp_path):
    deep = tmp_path.joinpath(*"abcdefghi")
    deep.mkdir(parents=True)
    (deep / "trace.json").write_text("not read")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert "holds no profile" in refused("analyze", tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["A=1:999999999999"], "100,000 values"),
        (["A=1,2", "--where", "(" * 9999 + "A", "--", "{A}"], "500 characters"),
    ],
)
def test_too_large_a_search_is_refused(tmp_path, options, cause):
    assert cause in refused("tune", AXPY.with_name("add.asc"), "--output", tmp_path, "--param", *options)
