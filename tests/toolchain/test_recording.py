"""A recording that is cut short or garbled is refused, or else is safe to check and to time."""

import subprocess
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kernels import compile_program

from npulens.checker import check_program
from npulens.chips import load_chip
from npulens.errors import KernelError, NpulensError
from npulens.jit import HotLoop
from npulens.profile.predicted import profile_of
from npulens.sim import schedule_program
from npulens.toolchain import recording
from npulens.toolchain.chip_text import describe
from npulens.toolchain.execute import execute
from npulens.toolchain.recording import read_recording

SOURCE = """
using namespace AscendC;
__simd_vf__ void Twice(__ubuf__ float* x) {
  Reg::RegTensor<float> value;
  Reg::MaskReg all = Reg::CreateMask<float>();
  for (uint16_t i = 0; i < 3; ++i) {
    Reg::LoadAlign(value, x);
    Reg::Add(value, value, value, all);
    Reg::StoreAlign(x, value, all);
  }
  Reg::RegTensor<float> unordered;
  Reg::LoadAlign(unordered, x);
}
__simt_vf__ void Race(__gm__ float* y) { y[0] += y[threadIdx.x] / 3; }
__global__ __mix__(1, 1) void everything(__gm__ float* y) {
  TPipe pipe;
  TQue<TPosition::VECIN, 1> queue;
  GlobalTensor<float> global;
  global.SetGlobalBuffer(y);
  pipe.InitBuffer(queue, 2, 256);
  LocalTensor<float> tile = queue.AllocTensor<float>();
  DataCopy(tile, global, 64);
  queue.EnQue(tile);
  tile = queue.DeQue<float>();
  uint64_t mask[2] = {5, 0};
  Adds(tile, tile, 1.0f, mask, 1, {1, 1, 8, 8});
  asc_vf_call<Twice>((__ubuf__ float*)tile.GetPhyAddr());
  asc_vf_call<Race>(dim3(32), y);
  SyncAll<false>();
  global.SetValue(64, tile.GetValue(0));
  queue.FreeTensor(tile);
}
__global__ __vector__ void on_all_pipes() { set_flag(PIPE_ALL, PIPE_V, EVENT_ID0); }
int main(int count, char**) {
  if (count > 1) on_all_pipes<<<1, nullptr, nullptr>>>();
  float* y;
  aclrtMalloc((void**)&y, 512, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(y, 512, 0, 512);
  everything<<<2, nullptr, nullptr>>>(y);
}
"""
CHIP = load_chip("Ascend950PR_9589")
ROWS = recording._TABLES | recording._SIDE_TABLES
COLUMNS = [(name, column) for name, row in ROWS.items() for column in row.names]


def record(folder):
    program = compile_program(SOURCE, ["--npu-arch=dav-3510"])
    subprocess.run([program], env={"NPULENS_RECORDING": folder, "NPULENS_CHIP": describe(CHIP)}, check=True)
    return folder


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = record(tmp_path_factory.mktemp("recording"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(HotLoop, "select", lambda loop, _: loop.python)  # Python checks each index.
        symbols = recording.Symbols
        once = cache(lambda addresses: symbols(addresses))
        patch.setattr(recording, "Symbols", lambda addresses: once(tuple(addresses)))
        yield folder


def use(folder, file, content):
    before = file.read_bytes()
    file.write_bytes(content)
    try:
        for program in read_recording(folder, 0).programs:
            check_program(program, CHIP)
            profile_of(program, schedule_program(program, CHIP), CHIP)
    finally:
        file.write_bytes(before)


def garble(folder, place, row, value):
    name, column = place
    file = folder / "0" / f"{name}.bin"
    table = np.fromfile(file, ROWS[name])
    table[column][row % len(table)] = np.array(value).astype(table[column].dtype)
    with suppress(NpulensError):
        use(folder, file, table.tobytes())


VALUES = st.sampled_from([*range(-2, 34), 255, 1 << 15, 1 << 20, (1 << 31) - 1, 1 << 31, 1 << 40, 1 << 62])


def test_the_sample_fills_every_table(whole):
    (program,) = read_recording(whole, 0).programs
    assert [name for name in ROWS if not len(getattr(program, name))] == []


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from(COLUMNS), st.integers(0, 99), VALUES)
def test_a_garbled_cell_is_refused_or_harmless(whole, place, row, value):
    garble(whole, place, row, value)


@pytest.mark.parametrize("name", ["cores", "instructions", "operands", "register_steps", "thread_counts"])
@pytest.mark.parametrize("whole_rows", [False, True])
def test_a_table_that_is_cut_short_is_refused(whole, name, whole_rows):
    file = whole / "0" / f"{name}.bin"
    with pytest.raises(KernelError, match="damaged npulens's record"):
        use(whole, file, file.read_bytes()[: -ROWS[name].itemsize if whole_rows else -1])


def test_a_description_that_is_cut_short_is_refused(whole):
    file = whole / "0" / "launch.json"
    with pytest.raises(KernelError, match=r"launch\.json"):
        use(whole, file, file.read_bytes()[:-9])


def test_a_flag_on_all_pipes_is_the_kernels_fault_and_no_damage():
    fault = execute(compile_program(SOURCE, ["--npu-arch=dav-3510"]), ["all"], CHIP).fault
    assert fault.rule == "bad-argument" and "PIPE_ALL" in fault.message
    assert "set_flag" in SOURCE.splitlines()[fault.stack.line.line - 1]
