// Flags and barriers within a core, and flags between cores.
#include <utility>

#include "core.h"

namespace npulens {

namespace {

struct EventIds {
  uint64_t taken[kPipeCount][kPipeCount] = {};
};

void require_one(Pipe pipe) {
  if (pipe >= Pipe::kAll)
    fault("bad-argument", "A flag is set on one pipe, for one other. PIPE_ALL is only for barriers.");
}

void issue_flag(Opcode opcode, Pipe pipe, Pipe peer, uint32_t event, Origin origin) {
  if (is_foreign(peer)) return;
  require_one(std::max(pipe, peer));
  if (event >= 64) fault("bad-argument", "%d is no event id: they run from 0 to 7.", int(event));
  Instruction flag = instruction(opcode, pipe);
  flag.peer_pipe = peer;
  flag.event = event;
  flag.origin = origin;
  issue(flag);
}

uint32_t cross_core_event(uint32_t event) {
  if (is_coupled())
    fault("bad-argument", "%s has no cross-core flags. Use the SyncAll that takes workspaces, or IBSet.",
          chip().name);
  if (event >= kCrossCoreEvents)
    fault("bad-argument", "%u is no cross-core flag id: they run from 0 to %d.", event, kCrossCoreEvents - 1);
  return event;
}

// A flag of mode 4, by the cube core's number for it.
uint32_t private_flag(uint32_t event) {
  if (!is_dav_3510() || running.kernel_kind != KernelKind::kMix)
    fault("bad-argument", "Cross-core mode 4 needs a __mix__ kernel on dav-3510.");
  const uint32_t count = kCrossCoreEvents * (running.kind == CoreKind::kCube ? running.vectors_per_block : 1);
  if (event >= count)
    fault("bad-argument", "%u is no flag id of mode 4: on this core they run from 0 to %u.", event,
          count - 1);
  return event + running.sub_block * kCrossCoreEvents;
}

// How many sets of it, by this kind of core, have yet to be waited for.
uint32_t& unawaited_sets(CoreKind setter, uint32_t flag) {
  return current_launch->gathering[{CrossCoreScope::kOneVector, flag, setter, running.block}][0];
}

CoreKind other_kind() { return running.kind == CoreKind::kCube ? CoreKind::kVector : CoreKind::kCube; }

// The cube core of dav-3510 writes into UB, and kernels count on a vector core to be done with one tile
// before the next arrives. So a core that has been signalled gets its turn at once.
void give_way() {
  if (!is_dav_3510()) return;
  block_until("its turn", [resumed = false]() mutable { return std::exchange(resumed, true); });
}

std::vector<Core*> cores_of(CoreKind kind, CrossCoreScope scope) {
  Launch& launch = *current_launch;
  const bool whole_chip = scope == CrossCoreScope::kSameKind;
  Core* const first = launch.cores.data() + (whole_chip ? 0 : running.block * launch.cores_per_block);
  std::vector<Core*> cores;
  for (Core* core = first; core != first + (whole_chip ? launch.cores.size() : launch.cores_per_block);
       ++core)
    if (core->row.kind == kind) cores.push_back(core);
  return cores;
}

}  // namespace

void set_flag(Pipe source, Pipe target, uint32_t event, Origin origin) {
  issue_flag(Opcode::kSetFlag, source, target, event, origin);
}

void wait_flag(Pipe source, Pipe target, uint32_t event, Origin origin) {
  issue_flag(Opcode::kWaitFlag, target, source, event, origin);
}

void barrier(Pipe pipe, Origin origin) {
  Instruction barrier = instruction(Opcode::kBarrier, pipe);
  barrier.origin = origin;
  issue(barrier);
  note_barrier(pipe);
}

uint32_t fetch_event(Pipe source, Pipe target) {
  const uint64_t taken = core_state<EventIds>().taken[int(source)][int(target)];
  if (!~taken)
    fault("capacity", "All event ids from %s to %s are in use. Release them, or use fewer buffers.",
          name_of(source), name_of(target));
  return __builtin_ctzll(~taken);
}

uint32_t allocate_event(Pipe source, Pipe target) {
  const uint32_t event = fetch_event(source, target);
  core_state<EventIds>().taken[int(source)][int(target)] |= uint64_t(1) << event;
  return event;
}

void release_event(Pipe source, Pipe target, uint32_t event) {
  core_state<EventIds>().taken[int(source)][int(target)] &= ~(uint64_t(1) << event % 64);
}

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
  Core& core = this_core();
  Launch& launch = *current_launch;
  require_one(pipe);
  if (scope > CrossCoreScope::kBlock && scope != CrossCoreScope::kOneVector)
    fault("bad-argument", "%d is no cross-core mode: they are 0, 1, 2 and 4.", int(scope));
  if (is_foreign(pipe)) return;
  const bool whole_chip = scope == CrossCoreScope::kSameKind;
  if (whole_chip) require_all_blocks_running();
  Instruction set = instruction(Opcode::kSetCrossCore, pipe);
  set.count = uint32_t(scope);
  set.event = scope == CrossCoreScope::kOneVector ? event : cross_core_event(event);
  issue(set);
  if (scope == CrossCoreScope::kOneVector) {
    ++unawaited_sets(running.kind, private_flag(event));
    return give_way();
  }

  auto& sets = launch.gathering[{scope, event, running.kind, whole_chip ? 0 : running.block}];
  ++sets[core.index];
  if (sets.size() < cores_of(running.kind, scope).size()) return;
  for (auto each = sets.begin(); each != sets.end();)
    each = --each->second ? std::next(each) : sets.erase(each);
  for (Core* waiter : cores_of(scope == CrossCoreScope::kBlock ? other_kind() : running.kind, scope))
    if (waiter->fiber) waiter->fiber->signals[event].push_back(scope);
  if (scope == CrossCoreScope::kBlock) give_way();
}

void wait_cross_core(uint32_t event, Pipe pipe, CrossCoreScope scope) {
  Core& core = this_core();
  if (!is_dav_3510() || pipe == Pipe::kAll) pipe = Pipe::kS;
  if (is_foreign(pipe)) return;
  const bool with_one = scope == CrossCoreScope::kOneVector;
  Instruction wait = instruction(Opcode::kWaitCrossCore, pipe);
  wait.count = uint32_t(with_one ? scope : CrossCoreScope::kBlock);
  wait.event = with_one ? event : cross_core_event(event);
  issue(wait);
  const std::string what = "cross-core flag " + std::to_string(event);
  if (with_one) {
    uint32_t& sets = unawaited_sets(other_kind(), private_flag(event));
    block_until(what.c_str(), [&] { return sets > 0; });
    return void(--sets);
  }
  auto& signals = core.fiber->signals[event];
  block_until(what.c_str(), [&] { return !signals.empty(); });
  core.instructions.back().count = uint32_t(signals.front());
  signals.pop_front();
}

void wait_for(Pipe pipe, Link link) {
  if (is_foreign(pipe) || link.core == kNone) return;
  issue(instruction(Opcode::kWaitFor, pipe));
  current_core->links.emplace_back(current_core->instructions.size() - 1, link);
}

}  // namespace npulens
