// Names that the vendor's manual leaves out, but that its own examples and operators use.
#pragma once

#include "basic/data_copy.h"
#include "basic/sync.h"
#include "basic/vector_transpose.h"

namespace AscendC {

constexpr int32_t ONE_BLK_FLOAT_NUM = 8, BRCB_BROADCAST_NUMBER = 8;
constexpr int32_t B16_DATA_NUM_PER_BLOCK = 16, B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;

struct AscendCUtils {
  template <class T>
  static void SetMask(uint64_t maskHigh, uint64_t maskLow) {
    SetVectorMask<T>(maskHigh, maskLow);
  }
  template <class T>
  static void SetMask(int32_t len) {
    SetVectorMask<T>(len);
  }
  template <class T>
  static void SetMaskCount() {
    AscendC::SetMaskCount();
  }
  template <class T>
  static void SetMaskNorm() {
    AscendC::SetMaskNorm();
  }
  static void ResetMask() { AscendC::ResetMask(); }

  // With 1, a half that overflows becomes infinite. With 0, it saturates.
  static void SetOverflow(uint64_t keepsInfinity) {
    using namespace npulens::vec;
    set_control_bits(kKeepsInfinityBit, kKeepsInfinityBit, keepsInfinity);
  }
  static constexpr int32_t GetC0Size() { return ONE_BLK_SIZE; }
  static constexpr int32_t GetC0Count(int32_t typeSize) { return ONE_BLK_SIZE / typeSize; }
};

template <class T>
uint64_t GetScalarBitcodeValue(T value) {
  return npulens::scalar_bits(value);
}

// Between the cube core of a block and its vector cores.
template <pipe_t pipe>
void NotifyEvent(uint16_t id) {
  CrossCoreSetFlag<2, pipe>(id);
}
inline void WaitEvent(uint16_t id) { CrossCoreWaitFlag(id); }

// ---- Calls of the basic API, on plain pointers ----

template <class T>
void DuplicateImpl(T* dst, const PrimT<T>& value, int32_t count) {
  using namespace npulens::vec;
  duplicate(first(count), {dst, element_dtype<T>}, scalar_bits(value));
}

template <class T>
void DataCopyUB2GMImpl(T* dst, T* src, const DataCopyParams& params) {
  npulens::copy_blocks(dst, src, npulens::dtype_of<T>(), params);
}

template <class T>
void DataCopyPadGm2UBImpl(T* dst, T* src, const DataCopyExtParams& params,
                          const DataCopyPadExtParams<T>& pad) {
  npulens::load_padded<T>(dst, src, params, pad, false);
}

template <class T>
void TransDataTo5HDImpl(T* const dstList[], T* const srcList[], const TransDataTo5HDParams& params) {
  npulens::vec::transpose_listed<T>(dstList, srcList, params);
}

}  // namespace AscendC

// Built into the vendor's compiler. They take a pack so that the program's own templates, and std's, win.
#define NPULENS_EXTREME(name, prefers)                                                                   \
  template <class... T, class = std::enable_if_t<sizeof...(T) == 2 && (std::is_arithmetic_v<T> && ...)>> \
  constexpr auto name(T... values) {                                                                     \
    const std::common_type_t<T...> pair[] = {std::common_type_t<T...>(values)...};                       \
    return pair[pair[1] prefers pair[0]];                                                                \
  }
NPULENS_EXTREME(min, <)
NPULENS_EXTREME(max, >)
#undef NPULENS_EXTREME
