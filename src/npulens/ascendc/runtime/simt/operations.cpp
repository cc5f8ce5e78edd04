// What a running thread asks for: its place in the source, its warp and block, and special accesses.
#include <cstring>
#include <utility>

#include "basic/cache.h"
#include "block.h"
#include "core/core.h"
#include "hooks.h"
#include "watch.h"

namespace npulens::simt {

namespace {

constexpr uint64_t kTurn = uint64_t(1) << 32;

Warp& meet(const char* what, WarpOp operation, uint64_t offer) {
  this_thread(what);
  return Block::running->gather(operation, offer);
}

uint64_t bits_at(const volatile void* address, uint32_t bytes) {
  uint64_t bits = 0;
  if (bytes == 4)
    bits = *static_cast<const volatile uint32_t*>(address);
  else
    std::memcpy(&bits, const_cast<void*>(address), bytes);
  return bits;
}

}  // namespace

// ---- Paths ----

void reach(uint32_t position) {
  if (!Block::thread) return;
  uint64_t& level = Block::thread->path.innermost();
  level = level / kTurn * kTurn + position;
}

void converge(uint32_t position) {
  reach(position);
  if (Block::thread) Block::running->gather(WarpOp::kConverge, 0);
}

void next_turn() {
  if (!Block::thread) return;
  uint64_t& level = Block::thread->path.innermost();
  level = (level / kTurn + 1) * kTurn;
}

Scope::Scope() {
  if (!Block::thread) return;
  ++Block::thread->path.depth;
  Block::thread->path.innermost() = 0;
}

Scope::Scope(uint32_t position) {
  if (!Block::thread) return;
  reach(position);
  ++Block::thread->path.depth;
  Block::thread->path.innermost() = 0;
}

Scope::~Scope() {
  Thread* const self = Block::thread;
  if (!self || self->path.depth-- != self->polling_depth) return;
  self->polling_depth = 0;
  ++progress;
}

// ---- Warps and blocks ----

bool in_thread() { return Block::thread; }

uint32_t thread_rank() { return this_thread("A lane or a rank").rank; }

void synchronise(uint32_t first, uint32_t count) {
  this_thread("A barrier of threads");
  Block::running->synchronise(first, count);
}

void fence() {
  this_thread("A fence");
  Block::running->gather(WarpOp::kConverge, 0);
  if (watch::is_on) watch::fence();
}

uint32_t vote(bool predicate) {
  const Warp& warp = meet("A vote", WarpOp::kVote, predicate);
  uint32_t lanes = 0;
  for (uint32_t lane = 0; lane < kWarpLanes; ++lane) lanes |= uint32_t(warp.offers[lane]) << lane;
  return lanes;
}

uint64_t shuffle_bits(uint64_t bits, uint32_t source_lane) {
  return meet("A shuffle", WarpOp::kShuffle, bits).offers[source_lane % kWarpLanes];
}

// Neighbours are combined first, as on the device. The first lane to go on does it for all.
uint64_t reduce_bits(uint64_t bits, uint64_t (*combine)(uint64_t, uint64_t)) {
  Warp& warp = meet("A reduction", WarpOp::kReduce, bits);
  if (std::exchange(warp.is_reduced, true)) return warp.offers[0];
  uint32_t filled = warp.active;
  for (uint32_t step = 1; step < kWarpLanes; step *= 2)
    for (uint32_t lane = 0; lane < kWarpLanes; lane += 2 * step) {
      if (!(filled >> (lane + step) & 1)) continue;
      const uint64_t other = warp.offers[lane + step];
      warp.offers[lane] = filled >> lane & 1 ? combine(warp.offers[lane], other) : other;
      filled |= 1u << lane;
    }
  return warp.offers[0];
}

uint64_t broadcast_bits(uint64_t bits, uint32_t first, uint32_t count, uint32_t source_rank) {
  if (thread_rank() == first + source_rank) Block::running->exchange_slot(first) = bits;
  synchronise(first, count);
  bits = Block::running->exchange_slot(first);
  synchronise(first, count);
  return bits;
}

uint32_t count_votes(bool predicate, uint32_t first, uint32_t count) {
  if (thread_rank() == first) Block::running->exchange_slot(first) = 0;
  synchronise(first, count);
  Block::running->exchange_slot(first) += predicate;
  synchronise(first, count);
  const uint32_t votes = Block::running->exchange_slot(first);
  synchronise(first, count);
  return votes;
}

// ---- Memory ----

void discard_result() {
  if (Block::thread) Block::thread->discards_result = true;
}

uint64_t begin_atomic(const volatile void* address, uint32_t bytes, Atomic operation) {
  if (uint64_t(address) % bytes)
    fault("misaligned", "This atomic operation on %u bytes is %u past a multiple of %u.", bytes,
          uint32_t(uint64_t(address) % bytes), bytes);
  if (Thread* const self = Block::thread) {
    const bool result_used = !std::exchange(self->discards_result, false);
    if (watch::is_on) watch::atomic(uint64_t(address), bytes, operation, result_used);
  } else {
    begin_scalar_atomic((void*)address, bytes);
  }
  return bits_at(address, bytes);
}

void end_atomic(volatile void* address, uint32_t bytes, uint64_t bits) {
  if (!Block::thread) record_scalar_atomic((void*)address, bytes, bits != bits_at(address, bytes));
  if (bits == bits_at(address, bytes)) return;
  ++progress;
  std::memcpy(const_cast<void*>(address), &bits, bytes);
}

uint8_t* thread_stack() { return (uint8_t*)this_thread("A local address").stack.begin; }

bool is_on_thread_stack(const void* address) {
  return this_thread("A local address").stack.holds({uint64_t(address), uint64_t(address) + 1});
}

uint64_t clock() {
  static uint64_t readings = 0;
  return ++readings;
}

}  // namespace npulens::simt
