"""DataCopy, DataCopyPad and atomic stores."""

import numpy as np
import pytest
from kernels import Kernels

from npulens.program import Access, Memory, Mode, Opcode, Pipe

KERNELS = Kernels("""
using namespace AscendC;

template <class T> __aicore__ GlobalTensor<T> global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((__gm__ T*)address);
  return tensor;
}
template <class T> __aicore__ LocalTensor<T> local(uint32_t address = 0) {
  return LocalTensor<T>(TPosition::VECCALC, address, 1024);
}

__global__ __vector__ void strided(GM_ADDR x, GM_ADDR y) {
  auto source = global<float>(x);
  source.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
  DataCopy(local<float>(), source, {3, 2, 1, 0});
  PipeBarrier<PIPE_ALL>();
  DataCopy(local<float>(4096), local<float>(), 48);
  PipeBarrier<PIPE_ALL>();
  DataCopy(global<float>(y), local<float>(4096), {6, 1, 0, 1});
}

__global__ __vector__ void counted(GM_ADDR x, uint32_t count, GM_ADDR y) {
  DataCopy(local<half>(), global<half>(x), 64);
  PipeBarrier<PIPE_ALL>();
  DataCopy(global<half>(y), local<half>(), count);
}

__global__ __vector__ void padded(GM_ADDR x, uint32_t left, uint32_t right, GM_ADDR whole, GM_ADDR ragged) {
  DataCopyPad(local<int16_t>(), global<int16_t>(x), {2, 10, 4, 0, 0},
              {true, uint8_t(left), uint8_t(right), -1});
  PipeBarrier<PIPE_ALL>();
  DataCopy(global<int16_t>(whole), local<int16_t>(), 32);
  DataCopyPad(global<int16_t>(ragged), local<int16_t>(), {2, 6, 0, 2, 0});
}

__global__ __vector__ void sliced(GM_ADDR x, GM_ADDR y) {
  SliceInfo from[] = {{8, 31, 8, 1, 40}, {1, 3, 1, 1, 4}}, to[] = {{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}};
  DataCopy(local<float>(), global<float>(x), to, from, 2);
  PipeBarrier<PIPE_ALL>();
  DataCopy(global<float>(y), local<float>(), 32);
}

__global__ __vector__ void atomic(GM_ADDR x, GM_ADDR sum, GM_ADDR most, GM_ADDR last) {
  DataCopy(local<float>(), global<float>(x)[GetBlockIdx() * 8], 8);
  PipeBarrier<PIPE_ALL>();
  SetAtomicAdd<float>();
  DataCopy(global<float>(sum), local<float>(), 8);
  SetAtomicMax<float>();
  DataCopy(global<float>(most), local<float>(), 8);
  DisableDmaAtomic();
  DataCopy(global<float>(last)[GetBlockIdx() * 8], local<float>(), 8);
}

__global__ __vector__ void misplaced(GM_ADDR x, uint32_t address, uint32_t offset) {
  DataCopy(global<float>(x)[offset], local<float>(address), 256);
}

__global__ __vector__ void unset() {
  GlobalTensor<float> nowhere;
  DataCopy(local<float>(), nowhere, 8);
}

__global__ __vector__ void dumped(GM_ADDR x) {
  uint32_t shape[] = {2, 2};
  DumpTensor(global<half>(x), 7, 3, ShapeInfo(2, shape));
  AscendC::printf("%d %.1f\\n", GetBlockIdx(), global<half>(x).GetValue(1));
}
""")


def test_strided_copies_move_blocks_and_record_their_pattern():
    x = np.arange(72, dtype=np.float32)
    ran = KERNELS.run("strided", {"x": x}, {"y": (np.float32, (6, 16))})
    assert (ran["y"][:, :8].ravel() == x.reshape(3, 24)[:, :16].ravel()).all()
    assert not ran["y"][:, 8:].any()
    copies = np.flatnonzero(ran.program.instructions["opcode"] == Opcode.COPY)
    assert ran.program.instructions["pipe"][copies].tolist() == [Pipe.MTE2, Pipe.V, Pipe.MTE3]
    assert ran.program.instructions["mode"][copies].tolist() == [Mode.L2_BYPASS, 0, 0]
    source = ran.program.operands_of(copies[0])[1]
    assert source[["memory", "burst_bytes", "burst_count", "burst_stride"]].item() == (Memory.GM, 64, 3, 96)


@pytest.mark.parametrize(("count", "moved"), [(32, 32), (47, 32), (15, 0)])
def test_the_count_form_moves_whole_blocks_only(count, moved):
    x = np.arange(1, 65, dtype=np.float16)
    y = KERNELS.run("counted", {"x": x, "count": count}, {"y": (np.float16, 64)})["y"]
    assert (y[:moved] == x[:moved]).all()
    assert not y[moved:].any()


def test_padding_surrounds_each_burst():
    x = np.arange(1, 15, dtype=np.int16)
    outputs = {"whole": (np.int16, (2, 16)), "ragged": (np.int16, 8)}
    ran = KERNELS.run("padded", {"x": x, "left": 1, "right": 2}, outputs)
    assert ran["whole"].tolist() == [[-1, 1, 2, 3, 4, 5, *[-1] * 10], [-1, 8, 9, 10, 11, 12, *[-1] * 10]]
    assert ran["ragged"].tolist() == [-1, 1, 2, 0, -1, 8, 9, 0]


def test_with_no_padding_a_block_is_filled_with_its_first_element():
    x = np.arange(1, 15, dtype=np.int16)
    outputs = {"whole": (np.int16, (2, 16)), "ragged": (np.int16, 8)}
    ran = KERNELS.run("padded", {"x": x, "left": 0, "right": 0}, outputs)
    assert ran["whole"][1].tolist() == [8, 9, 10, 11, 12, *[8] * 11]


def test_slices():
    x = np.arange(160, dtype=np.float32).reshape(4, 40)
    y = KERNELS.run("sliced", {"x": x}, {"y": (np.float32, (2, 16))})["y"]
    assert (y == np.hstack([x[1::2, 8:16], x[1::2, 24:32]])).all()


def test_atomic_stores_combine_across_blocks():
    x = np.random.default_rng(0).integers(1, 100, (5, 8)).astype(np.float32)
    outputs = {"sum": (np.float32, 8), "most": (np.float32, 8), "last": np.ones_like(x)}
    ran = KERNELS.run("atomic", {"x": x}, outputs, blocks=5)
    assert (ran["sum"] == x.sum(0)).all()
    assert (ran["most"] == x.max(0)).all()
    assert (ran["last"] == x).all()
    assert np.count_nonzero(ran.program.operands["access"] == Access.ATOMIC) == 10


@pytest.mark.parametrize(
    ("address", "offset", "rule", "said"),
    [
        (16, 0, "misaligned", "byte 16 of UB"),
        (192 * 1024 - 512, 0, "out-of-bounds", "192 KiB"),
        (0, 200, "out-of-bounds", "allocation of 1024 bytes"),
        (0, 1 << 28, "out-of-bounds", "outside device memory"),
    ],
)
def test_a_bad_address_is_a_fault_at_the_users_line(address, offset, rule, said):
    inputs = {"x": np.zeros(256, np.float32), "address": address, "offset": offset}
    fault = KERNELS.run("misplaced", inputs, may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == (rule, KERNELS.line_of("[offset], local<float>(address)"))
    assert said in fault.message


def test_a_tensor_with_no_buffer_is_named():
    assert "no buffer" in KERNELS.run("unset", may_fault=True).fault.message


def test_printing():
    lines = KERNELS.run("dumped", {"x": np.array([1, 2.5, 3], np.float16)}).stdout.splitlines()
    assert lines[0].startswith("DumpTensor: desc=7,")
    assert lines[1:] == ["[[1.000000,2.500000],", "[3.000000,-]]", "0 2.5"]
