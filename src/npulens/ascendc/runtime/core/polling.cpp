// A loop that reads one place in GM until another core changes it. How often it turns here says nothing of a
// board, so its turns are taken back and one wait on the writer is recorded in their place.
#include <cstring>

#include "core.h"

namespace npulens {

namespace {

constexpr uint32_t kReadsToSuspect = 16, kLargestPollBytes = 4096;

// True if another core changed the range; false if the others have all ended or are waiting too.
bool wait_for_change(Range range) {
  const std::string before((const char*)range.begin, range.size());
  const auto changed = [&] { return std::memcmp(before.data(), (void*)range.begin, range.size()) != 0; };
  Fiber& fiber = *current_core->fiber;
  fiber.polling = true;
  block_until("a value in GM", [&] { return !fiber.polling || changed(); });
  fiber.polling = false;
  return changed();
}

void take_back_to(size_t instruction_count) {
  Core& core = *current_core;
  if (instruction_count >= core.instructions.size()) return;
  core.operands.resize(core.instructions[instruction_count].first_operand);
  core.instructions.resize(instruction_count);
}

// Only a loop that waits on nothing else, and that no other core can have linked to, may be taken back.
bool is_plain_since(size_t instruction_count) {
  const auto& instructions = current_core->instructions;
  return std::none_of(instructions.begin() + std::min(instruction_count, instructions.size()),
                      instructions.end(), [](const Instruction& each) {
                        return each.opcode == Opcode::kSetCrossCore ||
                               each.opcode == Opcode::kWaitCrossCore || each.opcode == Opcode::kWaitFor ||
                               each.opcode == Opcode::kLibraryCall;
                      });
}

}  // namespace

void watch_for_polling(Range range, Access access, Pipe pipe) {
  Core& core = *current_core;
  Poll& poll = core.fiber->poll;
  if (access != Access::kRead || range.size() > kLargestPollBytes) {
    poll = {};
  } else if (range.begin != poll.range.begin || range.end != poll.range.end) {
    // The open sites will be recorded first, and are no part of the loop.
    poll = {range, 1, core.instructions.size() + core.fiber->sites.size()};
  } else if (++poll.reads == kReadsToSuspect && is_plain_since(poll.instruction_count) &&
             wait_for_change(range)) {
    take_back_to(poll.instruction_count);
    if (const Link writer = last_writer((void*)range.begin, range.size()); writer.core != kNone)
      wait_for(pipe, writer);
    poll = {range, 1, core.instructions.size()};
  }
}

}  // namespace npulens
