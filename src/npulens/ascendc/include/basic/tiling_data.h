// How a kernel reads its tiling data and tests its tiling key. An operator's build defines TILING_KEY_VAR,
// and NpulensTilingData if the host registers a structure: see toolchain/operator/kernel.py.
#pragma once

#include "basic/tensor.h"

namespace npulens {

// The scalar unit reads the structure from GM, in the widest words that its size allows.
template <class T>
NPULENS_INLINE void read_tiling(T& tiling, const void* from) {
  using Word = std::conditional_t<sizeof(T) % 8 == 0, uint64_t,
                                  std::conditional_t<sizeof(T) % 4 == 0, uint32_t, uint8_t>>;
  AscendC::GlobalTensor<Word> words;
  words.SetGlobalBuffer((Word*)from);
  for (size_t index = 0; index < sizeof(T) / sizeof(Word); ++index)
    ((Word*)&tiling)[index] = words.GetValue(index);
}

}  // namespace npulens

#define GET_TILING_DATA_WITH_STRUCT(type, name, tiling) \
  type name;                                            \
  ::npulens::read_tiling(name, tiling);
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(NpulensTilingData, name, tiling)
#define GET_TILING_DATA_MEMBER(type, member, name, tiling) \
  decltype(type::member) name;                             \
  ::npulens::read_tiling(name, (const char*)(tiling) + __builtin_offsetof(type, member));
#define __tiling_data_ptr__ const
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, tiling) \
  GET_TILING_DATA_WITH_STRUCT(type, npulens_##name, tiling) \
  const type* name = &npulens_##name;
#define COPY_TILING_WITH_STRUCT(type, from, name) GET_TILING_DATA_PTR_WITH_STRUCT(type, name, from)
#define COPY_TILING_WITH_ARRAY(type, count, from, name) \
  type npulens_##name[count];                           \
  ::npulens::read_tiling(npulens_##name, from);         \
  const auto* name = &npulens_##name;

#define REGISTER_TILING_DEFAULT(...) using NpulensTilingData = __VA_ARGS__
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...)
#define REGISTER_NONE_TILING
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define TILING_KEY_LIST(...) ::npulens::is_among(TILING_KEY_VAR, __VA_ARGS__)

namespace npulens {

template <class... Keys>
constexpr bool is_among(uint64_t key, Keys... keys) {
  return ((key == uint64_t(keys)) || ...);
}

}  // namespace npulens
