// Synchronisation between cores.
//
// A flag in GM is one block, which a core writes from UB and others poll. Polling is recorded as a wait for
// the write, and then one read. A fast core may have written its flag again by the time a slow one looks, so
// every write is remembered, and a wait is for the nth.
#include "basic/cross_core.h"

#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "core/core.h"

namespace npulens {
namespace {

// The flag ids that the documentation reserves for SyncAll.
constexpr uint32_t kCubesMeet = 11, kVectorsArrive = 12, kVectorsLeave = 13, kVectorsMeet = 14;
// GroupBarrier keeps this much at the end of UB.
constexpr uint32_t kGroupScratchBytes = 1600;

std::vector<Link>& writes_of(Place flag) {
  this_core();
  return current_launch->flag_writes[flag.data];
}

// How many times this core has waited, by workspace.
struct Rounds : std::map<const void*, size_t> {};

uint32_t vector_cores() { return AscendC::GetBlockNum() * AscendC::GetTaskRatio(); }

// False on a cube core, which skips these calls.
bool takes_part(Place flags, Place scratch) {
  if (!has_vector_unit()) return false;
  require_place("The workspace of the flags", flags, Memory::kGm);
  require_place("The scratch tensor of the flags", scratch, Memory::kUb);
  require_all_blocks_running();
  return true;
}

void write_flag(Place flag, Place scratch, int32_t value) {
  barrier(Pipe::kAll);
  scalar_access(scratch.data, kBlockBytes, scratch.buffer, Access::kWrite);
  std::memset(scratch.data, 0, kBlockBytes);
  *scratch.as<int32_t>() = value;
  order(Pipe::kS, Pipe::kMte3);
  const AtomicOp atomic_op = std::exchange(core_state<TransferRegisters>().atomic_op, AtomicOp::kNone);
  copy(flag, scratch, DType::kInt32, {1, kBlockBytes, 0, 0}, Mode::kSignal);
  core_state<TransferRegisters>().atomic_op = atomic_op;
  writes_of(flag).push_back(last_issued());
  barrier(Pipe::kAll);
}

void count_up(Place flag, Place scratch) { write_flag(flag, scratch, writes_of(flag).size() + 1); }

// Holds the core until each of `count` flags has been written `times` times.
void poll(const char* what, Place flags, uint32_t count, uint32_t stride, size_t times, Place scratch) {
  barrier(Pipe::kAll);
  for (uint32_t i = 0; i < count && times; ++i) {
    const std::vector<Link>& writes = writes_of(flags + i * stride);
    block_until(what, [&] { return writes.size() >= times; });
    wait_for(Pipe::kMte2, writes[times - 1]);
  }
  copy(scratch, flags, DType::kInt32, {count, kBlockBytes, stride, kBlockBytes}, Mode::kSignal);
  barrier(Pipe::kAll);
}

Place group_scratch() {
  return on_chip(Memory::kUb, chip().capacity_bytes(Memory::kUb) - kGroupScratchBytes);
}

void require_index(const char* name, int64_t index, uint32_t count) {
  if (index < 0 || index >= count)
    fault("bad-argument", "%s is %d, but must be from 0 to %d.", name, int(index), int(count) - 1);
}

void meet(CrossCoreScope scope, Pipe pipe, uint32_t set_event, uint32_t wait_event, Pipe held = Pipe::kAll) {
  set_cross_core(scope, pipe, set_event);
  wait_cross_core(wait_event, held);
}

}  // namespace

void sync_all(bool vectors_only, Pipe trigger, Pipe held) {
  const bool is_vector = has_vector_unit(), is_mix = running.kernel_kind == KernelKind::kMix;
  if (vectors_only && !is_vector) return;
  if (!vectors_only && is_vector && !is_mix)
    fault("deadlock", "SyncAll<false> waits for cube cores, but this kernel has none. Use SyncAll().");
  require_all_blocks_running();
  if (trigger == Pipe::kAll) barrier(Pipe::kAll);
  const Pipe pipe = trigger == Pipe::kAll ? Pipe::kMte3 : trigger;
  if (vectors_only) return meet(CrossCoreScope::kSameKind, pipe, kVectorsMeet, kVectorsMeet, held);
  if (is_vector) return meet(CrossCoreScope::kBlock, pipe, kVectorsArrive, kVectorsLeave);
  if (is_mix) wait_cross_core(kVectorsArrive);
  meet(CrossCoreScope::kSameKind, Pipe::kFix, kCubesMeet, kCubesMeet);
  if (is_mix) set_cross_core(CrossCoreScope::kBlock, Pipe::kFix, kVectorsLeave);
}

void sync_all_through_memory(Place flags, Place scratch, int32_t cores) {
  if (!takes_part(flags, scratch)) return;
  require_index("usedCores", cores, vector_cores() + 1);
  if (!cores) cores = vector_cores();
  if (AscendC::GetBlockIdx() >= cores) return;
  const Place own = flags + AscendC::GetBlockIdx() * kBlockBytes;
  poll("its own flag", own, 1, kBlockBytes, 0, scratch);
  count_up(own, scratch);
  poll("the other cores to reach SyncAll", flags, cores, kBlockBytes, writes_of(own).size(), scratch);
}

void flip_flag(Place flags, Place scratch, bool vectors_only, int32_t block, int32_t event, bool raise) {
  if (!takes_part(flags, scratch)) return;
  require_index("blockIdx", block, vector_cores());
  const Place flag =
      flags + (int64_t(running.block_dim) * (vectors_only ? 1 : 2) * event + block) * kBlockBytes;
  const std::vector<Link>& writes = writes_of(flag);
  const char* what = raise ? "IBWait to take the earlier IBSet" : "IBSet";
  if (writes.empty() && is_device_range(flag.data, kBlockBytes) && *flag.as<int32_t>())
    fault("uninitialized", "The workspace of IBSet and IBWait must start as zeros, but this flag holds %d.",
          *flag.as<int32_t>());
  block_until(what, [&] { return writes.size() % 2 != raise; });
  poll(what, flag, 1, kBlockBytes, writes.size(), scratch);
  write_flag(flag, scratch, raise);
}

// Each core counts its turns in its own flag, after a first write that clears it.
void start_taking_turns(Place flags, Place scratch) {
  if (!takes_part(flags, scratch)) return;
  const Place own = flags + AscendC::GetBlockIdx() * kBlockBytes;
  if (writes_of(own).empty()) write_flag(own, scratch, 0);
}

void wait_for_turn(Place flags, Place scratch) {
  if (!takes_part(flags, scratch)) return;
  const int64_t core = AscendC::GetBlockIdx();
  const size_t writes = writes_of(flags + core * kBlockBytes).size();
  if (!writes) fault("bad-argument", "WaitPreBlock needs an InitDetermineComputeWorkspace before it.");
  // The first core follows the last one's previous turn.
  const Place before = flags + ((core ? core : vector_cores()) - 1) * kBlockBytes;
  poll("NotifyNextBlock on the previous block", before, 1, kBlockBytes, writes + (core != 0), scratch);
}

void pass_turn(Place flags, Place scratch) {
  if (!takes_part(flags, scratch)) return;
  const Place own = flags + AscendC::GetBlockIdx() * kBlockBytes;
  write_flag(own, scratch, writes_of(own).size());
}

void Group::Arrive(uint32_t arriveIndex) {
  if (!takes_part(flags_, group_scratch())) return;
  require_index("arriveIndex", arriveIndex, arrivers_);
  count_up(flags_ + arriveIndex * kFlagBytes, group_scratch());
}

void Group::Wait(uint32_t waitIndex) {
  if (!takes_part(flags_, group_scratch())) return;
  require_index("waitIndex", waitIndex, waiters_);
  poll("Arrive on its GroupBarrier", flags_, arrivers_, kFlagBytes, ++core_state<Rounds>()[flags_.data],
       group_scratch());
}

}  // namespace npulens
