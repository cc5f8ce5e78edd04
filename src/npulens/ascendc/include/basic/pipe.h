// TPipe: the owner of a core's buffers and event ids.
#pragma once

#include "basic/buffer_pool.h"
#include "basic/data_copy.h"
#include "basic/sync.h"

namespace AscendC {

class TPipe : public npulens::BufferSource<TPipe> {
 public:
  TPipe() { Init(); }
  // A copy does not own the pipe, so its end closes nothing.
  TPipe(const TPipe& other) : spill_(other.spill_) {}
  ~TPipe() { Destroy(); }

  void Init() {
    npulens::open_pipe(this);
    open_ = true;
  }
  void Reset() { npulens::reset_pipe(); }
  void Destroy() { close(true); }
  void DestroyWithoutPipeAll() { close(false); }

  TEventID FetchEventID(HardEvent event) {
    return npulens::fetch_event(npulens::source_of(event), npulens::target_of(event));
  }
  template <HardEvent event>
  TEventID FetchEventID() {
    return FetchEventID(event);
  }
  template <HardEvent event>
  TEventID AllocEventID() {
    return npulens::allocate_event(npulens::source_of(event), npulens::target_of(event));
  }
  template <HardEvent event>
  void ReleaseEventID(TEventID id) {
    npulens::release_event(npulens::source_of(event), npulens::target_of(event), id);
  }

  // The spill buffer, which on dav-2201 is a workspace in GM. Sizes and offsets are in elements.
  template <class T>
  void InitSpmBuffer(const GlobalTensor<T>& workspace, int32_t) {
    spill_ = workspace.template ReinterpretCast<uint8_t>();
  }
  template <class T, class Extent>
  void WriteSpmBuffer(const LocalTensor<T>& source, const Extent& extent, int32_t offset = 0) {
    npulens::order(npulens::Pipe::kV, npulens::Pipe::kMte3);
    DataCopy(spill_.ReinterpretCast<T>()[offset], source, extent);
    npulens::order(npulens::Pipe::kMte3, npulens::Pipe::kV);
    npulens::order(npulens::Pipe::kMte3, npulens::Pipe::kMte2);
  }
  template <class T, class Extent>
  void ReadSpmBuffer(const LocalTensor<T>& target, const Extent& extent, int32_t offset = 0) {
    npulens::order(npulens::Pipe::kV, npulens::Pipe::kMte2);
    DataCopy(target, spill_.ReinterpretCast<T>()[offset], extent);
    npulens::order(npulens::Pipe::kMte2, npulens::Pipe::kV);
    npulens::order(npulens::Pipe::kMte2, npulens::Pipe::kMte3);
  }

  npulens::Arena& arena(npulens::Memory memory) { return npulens::pipe_arena(memory); }

 private:
  void close(bool with_barrier) {
    if (open_) npulens::close_pipe(with_barrier);
    open_ = false;
  }

  bool open_ = false;
  GlobalTensor<uint8_t> spill_;
};

// All of the position's memory that no buffer has taken.
template <class T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor) {
  const npulens::Arena& arena = npulens::pipe_arena(npulens::memory_at(position));
  tensor = LocalTensor<T>(position, arena.next, npulens::elements_in<T>(arena.end - arena.next));
  return arena.next < arena.end;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
  // Kernels with no TPipe still fetch event ids through this pointer; those calls use no member.
  alignas(AscendC::TPipe) static char absent[sizeof(AscendC::TPipe)];
  void* const pipe = npulens::current_pipe();
  return static_cast<AscendC::TPipe*>(pipe ? pipe : absent);
}

namespace AscendC {
using ::GetTPipePtr;
}
