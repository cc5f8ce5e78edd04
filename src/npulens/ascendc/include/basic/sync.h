// Flags and barriers.
#pragma once

#include "npulens/machine.h"
#if __NPU_ARCH__ == 3510
#include "basic/mutex.h"
#endif

namespace npulens {

static_assert(Pipe(PIPE_FIX) == Pipe::kFix && Pipe(PIPE_ALL) == Pipe::kAll);

}  // namespace npulens

namespace AscendC {

using TEventID = int8_t;

// An event's value holds its two pipes.
#define NPULENS_EVENT(source, target) source##_##target = PIPE_##source << 4 | PIPE_##target
#define NPULENS_EVENTS(a, b) a##_##b = PIPE_##a << 4 | PIPE_##b, b##_##a = PIPE_##b << 4 | PIPE_##a
// clang-format off
enum class HardEvent : uint8_t {
  NPULENS_EVENTS(S, V), NPULENS_EVENTS(S, M), NPULENS_EVENTS(S, MTE1), NPULENS_EVENTS(S, MTE2),
  NPULENS_EVENTS(S, MTE3), NPULENS_EVENTS(S, FIX), NPULENS_EVENTS(V, M), NPULENS_EVENTS(V, MTE1),
  NPULENS_EVENTS(V, MTE2), NPULENS_EVENTS(V, MTE3), NPULENS_EVENTS(M, MTE1), NPULENS_EVENTS(M, MTE2),
  NPULENS_EVENTS(M, FIX), NPULENS_EVENTS(MTE1, MTE2), NPULENS_EVENTS(MTE1, MTE3), NPULENS_EVENTS(MTE1, FIX),
  NPULENS_EVENTS(MTE2, MTE3), NPULENS_EVENTS(MTE2, FIX), NPULENS_EVENTS(MTE3, FIX),
  NPULENS_EVENT(V, V), NPULENS_EVENT(FIX, FIX), MAX = 0xff
};
// clang-format on
#undef NPULENS_EVENT
#undef NPULENS_EVENTS

enum class MemDsbT { ALL, DDR, UB, SEQ };

}  // namespace AscendC

namespace npulens {

constexpr Pipe source_of(AscendC::HardEvent event) { return Pipe(int(event) >> 4); }
constexpr Pipe target_of(AscendC::HardEvent event) { return Pipe(int(event) & 15); }

// It holds the scalar unit until earlier memory accesses have finished. On dav-3510 that of UB orders the
// scalar unit's accesses alone: a board overlaps other pipes across it.
inline void data_barrier(AscendC::MemDsbT memory) {
  is_dav_3510() && memory == AscendC::MemDsbT::UB ? set_register() : barrier(Pipe::kAll);
}

}  // namespace npulens

namespace AscendC {

template <HardEvent event>
void SetFlag(int32_t id) {
  npulens::set_flag(npulens::source_of(event), npulens::target_of(event), id);
}

template <HardEvent event>
void WaitFlag(int32_t id) {
  npulens::wait_flag(npulens::source_of(event), npulens::target_of(event), id);
}

template <pipe_t source, pipe_t target>
struct TQueSync {
  void SetFlag(TEventID id) { npulens::set_flag(npulens::Pipe(source), npulens::Pipe(target), id); }
  void WaitFlag(TEventID id) { npulens::wait_flag(npulens::Pipe(source), npulens::Pipe(target), id); }
};

template <pipe_t pipe>
void PipeBarrier() {
  npulens::barrier(npulens::Pipe(pipe));
}

template <MemDsbT memory>
void DataSyncBarrier() {
  npulens::data_barrier(memory);
}

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id) {
  static_assert(mode <= 2 || mode == 4, "CrossCoreSetFlag has modes 0, 1 and 2, and on dav-3510 also 4.");
  npulens::set_cross_core(npulens::CrossCoreScope(mode), npulens::Pipe(pipe), id);
}

// On dav-3510 the wait holds its pipe. On dav-2201 it stops all issue.
template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id) {
  npulens::wait_cross_core(id, npulens::Pipe(pipe), npulens::CrossCoreScope(mode));
}

// These let one fused task overlap the next. Launches here run one after another, which they also allow.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool = false>
void SetNextTaskStart() {
  npulens::set_register();
}
template <bool = false>
void WaitPreTaskEnd() {
  npulens::set_register();
}

}  // namespace AscendC
