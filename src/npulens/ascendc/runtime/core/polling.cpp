// A loop with no count that only reads flags in GM or the SSBuffer until another core changes them:
//
//   while (ReadGmByPassDCache(flag) != 1) {}
//
// How often it turns here says nothing of a board. So when its turns repeat, the other cores run and those
// turns are taken back; and the read that sees a flag is recorded as a wait on whoever wrote it.
#include <cstring>

#include "basic/cache.h"
#include "core.h"
#include "simt/hooks.h"

namespace npulens {

namespace {

constexpr uint32_t kTurnsToSuspect = 4, kLargestFlagBytes = 256, kMostFlags = 256;
// A loop may be counting its turns towards a time-out, so it is given this many once nobody else can run.
constexpr uint32_t kTurnsToGiveUp = 1'000'000;

bool same(const std::vector<Range>& one, const std::vector<Range>& other) {
  return std::equal(one.begin(), one.end(), other.begin(), other.end(),
                    [](Range a, Range b) { return a.begin == b.begin && a.end == b.end; });
}

std::string contents_of(const std::vector<Range>& ranges) {
  std::string bytes;
  for (const Range range : ranges) bytes.append((const char*)range.begin, range.size());
  return bytes;
}

// True if another core changed one; false if the others have all ended or are waiting too.
bool wait_for_change(const std::vector<Range>& ranges) {
  const std::string before = contents_of(ranges);
  return block_while_others_run(Patience::kPolling, [&] { return contents_of(ranges) != before; });
}

void take_back_to(size_t instruction_count) {
  Core& core = *current_core;
  if (instruction_count >= core.instructions.size()) return;
  core.operands.resize(core.instructions[instruction_count].first_operand);
  core.instructions.resize(instruction_count);
  while (!core.links.empty() && core.links.back().first >= instruction_count) core.links.pop_back();
}

// A cached read would never see the flag change, so a loop of those is no wait.
bool is_fresh(Pipe pipe, Mode mode) {
  const Core& core = *current_core;
  return pipe != Pipe::kS || has(mode, Mode::kDcacheBypass) ||
         (!core.instructions.empty() && core.instructions.back().opcode == Opcode::kDcacheFlush);
}

}  // namespace

void watch_turn() {
  if (!current_core) return;
  if (simt::detached_blocks) simt::run_detached();
  Core& core = *current_core;
  Poll& poll = core.fiber->poll;
  if (poll.looping && poll.flags.empty()) return;
  if (!poll.looping || !same(poll.flags, poll.last_flags)) {
    poll.repeats = 0;
    poll.first_turn_start = poll.turn_start;
  } else if (++poll.repeats == kTurnsToSuspect && wait_for_change(poll.flags)) {
    take_back_to(poll.first_turn_start);
    poll.flags.clear();
  } else if (poll.repeats == kTurnsToGiveUp && poll.fresh) {
    fault("deadlock", "This loop polls %s for ever: every other core has ended or is waiting too.",
          name_of(memory_of((void*)poll.flags[0].begin)));
  }
  poll.last_flags = std::move(poll.flags);
  poll.flags.clear();
  if (!poll.looping) poll.last_flags.clear();
  poll.looping = true;
}

void stop_watching() {
  Poll& poll = current_core->fiber->poll;
  poll.looping = false;
  poll.flags.clear();
}

void watch_read(Range range, Pipe pipe, Mode mode) {
  Core& core = *current_core;
  Poll& poll = core.fiber->poll;
  if (!poll.looping) return;
  if (range.size() > kLargestFlagBytes || poll.flags.size() == kMostFlags) return stop_watching();
  // What is open will be recorded first, and is no part of this turn.
  if (poll.flags.empty()) poll.turn_start = core.instructions.size() + core.fiber->sites.size();
  poll.flags.push_back(range);
  if (!(poll.fresh = is_fresh(pipe, mode))) return;
  const auto& writes = current_launch->small_writes;
  const auto line = writes.find(range.begin / kCacheLineBytes);
  if (line == writes.end()) return;
  for (const SharedWrite& write : line->second)
    if (write.writer.core != core.index && write.range.overlaps(range)) wait_for(pipe, write.writer);
}

void note_small_write(const SharedWrite& write) {
  if (write.range.size() > kLargestFlagBytes) return;
  for (uint64_t line = write.range.begin / kCacheLineBytes; line * kCacheLineBytes < write.range.end;
       ++line) {
    auto& writes = current_launch->small_writes[line];
    if (writes.size() == kMostFlags) writes.clear();
    const auto own = std::find_if(writes.begin(), writes.end(), [&](const SharedWrite& each) {
      return each.writer.core == write.writer.core && write.range.holds(each.range);
    });
    (own == writes.end() ? writes.emplace_back() : *own) = write;
  }
}

}  // namespace npulens
