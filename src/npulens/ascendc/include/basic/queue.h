// TQueBind, TQue and TBuf.
#pragma once

#include "basic/tensor.h"

namespace npulens {

struct Route {
  AscendC::TPosition buffer;
  Pipe producer, consumer;
};

// Where a queue between two positions keeps its buffers, and which pipes fill and drain them.
constexpr Route route_between(AscendC::TPosition source, AscendC::TPosition target) {
  using P = AscendC::TPosition;
  const Memory from = memory_at(source), to = memory_at(target);
  if (from == Memory::kL0C) return {to == Memory::kL1 ? target : source, Pipe::kM, kResultPipe};
  if (to == Memory::kL0C) return {target, Pipe::kM, kResultPipe};
  if (to == Memory::kFb) return {target, Pipe::kFix, Pipe::kFix};
  if (to == Memory::kL1) return {target, from == Memory::kUb ? Pipe::kMte3 : Pipe::kMte2, Pipe::kMte1};
  if (to == Memory::kGm) return {source, from == Memory::kUb ? Pipe::kV : Pipe::kMte2, Pipe::kMte3};
  if (to != Memory::kUb) return {target, from == Memory::kGm ? Pipe::kMte2 : Pipe::kMte1, Pipe::kM};
  if (source == P::VECIN && target == P::VECOUT) return {target, Pipe::kMte2, Pipe::kMte3};
  if (source == P::VECOUT && target == P::VECIN) return {target, Pipe::kMte3, Pipe::kMte2};
  return {target, from == Memory::kGm ? Pipe::kMte2 : Pipe::kV, Pipe::kV};
}

// The positions that TQue<position> binds.
constexpr AscendC::TPosition source_for(AscendC::TPosition position) {
  using P = AscendC::TPosition;
  if (position == P::VECOUT || position == P::VECCALC || position == P::CO1) return position;
  if (position == P::CO2) return P::VECOUT;
  return memory_at(position) == Memory::kUb || memory_at(position) == Memory::kL1 ? P::GM : P::A1;
}
constexpr AscendC::TPosition target_for(AscendC::TPosition position) {
  using P = AscendC::TPosition;
  return position == P::VECOUT || position == P::CO1 || position == P::CO2 ? P::GM : position;
}

}  // namespace npulens

namespace AscendC {

using TBufHandle = uint8_t*;

// Hints to the vendor's compiler: none changes what a queue does on dav-2201.
struct TQueConfig {
  bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
  uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false, enableLoopQueue = false;
};

template <TPosition source, TPosition target, int32_t depth, auto mask = 0>
class TQueBind {
  static constexpr npulens::Route kRoute = npulens::route_between(source, target);

 public:
  static constexpr TPosition kPosition = kRoute.buffer;
  static constexpr bool kQueued = true;

  template <class T>
  LocalTensor<T> AllocTensor() {
    return tensor_in<T>(npulens::allocate_slot(queue_));
  }
  template <class T>
  void AllocTensor(LocalTensor<T>& tensor) {
    tensor = AllocTensor<T>();
  }

  template <class T>
  bool EnQue(const LocalTensor<T>& tensor) {
    npulens::enqueue_slot(queue_, tensor.slot(), kRoute.producer, kRoute.consumer);
    return true;
  }
  template <TPosition from, TPosition to, class T>
  bool EnQue(const LocalTensor<T>& tensor) {
    constexpr npulens::Route route = npulens::route_between(from, to);
    npulens::enqueue_slot(queue_, tensor.slot(), route.producer, route.consumer);
    return true;
  }

  template <class T = uint8_t>
  LocalTensor<T> DeQue() {
    return tensor_in<T>(npulens::dequeue_slot(queue_));
  }
  template <TPosition, TPosition, class T>
  LocalTensor<T> DeQue() {
    return DeQue<T>();
  }
  template <class T>
  void DeQue(LocalTensor<T>& tensor) {
    tensor = DeQue<T>();
  }

  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor) {
    npulens::free_slot(queue_, tensor.slot());
  }
  void FreeAllEvent() { npulens::drain_slots(queue_.slots, queue_.slot_count); }

  int32_t GetTensorCountInQue() const { return queue_.queued_count; }
  bool HasTensorInQue() const { return queue_.queued_count > 0; }
  bool VacantInQue() const { return GetTensorCountInQue() < depth; }
  bool HasIdleBuffer() const {
    for (uint32_t i = 0; i < queue_.slot_count; ++i)
      if (queue_.slots[i].state == npulens::Slot::State::kFree) return true;
    return false;
  }

  // For a user's own buffer pool.
  void InitStartBufHandle(TBufHandle first, uint8_t count, uint32_t) {
    adopt(reinterpret_cast<npulens::Slot*>(first), count);
    number_ = npulens::next_queue_number();
    npulens::note_buffer_setup(count);
  }
  template <class Pool>
  void InitBufHandle(Pool*, uint32_t, TBufHandle handle, uint32_t address, uint32_t bytes) {
    npulens::place_slot(*reinterpret_cast<npulens::Slot*>(handle), npulens::memory_at(kPosition), address,
                        bytes, number_);
  }

  void adopt(npulens::Slot* slots, uint32_t count) {
    queue_ = {kRoute.producer, kRoute.consumer, slots, count};
  }

 private:
  template <class T>
  static LocalTensor<T> tensor_in(npulens::Slot& slot) {
    return LocalTensor<T>(slot.place, slot.bytes, kPosition, &slot);
  }

  npulens::Queue queue_{kRoute.producer, kRoute.consumer};
  int32_t number_ = npulens::kNone;
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<npulens::source_for(position), npulens::target_for(position), depth, mask> {};

template <TPosition position, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<position, TPosition::TSCM, depth, mask>;

template <TPosition position = TPosition::LCM>
class TBuf {
 public:
  static constexpr TPosition kPosition = position;
  static constexpr bool kQueued = false;

  template <class T>
  LocalTensor<T> Get() const {
    if (!slot_) npulens::fault("queue-misuse", "This TBuf has no buffer. Call InitBuffer on it first.");
    return LocalTensor<T>(slot_->place, slot_->bytes, position, slot_);
  }
  template <class T>
  LocalTensor<T> Get(uint32_t elements) const {
    return GetWithOffset<T>(elements, 0);
  }
  template <class T>
  LocalTensor<T> GetWithOffset(uint32_t elements, uint32_t offset_bytes) const {
    LocalTensor<T> part = Get<uint8_t>()[offset_bytes].template ReinterpretCast<T>();
    part.SetSize(elements);
    return part;
  }
  // A TBuf is a queue underneath, and kernels use these two on it. It has no flags to set.
  template <class T>
  LocalTensor<T> AllocTensor() const {
    return Get<T>();
  }
  template <class T>
  void FreeTensor(const LocalTensor<T>&) const {}

  void InitStartBufHandle(TBufHandle first, uint8_t count, uint32_t) {
    adopt(reinterpret_cast<npulens::Slot*>(first), count);
    npulens::note_buffer_setup(count);
  }
  template <class Pool>
  void InitBufHandle(Pool*, uint32_t, TBufHandle handle, uint32_t address, uint32_t bytes) {
    npulens::place_slot(*reinterpret_cast<npulens::Slot*>(handle), npulens::memory_at(position), address,
                        bytes, npulens::kNone);
  }

  void adopt(npulens::Slot* slot, uint32_t) { slot_ = slot; }

 private:
  npulens::Slot* slot_ = nullptr;
};

}  // namespace AscendC
