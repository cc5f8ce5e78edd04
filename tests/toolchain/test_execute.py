import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from kernels import compile_program

from npulens.chips import load_chip
from npulens.errors import InputError
from npulens.program import Opcode
from npulens.toolchain.execute import Selection, execute

SOURCE = r"""
#include <signal.h>
#include <unistd.h>
using namespace AscendC;
__aicore__ inline void Fence(int turn) {
  if (turn % 2) {
    PipeBarrier<PIPE_ALL>();  // odd
  } else {
    PipeBarrier<PIPE_ALL>();  // even
  }
}
__global__ __vector__ void fences(int turns) {
  for (int turn = 0; turn < turns; ++turn) Fence(turn);  // caller
}
__global__ __vector__ void other() {}
__global__ __vector__ void wild(int* nowhere) {
  Fence(0);
  *nowhere = 1;  // in kernel
}
int main(int count, char** words) {
  const std::string mode = count > 1 ? words[1] : "";
  if (mode == "kernel") wild<<<1, nullptr>>>(nullptr);
  if (mode == "host") abort();  // in host
  if (mode == "killed") raise(SIGKILL);
  if (mode == "hang") {
    printf("%d\n", getpid()), fflush(stdout);
    pause();  // hangs
  }
  for (int blocks = 1; blocks <= 3; ++blocks) {
    fences<<<blocks, nullptr>>>(2);
    other<<<blocks, nullptr>>>();
  }
  return 7;
}
"""
CHIP = load_chip("Ascend910B1")


def line_of(comment):
    return SOURCE[: SOURCE.index(f"// {comment}")].count("\n") + 1


def run(*args, **options):
    return execute(compile_program(SOURCE), args, CHIP, **options)


def test_stacks_hold_the_users_frames_and_the_call_they_made(any_compiler):
    program = run().programs[0]
    barriers = [
        program.stack_of(index)
        for index, opcode in enumerate(program.instructions["opcode"])
        if opcode == Opcode.BARRIER
    ]
    assert [[(frame.line, frame.function) for frame in stack.frames] for stack in barriers] == [
        [(line_of(branch), "Fence"), (line_of("caller"), "fences")] for branch in ("even", "odd")
    ]
    assert {stack.api for stack in barriers} == {"PipeBarrier"}
    assert Path(barriers[0].line.file).read_text() == SOURCE


@pytest.mark.parametrize(
    ("select", "launches", "exit_status"),
    [
        (Selection(skip=3), [("other", 2), ("fences", 3), ("other", 3)], 7),
        (Selection(skip=1, names=("none", "fen*"), count=1), [("fences", 2)], 7),
        (Selection(count=2, kill=True), [("fences", 1), ("other", 1)], 0),
    ],
)
def test_selecting_launches(select, launches, exit_status):
    execution = run(select=select)
    assert [(program.kernel, program.block_dim) for program in execution.programs] == launches
    assert execution.exit_status == exit_status


def test_a_script_may_start_several_programs():
    script = ["-c", '"$0"; "$0"', str(compile_program(SOURCE))]
    assert len(execute(Path("/bin/sh"), script, CHIP).programs) == 12


@pytest.mark.parametrize(("mode", "cause"), [("kernel", "Segmentation fault"), ("host", "Aborted")])
def test_a_crash_names_the_signal_and_the_line(mode, cause, any_compiler):
    execution = run(mode)
    assert (execution.exit_status, execution.fault.rule, execution.programs) == (1, "crash", ())
    assert cause in execution.fault.message
    assert execution.fault.stack.line.line == line_of(f"in {mode}")
    assert (execution.unfinished is not None) == (mode == "kernel")


def test_a_signal_that_cannot_be_caught_is_named():
    assert "Killed" in run("killed").fault.message


def test_running_out_of_time_names_the_line():
    fault = run("hang", timeout_s=1.5, stdout=subprocess.DEVNULL).fault
    assert (fault.rule, fault.stack.line.line) == ("timeout", line_of("hangs"))


def test_a_file_that_cannot_be_run(tmp_path):
    with pytest.raises(InputError, match=r"Cannot run .*gone: No such file"):
        execute(tmp_path / "gone", [], CHIP)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_or_folder(tmp_path, interruption):
    code = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from npulens.chips import load_chip; from npulens.toolchain.execute import execute;"
        "execute(sys.argv[1], ['hang'], load_chip('Ascend910B1'))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, compile_program(SOURCE)],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as parent:
        program = int(parent.stdout.readline())
        assert list(tmp_path.iterdir())
        parent.send_signal(interruption)
    assert not list(tmp_path.iterdir())
    assert not Path(f"/proc/{program}").exists()
