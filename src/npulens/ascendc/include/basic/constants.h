// Sizes, type traits and integer rounding that kernels take from the API.
#pragma once

#include "npulens/machine.h"

#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// What a kernel may use of each on-chip memory.
#if __NPU_ARCH__ == 3510
constexpr uint64_t ASC_UB_SIZE = 248 * 1024, ASC_L1_SIZE = 512 * 1024;
constexpr uint64_t ASC_L0C_SIZE = 256 * 1024, ASC_BT_SIZE = 4 * 1024;
#elif __NPU_ARCH__ == 2002
constexpr uint64_t ASC_UB_SIZE = 256 * 1024, ASC_L1_SIZE = 1024 * 1024;
constexpr uint64_t ASC_L0C_SIZE = 256 * 1024, ASC_BT_SIZE = 0;
#else
constexpr uint64_t ASC_UB_SIZE = 192 * 1024 - 256, ASC_L1_SIZE = 512 * 1024 - 256;
constexpr uint64_t ASC_L0C_SIZE = 128 * 1024, ASC_BT_SIZE = 1024;
#endif
constexpr uint64_t ASC_L0A_SIZE = 64 * 1024, ASC_L0B_SIZE = 64 * 1024;

namespace AscendC {

using ::ASC_BT_SIZE, ::ASC_L0A_SIZE, ::ASC_L0B_SIZE, ::ASC_L0C_SIZE, ::ASC_L1_SIZE, ::ASC_UB_SIZE;
using ::fp4x2_e1m2_t, ::fp4x2_e2m1_t, ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t, ::hifloat8_t, ::int4b_t;

constexpr uint16_t ONE_BLK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t K_MAX_DIM = 8, BLOCK_CUBE = 16, DEFAULT_C0_SIZE = 32, DEFAULT_BLOCK_SIZE = 256;
constexpr int32_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8, BYTE_PER_FRACTAL = 512, CUBE_MAX_SIZE = 256;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
#if __NPU_ARCH__ == 3510 || __NPU_ARCH__ == 2002
constexpr uint32_t TOTAL_UB_SIZE = ASC_UB_SIZE, TOTAL_VEC_LOCAL_SIZE = 248 * 1024,
                   TOTAL_L1_SIZE = ASC_L1_SIZE;
#else
constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024, TOTAL_VEC_LOCAL_SIZE = 184 * 1024;
constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024 - 128;
#endif
constexpr uint32_t TOTAL_L0A_SIZE = ASC_L0A_SIZE, TOTAL_L0B_SIZE = ASC_L0B_SIZE,
                   TOTAL_L0C_SIZE = ASC_L0C_SIZE;

template <class T, T constant>
using IntegralConstant = std::integral_constant<T, constant>;
using TrueType = std::true_type;
using FalseType = std::false_type;
template <class A, class B>
struct IsSameType : std::is_same<A, B> {};
template <bool condition, class A, class B>
struct Conditional : std::conditional<condition, A, B> {};

template <class T, class... Options>
constexpr bool SupportType() {
  return npulens::is_one_of<T, Options...>;
}

constexpr int32_t CeilDivision(int32_t value, int32_t step) { return step ? (value + step - 1) / step : 0; }
constexpr uint32_t DivCeil(uint32_t value, uint32_t step) { return (value + step - 1) / step; }
constexpr uint32_t AlignUp(uint32_t value, uint32_t step) { return DivCeil(value, step) * step; }
constexpr uint32_t Ceil(uint32_t value, uint32_t step) { return DivCeil(value, step); }

}  // namespace AscendC
