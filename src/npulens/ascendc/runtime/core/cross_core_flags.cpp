// Flags between cores. A set is delivered, once all that take part have made it, to each core that may wait.
#include <utility>

#include "core.h"

namespace npulens {

namespace {

constexpr uint32_t kEvents = 16;

// Those of mode 4 are apart from the others, and a cube core has a set of them for each vector core.
constexpr uint32_t private_flag(uint32_t event) { return kEvents + event; }

void require_event(CrossCoreScope scope, uint32_t event) {
  if (is_coupled())
    fault("bad-argument", "%s has no cross-core flags. Use the SyncAll that takes workspaces, or IBSet.",
          chip().name);
  if (scope != CrossCoreScope::kOneVector) {
    if (event < kEvents) return;
    fault("bad-argument", "%u is no cross-core flag id: they run from 0 to %u.", event, kEvents - 1);
  }
  if (!is_dav_3510() || running.kernel_kind != KernelKind::kMix)
    fault("bad-argument", "Cross-core mode 4 needs a __mix__ kernel on dav-3510.");
  const uint32_t count = kEvents * (running.kind == CoreKind::kCube ? running.vectors_per_block : 1);
  if (event >= count)
    fault("bad-argument", "%u is no flag id of mode 4: on this core they run from 0 to %u.", event,
          count - 1);
}

// The cube core of dav-3510 writes into UB, and kernels count on a vector core to be done with one tile
// before the next arrives. So a core that has been signalled gets its turn at once.
void give_way() {
  if (!is_dav_3510()) return;
  block_until("its turn", [resumed = false]() mutable { return std::exchange(resumed, true); });
}

std::vector<Core*> cores_in(CrossCoreScope scope, CoreKind kind) {
  Launch& launch = *current_launch;
  const bool whole_chip = scope == CrossCoreScope::kSameKind;
  Core* const first = launch.cores_of(whole_chip ? 0 : running.block);
  std::vector<Core*> cores;
  for (Core* core = first; core != first + (whole_chip ? launch.cores.size() : launch.cores_per_block);
       ++core)
    if (core->row.kind == kind) cores.push_back(core);
  return cores;
}

void deliver(Core& waiter, uint32_t flag, CrossCoreScope scope) {
  if (waiter.fiber) waiter.fiber->signals[flag].push_back(scope);
}

void signal_one(uint32_t event) {
  Core* const block = current_launch->cores_of(running.block);
  deliver(block[running.kind == CoreKind::kCube ? 1 + event / kEvents : 0],
          private_flag(running.sub_block * kEvents + event % kEvents), CrossCoreScope::kOneVector);
  give_way();
}

void signal_together(CrossCoreScope scope, uint32_t event) {
  const uint32_t block = scope == CrossCoreScope::kSameKind ? 0 : running.block;
  auto& sets = current_launch->gathering[{scope, event, running.kind, block}];
  ++sets[current_core->index];
  if (sets.size() < cores_in(scope, running.kind).size()) return;
  for (auto each = sets.begin(); each != sets.end();)
    each = --each->second ? std::next(each) : sets.erase(each);
  const bool crosses_kinds = scope == CrossCoreScope::kBlock;
  for (Core* waiter : cores_in(scope, crosses_kinds ? other_than(running.kind) : running.kind))
    deliver(*waiter, event, scope);
  if (crosses_kinds) give_way();
}

// False if it is stuck behind a wait.
bool issue_flag(Opcode opcode, CrossCoreScope scope, Pipe pipe, uint32_t event) {
  require_event(scope, event);
  Instruction flag = instruction(opcode, pipe);
  flag.count = uint32_t(scope);
  flag.event = event;
  return issue(flag);
}

}  // namespace

void require_all_blocks_running() {
  this_core();
  const Launch& launch = *current_launch;
  if (running.block_dim > launch.slot_count)
    fault("deadlock",
          "This waits for all %u blocks, but %s runs only %u at a time, so the rest never start. Launch at "
          "most %u.",
          running.block_dim, chip().name, launch.slot_count, launch.slot_count);
}

void set_cross_core(CrossCoreScope scope, Pipe pipe, uint32_t event) {
  this_core();
  require_one_pipe(pipe);
  if (scope > CrossCoreScope::kBlock && scope != CrossCoreScope::kOneVector)
    fault("bad-argument", "%d is no cross-core mode: they are 0, 1, 2 and 4.", int(scope));
  if (is_foreign(pipe)) return;
  if (scope == CrossCoreScope::kSameKind) require_all_blocks_running();
  if (!issue_flag(Opcode::kSetCrossCore, scope, pipe, event)) return;
  scope == CrossCoreScope::kOneVector ? signal_one(event) : signal_together(scope, event);
}

void wait_cross_core(uint32_t event, Pipe pipe, CrossCoreScope scope) {
  this_core();
  if (!is_dav_3510() || pipe == Pipe::kAll) pipe = Pipe::kS;
  if (is_foreign(pipe)) return;
  const bool with_one = scope == CrossCoreScope::kOneVector;
  issue_flag(Opcode::kWaitCrossCore, with_one ? scope : CrossCoreScope::kBlock, pipe, event);
  open_wait(with_one ? private_flag(event) : event);
}

}  // namespace npulens
