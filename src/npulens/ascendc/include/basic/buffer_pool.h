// TBufPool, and the members that a user's own pool is given.
#pragma once

#include "basic/queue.h"

namespace npulens {

// InitBuffer and InitBufPool, for a TPipe or a pool: whatever has `Arena& arena(Memory)`.
template <class Owner>
class BufferSource {
 public:
  template <class Holder>
  bool InitBuffer(Holder& holder, uint8_t count, uint32_t bytes) {
    constexpr Memory memory = memory_at(Holder::kPosition);
    holder.adopt(init_slots(arena(memory), memory, count, bytes, Holder::kQueued), count);
    return true;
  }
  template <AscendC::TPosition position>
  bool InitBuffer(AscendC::TBuf<position>& buffer, uint32_t bytes) {
    return InitBuffer(buffer, 1, bytes);
  }

  // At places of the caller's own: a tuple of an address and a length for each buffer.
  template <class Holder, template <class...> class Tuple, class Address, class Length, class... More>
  bool InitBuffer(Holder& holder, const Tuple<Address, Length>& first, const More&... more) {
    constexpr uint32_t count = 1 + sizeof...(more);
    Slot* next = make_slots(count);
    holder.adopt(next, count);
    const auto place = [&, queue = next_queue_number()](const auto& span) {
      const auto [address, bytes] = span;
      place_slot(*next++, memory_at(Holder::kPosition), address, round_up(bytes, kBlockBytes), queue);
    };
    place(first), (place(more), ...);
    note_buffer_setup(count);
    return true;
  }

  template <class Pool>
  bool InitBufPool(Pool& pool, uint32_t bytes) {
    constexpr Memory memory = memory_at(Pool::kPosition);
    bytes = round_up(bytes, kBlockBytes);
    const uint32_t start = take(arena(memory), memory, bytes, "InitBufPool");
    pool.arena(memory) = {start, start, start + bytes};
    note_buffer_setup(1);
    return true;
  }
  template <class Pool, class Shared>
  bool InitBufPool(Pool& pool, uint32_t bytes, Shared& shared) {
    constexpr Memory memory = memory_at(Pool::kPosition);
    Arena room = shared.arena(memory);
    room.next = room.start;
    take(room, memory, round_up(bytes, kBlockBytes), "InitBufPool");
    pool.arena(memory) = {room.start, room.start, room.next};
    note_buffer_setup(1);
    return true;
  }

 private:
  Arena& arena(Memory memory) { return static_cast<Owner*>(this)->arena(memory); }
};

}  // namespace npulens

namespace AscendC {

template <TPosition position, uint32_t bufferLimit = 4>
class TBufPool : public npulens::BufferSource<TBufPool<position, bufferLimit>> {
 public:
  static constexpr TPosition kPosition = position;

  void Reset() {
    npulens::drain_all_slots();
    arena_.next = arena_.start;
  }
  npulens::Arena& arena(npulens::Memory) { return arena_; }

 private:
  npulens::Arena arena_;
};

}  // namespace AscendC

#define EXTERN_IMPL_BUFPOOL(Pool, position, bufferLimit)                                    \
 public:                                                                                    \
  static constexpr AscendC::TPosition kPosition = position;                                 \
  void Init() {                                                                             \
    npulens_slots_ = npulens::make_slots(bufferLimit);                                      \
    npulens_arena_.next = npulens_arena_.start;                                             \
    npulens_used_ = 0;                                                                      \
  }                                                                                         \
  void Reset() {                                                                            \
    npulens::drain_slots(npulens_slots_, bufferLimit);                                      \
    Init();                                                                                 \
  }                                                                                         \
  AscendC::TBufHandle GetBufHandle(uint8_t offset) {                                        \
    if (offset >= (bufferLimit))                                                            \
      npulens::fault("capacity", #Pool " was declared with %d buffers.", int(bufferLimit)); \
    return reinterpret_cast<AscendC::TBufHandle>(npulens_slots_ + offset);                  \
  }                                                                                         \
  uint32_t GetCurAddr() { return npulens_arena_.next; }                                     \
  void SetCurAddr(uint32_t address) { npulens_arena_.next = address; }                      \
  uint8_t GetCurBufSize() { return npulens_used_; }                                         \
  void SetCurBufSize(uint8_t count) { npulens_used_ = count; }                              \
  npulens::Arena& arena(npulens::Memory) { return npulens_arena_; }                         \
                                                                                            \
 private:                                                                                   \
  npulens::Arena npulens_arena_;                                                            \
  npulens::Slot* npulens_slots_ = nullptr;                                                  \
  uint8_t npulens_used_ = 0
