// Calling a vector function, and what it leaves behind. The rewriter opens one at `__simd_vf__` and
// `__VEC_SCOPE__`; older kernels also call plain functions as vector functions.
#pragma once

#include "reg/types.h"

#define __local_mem__ __ubuf__
#define __no_simd_vf_fusion__

template <auto function, class... Arguments>
NPULENS_INLINE void asc_vf_call(Arguments&&... arguments) {
  const npulens::VectorFunction running;
  function(arguments...);
}

namespace AscendC {

using ::asc_vf_call;

template <auto function, class... Arguments>
NPULENS_INLINE void VF_CALL(Arguments&&... arguments) {
  asc_vf_call<function>(arguments...);
}

template <SpecialPurposeReg>
void ClearSpr() {
  npulens::reg::clear_squeezed_bytes(false);
}
template <SpecialPurposeReg>
int64_t GetSpr() {
  return npulens::reg::squeezed_bytes();
}

namespace Reg {

template <SpecialPurposeReg>
NPULENS_INLINE void ClearSpr() {
  npulens::reg::clear_squeezed_bytes(true);
}

enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };

template <MemType src, MemType dst>
NPULENS_INLINE void LocalMemBar() {
  constexpr auto stores = [](MemType type) {
    return type != MemType::VEC_LOAD && type != MemType::SCALAR_LOAD;
  };
  constexpr auto loads = [](MemType type) {
    return type != MemType::VEC_STORE && type != MemType::SCALAR_STORE;
  };
  constexpr uint8_t scopes = (stores(src) && loads(dst) ? npulens::kStoreThenLoad : 0) |
                             (loads(src) && stores(dst) ? npulens::kLoadThenStore : 0) |
                             (stores(src) && stores(dst) ? npulens::kStoreThenStore : 0);
  npulens::reg::memory_barrier(scopes);
}

}  // namespace Reg

}  // namespace AscendC
