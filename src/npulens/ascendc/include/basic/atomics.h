// Atomic modes of the stores into GM.
#pragma once

#include "npulens/transfer.h"

namespace AscendC {

template <class T>
void SetAtomicType() {
  static_assert(npulens::is_one_of<T, int8_t, int16_t, int32_t, half, bfloat16_t, float>,
                "Atomic stores take int8_t, int16_t, int32_t, half, bfloat16_t or float.");
  npulens::set_register();
  npulens::core_state<npulens::TransferRegisters>().atomic_dtype = npulens::dtype_of<T>();
}

#define NPULENS_ATOMIC(Op)                                                                  \
  template <class T>                                                                        \
  void SetAtomic##Op() {                                                                    \
    SetAtomicType<T>();                                                                     \
    npulens::core_state<npulens::TransferRegisters>().atomic_op = npulens::AtomicOp::k##Op; \
  }
NPULENS_ATOMIC(Add)
NPULENS_ATOMIC(Max)
NPULENS_ATOMIC(Min)
#undef NPULENS_ATOMIC

inline void DisableDmaAtomic() {
  npulens::set_register();
  npulens::core_state<npulens::TransferRegisters>().atomic_op = npulens::AtomicOp::kNone;
}
inline void SetAtomicNone() { DisableDmaAtomic(); }

// The mode of the scalar unit's atomic store, which is another register than that of the copies.
enum class AtomicDtype {
  ATOMIC_NONE,
  ATOMIC_F32,
  ATOMIC_F16,
  ATOMIC_S16,
  ATOMIC_S32,
  ATOMIC_S8,
  ATOMIC_BF16
};
enum class AtomicOp { ATOMIC_SUM };

template <AtomicDtype type, AtomicOp>
void SetStoreAtomicConfig() {
  npulens::set_scalar_atomic_type(uint8_t(type));
}
inline void GetStoreAtomicConfig(uint16_t& atomicType, uint16_t& atomicOp) {
  atomicType = npulens::core_state<npulens::TransferRegisters>().scalar_atomic_type;
  atomicOp = uint16_t(AtomicOp::ATOMIC_SUM);
}

}  // namespace AscendC
