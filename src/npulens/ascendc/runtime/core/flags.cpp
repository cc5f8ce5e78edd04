// Flags and barriers within a core.
#include "core.h"

namespace npulens {

namespace {

struct EventIds {
  uint64_t taken[kPipeCount][kPipeCount] = {};
};

void issue_flag(Opcode opcode, Pipe pipe, Pipe peer, uint32_t event, Origin origin) {
  if (is_foreign(peer)) return;
  require_one_pipe(std::max(pipe, peer));
  if (event >= 64) fault("bad-argument", "%d is no event id: they run from 0 to 7.", int(event));
  Instruction flag = instruction(opcode, pipe);
  flag.peer_pipe = peer;
  flag.event = event;
  flag.origin = origin;
  issue(flag);
}

}  // namespace

void require_one_pipe(Pipe pipe) {
  if (pipe >= Pipe::kAll)
    fault("bad-argument", "A flag is set on one pipe, for one other. PIPE_ALL is only for barriers.");
}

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

void wait_for(Pipe pipe, Link link) {
  if (is_foreign(pipe) || link.core == kNone) return;
  issue(instruction(Opcode::kWaitFor, pipe));
  current_core->links.emplace_back(current_core->instructions.size() - 1, link);
}

}  // namespace npulens
