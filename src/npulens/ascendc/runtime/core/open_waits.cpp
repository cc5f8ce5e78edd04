// On dav-3510 a wait for another core holds one pipe, and the scalar unit goes on issuing to the others:
//
//   CrossCoreWaitFlag<4, PIPE_V>(1);    // The cube core sets this only after it has had flag 0.
//   DataCopy(l1, ub, count);
//   CrossCoreSetFlag<4, PIPE_MTE3>(0);
//   Add(...);
//
// Values are computed in program order, so a core stops at its wait for as long as any other can run. Only
// then does it go on with the wait left *open*, up to the first work for a pipe that the wait holds, itself
// or through flags. If all stand still again, it leaves that work out, to learn whether the wait can ever
// end: if not, that is a deadlock, and if so, the kernel may be sound but its values cannot be computed.
#include <optional>

#include "core.h"
#include "npulens/side_tables.h"

namespace npulens {

namespace {

// The first wait whose core signalled another after it had left out work.
struct Overtaken : std::optional<Instruction> {};

constexpr uint32_t bit_of(Pipe pipe) { return pipe == Pipe::kAll ? ~0u : 1u << int(pipe); }

// A mutex is not unlocked towards any one pipe.
OpenWait::Flag flag_of(const Instruction& flag, Pipe source, Pipe target) {
  return {source, has(flag.mode, Mode::kMutex) ? Pipe::kAll : target, flag.event};
}

// Ends the waits whose signals have come. One that work was left out for stays, to be refused.
void settle(Core& core) {
  auto& waits = core.fiber->open_waits;
  for (auto wait = waits.begin(); wait != waits.end();) {
    auto& signals = core.fiber->signals[wait->signal];
    if (signals.empty() || wait->has_left_out_work) {
      wait++->is_signalled |= !signals.empty();
      continue;
    }
    core.instructions[wait->index].count = uint32_t(signals.front());
    signals.pop_front();
    wait = waits.erase(wait);
  }
}

// The oldest wait that holds the pipe, if any does.
OpenWait* holder_of(Core& core, Pipe pipe) {
  settle(core);
  for (OpenWait& wait : core.fiber->open_waits)
    if (wait.pipes & bit_of(pipe)) return &wait;
  return nullptr;
}

bool is_resolved(Core& core, Pipe pipe) {
  const OpenWait* const holder = holder_of(core, pipe);
  return !holder || holder->is_signalled;
}

// False if the pipe is still held when the core's patience is spent.
bool await_pipe(Pipe pipe, Patience patience) {
  Core& core = *current_core;
  block_while_others_run(patience, [&] { return is_resolved(core, pipe); });
  const OpenWait* const holder = holder_of(core, pipe);
  if (!holder || !holder->is_signalled) return !holder;
  const Instruction wait = launch_state<Overtaken>().value_or(core.instructions[holder->index]);
  attribute_to(wait.stack);
  fault("unsupported",
        "This wait holds only PIPE_%s, and the other core needs calls that come after the work behind it. A "
        "board runs those first, but npulens computes values in program order. Move the wait and its work "
        "after those calls.",
        name_of(wait.pipe));
}

}  // namespace

void open_wait(uint32_t signal) {
  Core& core = *current_core;
  const Pipe pipe = core.instructions.back().pipe;
  core.fiber->open_waits.push_back({uint32_t(core.instructions.size() - 1), signal, bit_of(pipe)});
  pipe == Pipe::kS ? finish_open_waits(pipe) : void(await_pipe(pipe, Patience::kOtherPipes));
}

void finish_open_waits(Pipe pipe) {
  Core& core = *current_core;
  if (await_pipe(pipe, Patience::kLast)) return;
  const Instruction& wait = core.instructions[holder_of(core, pipe)->index];
  attribute_to(wait.stack);
  fault_in_deadlock(("cross-core flag " + std::to_string(wait.event)).c_str());
}

bool reach_pipe(Pipe pipe) {
  Core& core = this_core();
  if (core.fiber->open_waits.empty() || await_pipe(pipe, Patience::kLeavingOut)) return true;
  for (OpenWait& wait : core.fiber->open_waits) wait.has_left_out_work |= bool(wait.pipes & bit_of(pipe));
  return false;
}

bool follow_open_waits(const Instruction& issued, size_t operand_count) {
  const Pipe pipe = issued.pipe;
  for (OpenWait& wait : current_core->fiber->open_waits) {
    if (issued.opcode == Opcode::kSetFlag && wait.pipes & bit_of(pipe))
      wait.flags.insert(flag_of(issued, pipe, issued.peer_pipe));
    if (issued.opcode == Opcode::kWaitFlag && wait.flags.erase(flag_of(issued, issued.peer_pipe, pipe)))
      wait.pipes |= bit_of(pipe);
  }
  if (pipe == Pipe::kS || pipe == Pipe::kAll) return finish_open_waits(pipe), true;
  if (issued.opcode != Opcode::kSetCrossCore) return !operand_count || reach_pipe(pipe);
  if (!reach_pipe(pipe)) return false;
  Overtaken& overtaken = launch_state<Overtaken>();
  for (const OpenWait& wait : current_core->fiber->open_waits)
    if (wait.has_left_out_work && !overtaken) overtaken.emplace(current_core->instructions[wait.index]);
  return true;
}

}  // namespace npulens
