#include "matmul/scoreboard.h"

#include <algorithm>

#include "npulens/queues.h"

namespace npulens::matmul {
namespace {

// Two buffers each of A and B. The rest of a pipe pair's ids are left to the kernel's own queues.
constexpr size_t kMostUnawaited = 4;

}  // namespace

void Handoff::signal() {
  if (unawaited_events_.size() == kMostUnawaited) await(signalled_ - kMostUnawaited + 1);
  unawaited_events_.push_back(allocate_event(source_, target_));
  set_flag(source_, target_, unawaited_events_.back());
  ++signalled_;
}

void Handoff::await(uint64_t ticket) {
  if (ticket > signalled_) signal();
  while (signalled_ - unawaited_events_.size() < ticket) {
    wait_flag(source_, target_, unawaited_events_.front());
    release_event(source_, target_, unawaited_events_.front());
    unawaited_events_.pop_front();
  }
}

Block* Scoreboard::find(const Tag& tag) {
  if (!tag.generation) return nullptr;
  for (Block& block : blocks_)
    if (block.tag.generation == tag.generation && block.tag.outer == tag.outer && block.tag.k == tag.k)
      return &block;
  return nullptr;
}

Block& Scoreboard::claim(uint32_t address, uint32_t bytes, const Tag& tag, bool unit_flagged) {
  blocks_.remove_if([&](const Block& old) {
    if (old.address >= address + bytes || address >= old.address + old.bytes) return false;
    if (!(unit_flagged && old.unit_flagged)) emptied.await(old.emptied_ticket);
    return true;
  });
  return blocks_.emplace_back(Block{address, bytes, tag, filled.ticket(), 0, unit_flagged});
}

uint32_t SharedSpace::largest_bytes() const {
  const Arena& arena = pipe_arena(memory_);
  if (start_ == end_ || arena.next < end_) return arena.end - arena.next;
  return arena.next == end_ ? arena.end - start_ : std::max(arena.end - arena.next, end_ - start_);
}

uint32_t SharedSpace::reserve(uint64_t bytes, const char* remedy) {
  Arena& arena = pipe_arena(memory_);
  const uint32_t alignment = memory_ == Memory::kL0C ? 1024 : kBlockBytes;
  if (start_ == end_ || arena.next < end_) start_ = end_ = arena.next = round_up(arena.next, alignment);
  const bool last_taken = arena.next == end_;
  if (!can_hold(bytes))
    fault("capacity", "Matmul needs %lu bytes of %s, but %u of the %lu that %s has are free. %s", bytes,
          name_of(memory_), largest_bytes(), chip().capacity_bytes(memory_), chip().name, remedy);
  uint64_t address = round_up(arena.next, alignment);
  if (address + bytes > arena.end) address = start_;
  if (address + bytes > arena.next) arena.next = address + bytes;
  if (last_taken) end_ = arena.next;
  return address;
}

}  // namespace npulens::matmul
