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

}  // namespace AscendC
