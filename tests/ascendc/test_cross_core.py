"""Calls that make cores wait for each other. Without them, each core here would run to its end in turn."""

import numpy as np
import pytest
from kernels import Kernels

from npulens.program import Opcode
from npulens.program.pairing import pair_flags

KERNELS = Kernels("""
using namespace AscendC;

struct Workspaces {
  Workspaces(int32_t* address) { gm.SetGlobalBuffer(address); }
  GlobalTensor<int32_t> gm;
  LocalTensor<int32_t> ub{TPosition::VECCALC, 0, 512};
};

// Three times over, each core takes the value of the next.
template <class Sync> void rotate(int32_t* values, int core, int cores, Sync sync) {
  for (int round = 0; round < 3; ++round) {
    const int32_t next = values[(core + 1) % cores];
    sync();
    values[core] = next;
    sync();
  }
}

__global__ __mix__(0, 1) void hard(int32_t* flags, int32_t* values) {
  rotate(values, GetBlockIdx(), GetBlockNum(), [] { SyncAll(); });
}

__global__ __mix__(1, 2) void mixed(int32_t* flags, int32_t* values) {
  const int core = g_coreType == AIC ? 2 * GetBlockNum() + GetBlockIdx() : GetBlockIdx();
  rotate(values, core, 3 * GetBlockNum(), [] { SyncAll<false>(); });
}

__global__ __vector__ void soft(int32_t* flags, int32_t* values) {
  Workspaces w(flags);
  for (int i = 0; i < 8 * GetBlockNum(); ++i) flags[i] = 0;
  rotate(values, GetBlockIdx(), GetBlockNum(), [&] { SyncAll(w.gm, w.ub); });
}

__global__ __vector__ void soft_four(int32_t* flags, int32_t* values) {
  Workspaces w(flags);
  if (GetBlockIdx() < 4) rotate(values, GetBlockIdx(), 4, [&] { SyncAll(w.gm, w.ub, 4); });
}

void sign(int32_t* log) { log[++log[0]] = GetBlockIdx(); }

__global__ __vector__ void backwards(int32_t* flags, int32_t* log) {
  Workspaces w(flags);
  if (GetBlockIdx() + 1 < GetBlockNum()) IBWait(w.gm, w.ub, GetBlockIdx() + 1, 1);
  sign(log);
  IBSet(w.gm, w.ub, GetBlockIdx(), 1);
}

__global__ __vector__ void turns(int32_t* flags, int32_t* log) {
  Workspaces w(flags);
  InitDetermineComputeWorkspace(w.gm, w.ub);
  for (int round = 0; round < 2; ++round) {
    WaitPreBlock(w.gm, w.ub);
    sign(log);
    NotifyNextBlock(w.gm, w.ub);
  }
}

__global__ __vector__ void groups(int32_t* flags, int32_t* log) {
  GroupBarrier<PipeMode::MTE3_MODE> barrier((GM_ADDR)flags, 2, 1);
  if (GetBlockIdx() == 0) barrier.Wait(0);
  sign(log);
  if (GetBlockIdx() > 0) barrier.Arrive(GetBlockIdx() - 1);
}

__global__ __vector__ void preset(int32_t* flags, int32_t* values) {
  TPipe pipe;
  InitOutput(Workspaces(values).gm[1], 20001, 7);
}

__global__ __vector__ void forgotten(int32_t* flags, int32_t* log) {
  Workspaces w(flags);
  if (GetBlockIdx() == 1) IBWait(w.gm, w.ub, 0, 0);
}
""")


def run(name, blocks, start, flag=0, **options):
    inputs = {"flags": np.full(1024, flag, np.int32)}
    return KERNELS.run(name, inputs, {"values": np.int32(start)}, blocks=blocks, **options)


@pytest.mark.parametrize(
    ("name", "blocks", "cores"), [("hard", 5, 5), ("mixed", 3, 9), ("soft", 5, 5), ("soft_four", 6, 4)]
)
def test_sync_all_keeps_cores_in_step(name, blocks, cores):
    ran = run(name, blocks, np.arange(cores))
    assert (ran["values"] == np.roll(np.arange(cores), -3)).all()


def test_soft_sync_all_waits_for_the_same_round_of_each_core():
    program = run("soft", 3, np.arange(3)).program
    waits = program.instructions["opcode"] == Opcode.WAIT_FOR
    links = program.instructions["link"][waits].reshape(3, 6, 3)  # By core, round and core waited for.
    assert (links == links[0]).all() and (np.diff(links[0], axis=0) > 0).all()
    assert (program.core_of()[links] == [0, 1, 2]).all()


def test_hard_sync_all_needs_a_signal_from_each_core():
    assert pair_flags(run("hard", 5, np.arange(5)).program).signals_needed.tolist() == [5] * 6


@pytest.mark.parametrize(
    ("name", "order"), [("backwards", [2, 1, 0]), ("turns", [0, 1, 2, 0, 1, 2]), ("groups", [1, 2, 0])]
)
def test_signals_order_the_cores(name, order):
    assert run(name, 3, np.zeros(len(order) + 1))["values"][1:].tolist() == order


@pytest.mark.parametrize(
    ("name", "blocks", "flag", "rule", "text", "line"),
    [
        ("hard", 49, 0, "deadlock", "runs only 48 at a time", "SyncAll();"),
        ("mixed", 25, 0, "deadlock", "runs only 24 at a time", "SyncAll<false>"),
        ("soft", 49, 0, "deadlock", "runs only 48 at a time", "SyncAll(w.gm, w.ub);"),
        ("forgotten", 2, 0, "deadlock", "IBSet", "IBWait(w.gm, w.ub, 0, 0)"),
        ("forgotten", 2, 1, "uninitialized", "must start as zeros", "IBWait(w.gm, w.ub, 0, 0)"),
    ],
)
def test_a_wait_that_cannot_work_is_reported(name, blocks, flag, rule, text, line):
    fault = run(name, blocks, np.zeros(80), flag, may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == (rule, KERNELS.line_of(line))
    assert text in fault.message


def test_init_output_fills_exactly_its_range():
    assert run("preset", 1, np.zeros(20004))["values"].tolist() == [0, *[7] * 20001, 0, 0]
