// Synchronisation between cores: SyncAll, and the calls that signal through a workspace in GM.
#pragma once

#include "basic/system.h"
#include "basic/tensor.h"

namespace npulens {

void sync_all(bool vectors_only, Pipe trigger, Pipe held = Pipe::kAll);

// `flags` is the workspace in GM, and `scratch` the one in UB. Only vector cores take part.
void sync_all_through_memory(Place flags, Place scratch, int32_t cores);
// Raises or lowers one flag, once it is the other way.
void flip_flag(Place flags, Place scratch, bool vectors_only, int32_t block, int32_t event, bool raise);
void start_taking_turns(Place flags, Place scratch);
void wait_for_turn(Place flags, Place scratch);
void pass_turn(Place flags, Place scratch);

class Group {
 public:
  Group(GM_ADDR workspace, uint32_t arriveSize, uint32_t waitSize)
      : flags_(workspace), arrivers_(arriveSize), waiters_(waitSize) {}
  void Arrive(uint32_t arriveIndex);
  void Wait(uint32_t waitIndex);
  uint64_t GetWorkspaceLen() const {
    return uint64_t(arrivers_ > waiters_ ? arrivers_ : waiters_) * kFlagBytes;
  }

 private:
  static constexpr uint32_t kFlagBytes = 512;
  Place flags_;
  uint32_t arrivers_, waiters_;
};

}  // namespace npulens

namespace AscendC {

struct SyncAllConfig {
  pipe_t triggerPipe, waitPipe;
};
inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG{PIPE_ALL, PIPE_ALL};

// On dav-2201 the wait stops all issue, whatever `waitPipe` is.
template <bool isAIVOnly = true, const SyncAllConfig& config = DEFAULT_SYNC_ALL_CONFIG>
void SyncAll() {
  npulens::sync_all(isAIVOnly, isAIVOnly ? npulens::Pipe(config.triggerPipe) : npulens::Pipe::kAll,
                    npulens::Pipe(config.waitPipe));
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
             int32_t usedCores = 0) {
  npulens::sync_all_through_memory(gmWorkspace.place(), ubWorkspace.place(), usedCores);
}

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
           int32_t blockIdx, int32_t eventID) {
  npulens::flip_flag(gmWorkspace.place(), ubWorkspace.place(), isAIVOnly, blockIdx, eventID, true);
}
template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
            int32_t blockIdx, int32_t eventID) {
  npulens::flip_flag(gmWorkspace.place(), ubWorkspace.place(), isAIVOnly, blockIdx, eventID, false);
}

inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& gmWorkspace,
                                          const LocalTensor<int32_t>& ubWorkspace) {
  npulens::start_taking_turns(gmWorkspace.place(), ubWorkspace.place());
}
inline void WaitPreBlock(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace) {
  npulens::wait_for_turn(gmWorkspace.place(), ubWorkspace.place());
}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& gmWorkspace,
                            const LocalTensor<int32_t>& ubWorkspace) {
  npulens::pass_turn(gmWorkspace.place(), ubWorkspace.place());
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode mode>
struct GroupBarrier : npulens::Group {
  static_assert(mode == PipeMode::MTE3_MODE, "GroupBarrier takes only PipeMode::MTE3_MODE.");
  using Group::Group;
};

// The device keeps its cross-core flags at this address; here they need none.
inline void SetSyncBaseAddr(uint64_t) { npulens::set_register(); }

}  // namespace AscendC
