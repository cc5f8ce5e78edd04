// Names that the vendor's manual leaves out, but that its own examples and operators use.
#pragma once

#include "basic/vector_forms.h"

namespace AscendC {

constexpr int32_t ONE_BLK_FLOAT_NUM = 8, BRCB_BROADCAST_NUMBER = 8;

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
