// The vendor compiler's intrinsics for flags, barriers, a core's identity and its scalar registers.
#pragma once

#include "basic/atomics.h"
#include "basic/cache.h"
#include "basic/scalar_bits.h"
#include "basic/sync.h"
#include "basic/system.h"
#include "npulens/cube.h"
#include "npulens/vector.h"

using float16_t = half;
using float32_t = float;

// ---- Synchronisation ----

inline void set_flag(pipe_t source, pipe_t target, uint32_t event) {
  npulens::set_flag(npulens::Pipe(source), npulens::Pipe(target), event);
}
inline void wait_flag(pipe_t source, pipe_t target, uint32_t event) {
  npulens::wait_flag(npulens::Pipe(source), npulens::Pipe(target), event);
}
inline void pipe_barrier(pipe_t pipe) { npulens::barrier(npulens::Pipe(pipe)); }

enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
inline void dsb(mem_dsb_t memory) { npulens::data_barrier(AscendC::MemDsbT(memory)); }

// Bits 4 and 5 of `config` hold the mode of CrossCoreSetFlag, and bits 8 to 11 the flag.
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t config) {
  const auto scope = npulens::CrossCoreScope(config >> 4 & 3);
  if (scope > npulens::CrossCoreScope::kBlock)
    npulens::fault("bad-argument", "ffts_cross_core_sync has modes 0, 1 and 2, not %d.", int(scope));
  npulens::set_cross_core(scope, npulens::Pipe(pipe), config >> 8 & 15);
}
inline void wait_flag_dev(int64_t flag) { npulens::wait_cross_core(flag); }

namespace npulens::raw {
struct FlagBase {
  uint64_t address = 0;
};
}  // namespace npulens::raw

inline void set_ffts_base_addr(uint64_t address) {
  npulens::set_register();
  npulens::core_state<npulens::raw::FlagBase>().address = address;
}
inline int64_t get_ffts_base_addr() { return npulens::core_state<npulens::raw::FlagBase>().address; }

// ---- Identity. Unlike GetBlockIdx, the block's number is the same on all of its cores ----

inline int64_t get_block_idx() { return npulens::running.block; }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
inline int64_t get_sys_cnt() { return AscendC::GetSystemCycle(); }
constexpr uint64_t get_imm(uint64_t address) { return address; }

// ---- The data cache ----

enum cache_line_t : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

inline void dcci(const volatile void* pointer, uint64_t extent, uint64_t memory = CACHELINE_ALL) {
  if (memory == CACHELINE_UB) return npulens::set_register();
  npulens::flush_data_cache(extent == SINGLE_CACHE_LINE ? const_cast<void*>(pointer) : nullptr);
}
inline void dc_preload(const volatile void*, int64_t) { AscendC::DataCachePreload({}, 0); }

// ---- Atomic stores: the operation and the type are set apart ----

#define NPULENS_ATOMIC_OP(name, op)                                                      \
  inline void set_atomic_##name() {                                                      \
    npulens::set_register();                                                             \
    npulens::core_state<npulens::TransferRegisters>().atomic_op = npulens::AtomicOp::op; \
  }
#define NPULENS_ATOMIC_TYPE(name, T) \
  inline void set_atomic_##name() { AscendC::SetAtomicType<T>(); }
NPULENS_ATOMIC_OP(none, kNone)
NPULENS_ATOMIC_OP(add, kAdd)
NPULENS_ATOMIC_OP(max, kMax)
NPULENS_ATOMIC_OP(min, kMin)
NPULENS_ATOMIC_TYPE(s8, int8_t)
NPULENS_ATOMIC_TYPE(s16, int16_t)
NPULENS_ATOMIC_TYPE(s32, int32_t)
NPULENS_ATOMIC_TYPE(f16, half)
NPULENS_ATOMIC_TYPE(bf16, bfloat16_t)
NPULENS_ATOMIC_TYPE(f32, float)
#undef NPULENS_ATOMIC_OP
#undef NPULENS_ATOMIC_TYPE

// ---- Bits, and the control register ----

constexpr uint64_t sbitset0(uint64_t bits, int64_t index) { return bits & ~(uint64_t(1) << (index & 63)); }
constexpr uint64_t sbitset1(uint64_t bits, int64_t index) { return bits | uint64_t(1) << (index & 63); }
constexpr int64_t bcnt0(uint64_t bits) { return AscendC::GetBitCount<0>(bits); }
constexpr int64_t bcnt1(uint64_t bits) { return AscendC::GetBitCount<1>(bits); }
constexpr int64_t sff0(uint64_t bits) { return AscendC::GetSFFValue<0>(bits); }
constexpr int64_t sff1(uint64_t bits) { return AscendC::GetSFFValue<1>(bits); }
constexpr int64_t clz(uint64_t bits) { return AscendC::CountLeadingZero(bits); }
constexpr int64_t sflbits(int64_t bits) { return AscendC::CountBitsCntSameAsSignBit(bits); }

namespace npulens::raw {
// These bits are other registers' state.
constexpr int kHf32Bit = 46, kHf32TiesAwayBit = 47, kCounterModeBit = 56;
constexpr uint64_t kBorrowedBits =
    sbitset1(sbitset1(sbitset1(0, kHf32Bit), kHf32TiesAwayBit), kCounterModeBit);
}  // namespace npulens::raw

inline int64_t get_ctrl() {
  using namespace npulens;
  const CubeRegisters& cube = core_state<CubeRegisters>();
  return (vec::control_register() & ~raw::kBorrowedBits) | uint64_t(cube.hf32) << raw::kHf32Bit |
         uint64_t(cube.hf32_ties_away) << raw::kHf32TiesAwayBit |
         uint64_t(vec::in_counter_mode()) << raw::kCounterModeBit;
}

inline void set_ctrl(uint64_t bits) {
  using namespace npulens;
  vec::set_control_bits(0, 63, bits);
  CubeRegisters& cube = core_state<CubeRegisters>();
  cube.hf32 = bits >> raw::kHf32Bit & 1;
  cube.hf32_ties_away = bits >> raw::kHf32TiesAwayBit & 1;
  if (const bool counts = bits >> raw::kCounterModeBit & 1; counts != vec::in_counter_mode())
    vec::set_counter_mode(counts);
}
