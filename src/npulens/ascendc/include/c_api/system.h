// The C API's calls for synchronisation, identity, caches, atomic stores and bits.
#pragma once

#include "c_api/synced.h"
#include "npulens/warning.h"
#if __NPU_ARCH__ == 3510
#include "simt/atomics.h"
#endif

#define ASC_IS_AIC ASCEND_IS_AIC
#define ASC_IS_AIV ASCEND_IS_AIV

inline void asc_init() {
  set_atomic_none();
  set_mask_norm();
  set_vector_mask(AscendC::FULL_MASK, AscendC::FULL_MASK);
}

inline void asc_sync() { pipe_barrier(PIPE_ALL); }
inline void asc_sync_vec() { pipe_barrier(PIPE_ALL); }
inline void asc_sync_pipe(pipe_t pipe) { pipe_barrier(pipe); }
inline void asc_sync_notify(pipe_t source, pipe_t target, uint32_t event) { set_flag(source, target, event); }
inline void asc_sync_wait(pipe_t source, pipe_t target, uint32_t event) { wait_flag(source, target, event); }

namespace npulens::raw {
// Nothing more is issued until the pipe has finished.
template <pipe_t pipe>
void await_pipe(int event) {
  ::set_flag(pipe, PIPE_S, event);
  ::wait_flag(pipe, PIPE_S, event);
}
}  // namespace npulens::raw
NPULENS_INTRINSIC(asc_sync_mte2, await_pipe<PIPE_MTE2>)
NPULENS_INTRINSIC(asc_sync_mte3, await_pipe<PIPE_MTE3>)

#define NPULENS_CROSS_CORE(name, scope)                                                  \
  inline void asc_sync_##name##_arrive(pipe_t pipe, int64_t flag) {                      \
    npulens::set_cross_core(npulens::CrossCoreScope::scope, npulens::Pipe(pipe), flag);  \
  }                                                                                      \
  inline void asc_sync_##name##_wait(pipe_t pipe, int64_t flag) {                        \
    npulens::wait_cross_core(flag, npulens::Pipe(pipe), npulens::CrossCoreScope::scope); \
  }
NPULENS_CROSS_CORE(block, kBlock)
NPULENS_CROSS_CORE(inter, kSameKind)
NPULENS_CROSS_CORE(subblock, kVectorPair)
NPULENS_ON_3510(NPULENS_CROSS_CORE(intra, kOneVector))
#undef NPULENS_CROSS_CORE

#if __NPU_ARCH__ == 3510
enum ascMutexExecuteMode { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };
inline void asc_lock(pipe_t pipe, uint8_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK) {
  get_buf(pipe, id, mode);
}
inline void asc_unlock(pipe_t pipe, uint8_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK) {
  rls_buf(pipe, id, mode);
}

template <class T>
NPULENS_INLINE void asc_store_dev(T* address, std::remove_cv_t<T> value) {
  AscendC::WriteGmByPassDCache(address, value);
}
#define NPULENS_TO_INT32(suffix, rounding)                                                        \
  inline int32_t asc_float2int32_##suffix(float value) {                                          \
    return npulens::vec::cast_scalar(value, npulens::DType::kInt32, npulens::Rounding::rounding); \
  }
NPULENS_TO_INT32(rn, kNearestEven)
NPULENS_TO_INT32(rna, kNearestAway)
NPULENS_TO_INT32(rd, kFloor)
NPULENS_TO_INT32(ru, kCeil)
#undef NPULENS_TO_INT32

// Values here are always coherent, so there is nothing to discard.
inline void asc_dci() { npulens::set_register(); }

template <pipe_t pipe = PIPE_S>
void asc_mark_stamp(uint16_t index) {
  AscendC::MarkStamp<pipe>(index);
}
template <pipe_t pipe, uint16_t index>
void asc_mark_stamp() {
  AscendC::MarkStamp<pipe>(index);
}
#endif

NPULENS_ALIAS(asc_sync_data_barrier, dsb)
NPULENS_ALIAS(asc_get_core_id, AscendC::GetBlockIdx)
NPULENS_ALIAS(asc_get_block_idx, get_block_idx)
NPULENS_ALIAS(asc_get_block_num, get_block_num)
NPULENS_ALIAS(asc_get_sub_block_id, get_subblockid)
NPULENS_ALIAS(asc_get_sub_block_num, get_subblockdim)
NPULENS_ALIAS(asc_get_system_cycle, get_sys_cnt)
NPULENS_ALIAS(asc_get_program_counter, AscendC::GetProgramCounter)
NPULENS_ALIAS(asc_get_arch_ver, AscendC::GetArchVersion)
NPULENS_ALIAS(asc_get_phy_buf_addr, get_imm)
NPULENS_ALIAS(asc_get_ctrl, get_ctrl)
NPULENS_ALIAS(asc_set_ctrl, set_ctrl)
NPULENS_ALIAS(asc_get_ffts_base_addr, get_ffts_base_addr)
NPULENS_ALIAS(asc_set_ffts_base_addr, set_ffts_base_addr)
NPULENS_ALIAS(asc_datacache_preload, dc_preload)
NPULENS_ALIAS(asc_get_icache_preload_status, AscendC::GetICachePreloadStatus)
NPULENS_ALIAS(asc_set_atomic_none, set_atomic_none)
NPULENS_ALIAS(asc_clear_nthbit, sbitset0)
NPULENS_ALIAS(asc_set_nthbit, sbitset1)
NPULENS_ALIAS(asc_clz, AscendC::CountLeadingZero)
NPULENS_ALIAS(asc_ffs, sff1)
NPULENS_ALIAS(asc_ffz, sff0)
NPULENS_ALIAS(asc_popc, bcnt1)
NPULENS_ALIAS(asc_zero_bits_cnt, bcnt0)
NPULENS_ALIAS(asc_sflbits, sflbits)

#define NPULENS_UNMODELLED(name)                      \
  inline int64_t name() {                             \
    npulens::warn_unmodelled(#name, "It returns 0."); \
    return 0;                                         \
  }
NPULENS_UNMODELLED(asc_get_status)
NPULENS_UNMODELLED(asc_get_phy_stack_base)
NPULENS_UNMODELLED(asc_get_sys_virtual_base)
NPULENS_UNMODELLED(asc_get_smmu_tag_version)
#undef NPULENS_UNMODELLED

inline void asc_icache_preload(const void*, int64_t length = 0) { icache_preload(length); }
#ifndef NPULENS_SIMT  // That has one for threads and the scalar unit alike.
inline void asc_dcci_single(void* pointer) { dcci(pointer, SINGLE_CACHE_LINE); }
#endif
inline void asc_ub_dcci_single(void* pointer) { dcci(pointer, SINGLE_CACHE_LINE, CACHELINE_UB); }
inline void asc_dcci_entire_ub() { dcci(nullptr, ENTIRE_DATA_CACHE, CACHELINE_UB); }
inline void asc_dcci_entire_all() { dcci(nullptr, ENTIRE_DATA_CACHE); }
NPULENS_ALIAS(asc_dcci_entire_out, asc_dcci_entire_all)
NPULENS_ALIAS(asc_dcci_entire_atomic, asc_dcci_entire_all)

#define NPULENS_ATOMICS(name, T)                                          \
  inline void asc_set_atomic_add_##name() { AscendC::SetAtomicAdd<T>(); } \
  inline void asc_set_atomic_max_##name() { AscendC::SetAtomicMax<T>(); } \
  inline void asc_set_atomic_min_##name() { AscendC::SetAtomicMin<T>(); }
NPULENS_ATOMICS(int8, int8_t)
NPULENS_ATOMICS(int16, int16_t)
NPULENS_ATOMICS(int, int32_t)
NPULENS_ATOMICS(float16, half)
NPULENS_ATOMICS(bfloat, bfloat16_t)
NPULENS_ATOMICS(float, float)
#undef NPULENS_ATOMICS

constexpr uint64_t ASC_STORE_ATOMIC_DEFAULT_VALUE = 0;
union asc_store_atomic_config {
  uint64_t config = ASC_STORE_ATOMIC_DEFAULT_VALUE;
  struct {
    uint64_t atomic_type : 3, atomic_op : 2, reserved1 : 59;
  };
};

inline void asc_get_store_atomic_config(asc_store_atomic_config& config) {
  config.config = npulens::core_state<npulens::TransferRegisters>().scalar_atomic_type;
}

#if __NPU_ARCH__ == 3510
// Its numbers are its own, and are read back as those of AtomicDtype.
inline void asc_set_store_atomic_config_v2(uint16_t type, uint16_t op) {
  using AscendC::AtomicDtype;
  constexpr struct {
    uint16_t number;
    AtomicDtype dtype;
  } kTypes[] = {{1, AtomicDtype::ATOMIC_S32},  {4, AtomicDtype::ATOMIC_F16}, {5, AtomicDtype::ATOMIC_F32},
                {7, AtomicDtype::ATOMIC_BF16}, {9, AtomicDtype::ATOMIC_S16}, {10, AtomicDtype::ATOMIC_S8}};
  for (const auto& each : kTypes)
    if (each.number == type && op == 2) return npulens::set_scalar_atomic_type(uint8_t(each.dtype));
  npulens::fault("bad-argument", "An atomic store has type 1, 4, 5, 7, 9 or 10 and op 2, not %u and %u.",
                 type, op);
}
#else
inline void asc_set_store_atomic_config_v1(uint16_t type, uint16_t op) {
  if (type > uint16_t(AscendC::AtomicDtype::ATOMIC_BF16) || op)
    npulens::fault("bad-argument", "An atomic store has type 0 to 6 and op 0, not %u and %u.", type, op);
  npulens::set_scalar_atomic_type(type);
}
#endif
