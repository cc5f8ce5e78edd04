// The SSBuffer of dav-3510, which the scalar units of a block share.
#pragma once

#include <type_traits>

#include "npulens/machine.h"

#define __ssbuf__

namespace npulens {

// What the rewriter wraps each access through an `__ssbuf__` pointer in. See toolchain/ssbuf.py.
template <Access access, class T>
NPULENS_INLINE T in_ssbuf(T&& object) {
  if constexpr (std::is_reference_v<T> && !std::is_array_v<std::remove_reference_t<T>>) {
    const void* const address = (const void*)__builtin_addressof(object);
    if (memory_of(address) == Memory::kSsbuf)
      scalar_access(address, sizeof object, kNone, access, Mode::kDcacheBypass);
  }
  return static_cast<T&&>(object);
}

}  // namespace npulens

namespace AscendC {

inline __ssbuf__ void* GetSsbufBaseAddr() { return npulens::on_chip(npulens::Memory::kSsbuf, 0); }

}  // namespace AscendC
