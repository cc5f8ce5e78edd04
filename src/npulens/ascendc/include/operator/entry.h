// The one function that a kernel's library exports, and the arguments that it takes.
#pragma once

#include <tuple>
#include <type_traits>

#include "graph/types.h"
#include "npulens/machine.h"
#include "npulens/numbers.h"

namespace npulens::op {

// It becomes whatever the kernel's parameter is: a pointer, a number, or a structure passed by value.
struct Argument {
  void* data = nullptr;
  size_t bytes = 0;
  bool is_number = false;
  long double number = 0;
};

template <class T>
T converted(const Argument& argument, const char* name) {
  if constexpr (std::is_pointer_v<T>) {
    if (argument.is_number) fault("bad-input", "%s is a pointer, so it takes an array, not a number.", name);
    return static_cast<T>(argument.data);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    if (!argument.is_number) fault("bad-input", "%s takes a number, not an array.", name);
    if constexpr (std::is_integral_v<T>) {
      if (T(argument.number) != argument.number)
        fault("bad-input", "%s is an integer of %zu bits, and cannot hold %Lg.", name, 8 * sizeof(T),
              argument.number);
    }
    return T(argument.number);
  } else {
    if constexpr (sizeof(T) == 2 && std::is_constructible_v<T, float>) {
      if (argument.is_number) return T(float(argument.number));
    }
    if (argument.bytes != sizeof(T))
      fault("bad-input", "%s is a structure of %zu bytes, but %zu were given.", name, sizeof(T),
            argument.bytes);
    return *static_cast<T*>(argument.data);
  }
}

// Only for decltype: the type of a kernel's parameter.
template <size_t index, class... Parameters>
std::decay_t<std::tuple_element_t<index, std::tuple<Parameters...>>> parameter_of(void (*)(Parameters...));

// The kernel's type for a ge::DataType.
template <uint64_t number>
struct TypeNumbered {
  using Type = std::tuple_element_t<number, std::tuple<float, half, int8_t, int32_t, uint8_t, void, int16_t,
                                                       uint16_t, uint32_t, int64_t, uint64_t, double, bool>>;
};
#define NPULENS_TYPE(number, T)     \
  template <>                       \
  struct TypeNumbered<ge::number> { \
    using Type = T;                 \
  };
NPULENS_TYPE(DT_BF16, bfloat16_t)
NPULENS_TYPE(DT_INT4, int4b_t)
NPULENS_TYPE(DT_FLOAT8_E5M2, fp8_e5m2_t)
NPULENS_TYPE(DT_FLOAT8_E4M3FN, fp8_e4m3fn_t)
NPULENS_TYPE(DT_FLOAT8_E8M0, fp8_e8m0_t)
NPULENS_TYPE(DT_FLOAT4_E2M1, fp4x2_e2m1_t)
NPULENS_TYPE(DT_FLOAT4_E1M2, fp4x2_e1m2_t)
NPULENS_TYPE(DT_HIFLOAT8, hifloat8_t)
NPULENS_TYPE(DT_COMPLEX32, complex32)
NPULENS_TYPE(DT_COMPLEX64, complex64)
#undef NPULENS_TYPE

using Entry = void (*)(uint32_t block_dim, uint32_t ub_bytes, void* stream, const Argument* arguments);

}  // namespace npulens::op

#define NPULENS_ARGUMENT(index, name, ...) \
  ::npulens::op::converted<decltype(::npulens::op::parameter_of<index>(__VA_ARGS__))>(arguments[index], name)
