// Joins the threads' engine and the probes to the record of the running block.
#include "simt/observer.h"

#include <optional>

#include "block_record.h"
#include "core/core.h"
#include "npulens/side_tables.h"

namespace npulens {

namespace {

probe::BlockRecord* running_block;

struct CoreRecord {
  std::optional<probe::BlockRecord> block;
  uint32_t row;
  bool is_issued;

  // A launch that fails ends no block.
  ~CoreRecord() {
    if (block) block->release_sites();
    if (block && running_block == &*block) running_block = nullptr;
  }
};

// The probes have checked its bounds, each at its own line.
void issue_block(CoreRecord& core, const std::vector<Operand>& operands) {
  Instruction call = instruction(Opcode::kSimtVf, Pipe::kV);
  call.m = core.row;
  call.count = side_table<ThreadBlockRow>("thread_blocks")[core.row].thread_count;
  stop_watching();
  close_scalar_run();
  order_before(Pipe::kV, operands.data(), operands.size());
  append(call, operands.data(), operands.size(), current_stack());
  core.is_issued = true;
}

}  // namespace

void probe::note_step(Site& site, ThreadOp op, uint64_t address) {
  running_block ? running_block->step(site, op, address) : void(site.quota = 0);
}

void probe::note_access(Site& site, uint64_t address, Shape shape) {
  running_block ? running_block->access(site, address, shape) : void(site.quota = 0);
}

namespace simt::observer {

void block_begins(const BlockFacts& block) {
  CoreRecord& core = core_state<CoreRecord>();
  core.block.emplace(block.thread_count);
  core.row = side_table<ThreadBlockRow>("thread_blocks").add({block.thread_count, block.is_kernel});
  core.is_issued = false;
}

void threads_resume() { running_block = &*core_state<CoreRecord>().block; }

void threads_pause() { std::exchange(running_block, nullptr)->release_sites(); }

// The instruction has to come first, so it goes without a footprint.
void scalar_unit_goes_on() { issue_block(core_state<CoreRecord>(), {}); }

void block_ends() {
  CoreRecord& core = core_state<CoreRecord>();
  ThreadBlockRow& row = side_table<ThreadBlockRow>("thread_blocks")[core.row];
  const uint64_t capacity = chip().capacity_bytes(Memory::kUb);
  const uint64_t left_bytes = capacity - std::min<uint64_t>(shared_bytes(), capacity);
  row.dcache_bytes = std::clamp(left_bytes, simt::kLeastDataCacheBytes, simt::kMostDataCacheBytes);
  const std::vector<Operand> operands = core.block->finish(row);
  core.block.reset();
  if (!core.is_issued) issue_block(core, operands);
  for (const Operand& operand : operands)
    if (operand.access != Access::kRead && operand.memory == Memory::kGm)
      current_launch->stored.add(extent_of(operand));
}

void thread_runs(uint32_t rank) { running_block->switch_to(rank); }

void polled_in_vain() { running_block->discount_turn(); }

}  // namespace simt::observer
}  // namespace npulens
