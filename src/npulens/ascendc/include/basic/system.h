// Which core is running, and its workspace.
#pragma once

#include "basic/constants.h"
#include "npulens/transfer.h"

namespace npulens {

// A built-in variable. It is an object, not a macro, so that a local of the same name hides it.
template <uint32_t Identity::* field>
struct BuiltIn {
  operator int64_t() const { return running.*field; }
};

// The part of a workspace that the API keeps for itself.
constexpr uint64_t kSystemWorkspaceBytes = 16 << 20;

// GetSystemCycle(): it only ever grows. Times are predicted after the run, so it cannot be one of them.
int64_t system_ticks();

// The linker's name for the start of the executable or library that this is in.
extern "C" const char __ehdr_start[] __attribute__((visibility("hidden")));

}  // namespace npulens

// A program defines one, g_opSystemRunCfg, to use SetL2CacheHint outside an operator project.
struct OpSystemRunCfg {
  uint64_t l2Cacheoffset;
};

inline constexpr npulens::BuiltIn<&npulens::Identity::block> block_idx;
inline constexpr npulens::BuiltIn<&npulens::Identity::block_dim> block_num;

namespace AscendC {

inline int64_t GetBlockNum() { return npulens::running.block_dim; }
inline int64_t GetSubBlockIdx() { return npulens::running.sub_block; }
inline int64_t GetSubBlockNum() {
  return npulens::running.kind == npulens::CoreKind::kVector ? npulens::running.vectors_per_block : 1;
}
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetTaskRatio(); }
inline int64_t GetBlockIdx() { return npulens::running.block * GetTaskRatio() + GetSubBlockIdx(); }

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
inline void GetArchVersion(uint32_t& version) {
  version = npulens::is_dav_3510() ? 0x350 : npulens::is_coupled() ? 0x200 : 0x220;
}
inline int64_t GetSystemCycle() { return npulens::system_ticks(); }

// The caller's place in the host's code: it tells calls apart, and is the same in every run.
__attribute__((noinline)) inline int64_t GetProgramCounter() {
  asm volatile("");  // Or the compiler merges calls.
  return static_cast<const char*>(__builtin_return_address(0)) - npulens::__ehdr_start;
}

// A core starts with its registers at their defaults, so this has only the modes of earlier copies to undo.
inline void InitSocState() {
  npulens::set_register();
  auto& copies = npulens::core_state<npulens::TransferRegisters>();
  copies.atomic_op = npulens::AtomicOp::kNone;
  copies.scalar_atomic_type = 0;
  copies.loads = copies.stores = {};
}

inline void SetSysWorkspaceForce(GM_ADDR workspace) { npulens::system_workspace = workspace; }
// An operator's launch has set it already, and hands the kernel only the user's part.
inline void SetSysWorkspace(GM_ADDR workspace) {
  if (!npulens::system_workspace) SetSysWorkspaceForce(workspace);
}
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
  return (npulens::system_workspace ? npulens::system_workspace : workspace) + npulens::kSystemWorkspaceBytes;
}

}  // namespace AscendC

inline GM_ADDR GetSysWorkSpacePtr() { return npulens::system_workspace; }

namespace AscendC {
using ::GetSysWorkSpacePtr;
}
