// The operands of the vendor compiler's intrinsics and of the C API: plain pointers, with no tensor around
// them.
#pragma once

#include "npulens/cube.h"

namespace npulens::raw {

// A pointer that must be into `memory`. On chip, one that was made from a small integer is that address.
template <Memory memory>
struct PointerInto : TypedPlace {
  template <class T>
  PointerInto(T* pointer) : PointerInto(uint64_t(pointer), dtype_at<std::remove_cv_t<T>>()) {}
  PointerInto(uint64_t address, DType element) : TypedPlace{(void*)address, element} {
    if (memory != Memory::kGm && !(address >> 32)) place = on_chip(memory, address);
    require_place("A pointer of this call", place, memory, 1);
  }

 private:
  template <class T>
  static constexpr DType dtype_at() {
    if constexpr (std::is_void_v<T>)
      return DType::kUint8;
    else
      return dtype_of<T>();
  }
};

using Gm = PointerInto<Memory::kGm>;
using Ub = PointerInto<Memory::kUb>;
using L1 = PointerInto<Memory::kL1>;
using L0A = PointerInto<Memory::kL0A>;
using L0B = PointerInto<Memory::kL0B>;
using L0C = PointerInto<Memory::kL0C>;
using Bt = PointerInto<Memory::kBt>;
using Fb = PointerInto<Memory::kFb>;

}  // namespace npulens::raw

// Gives a form in npulens::raw a global name, which the user's own functions may still overload.
#define NPULENS_INTRINSIC(name, ...)                                                         \
  template <class... Arguments>                                                              \
  auto name(Arguments... arguments) -> decltype(::npulens::raw::__VA_ARGS__(arguments...)) { \
    return ::npulens::raw::__VA_ARGS__(arguments...);                                        \
  }
