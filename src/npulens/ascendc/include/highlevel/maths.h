// Mathematical and activation functions, element by element, and CumSum.
#pragma once

#include "basic/vector_forms.h"
#include "highlevel/forms.h"
#include "highlevel/functions.h"

#define NPULENS_TENSOR const LocalTensor<T>&
#define NPULENS_TMP const LocalTensor<uint8_t>& sharedTmpBuffer

// One overload. The lists are in parentheses; `operands` are the fields of a FunctionCall from `x` on.
#define NPULENS_FORM(name, options, types, parameters, operands, ...)                                       \
  template <class T, NPULENS_UNWRAP options>                                                                \
  NPULENS_NAMED void name(NPULENS_TENSOR dst, NPULENS_UNWRAP parameters) {                                  \
    NPULENS_REQUIRE_TYPE(name, T, NPULENS_UNWRAP types);                                                    \
    npulens::highlevel::evaluate({#name, npulens::highlevel::formulas::name, dst, NPULENS_UNWRAP operands}, \
                                 __VA_ARGS__);                                                              \
  }

// With and without sharedTmpBuffer, and with and without a count, which is otherwise the size of `src`.
#define NPULENS_FORMS_WITH(name, options, types, parameters, operands)                                   \
  NPULENS_FORM(name, options, types, (NPULENS_UNWRAP parameters, NPULENS_TMP, uint32_t count), operands, \
               count, sharedTmpBuffer)                                                                   \
  NPULENS_FORM(name, options, types, (NPULENS_UNWRAP parameters, NPULENS_TMP), operands, src.GetSize(),  \
               sharedTmpBuffer)                                                                          \
  NPULENS_FORM(name, options, types, (NPULENS_UNWRAP parameters, uint32_t count), operands, count)       \
  NPULENS_FORM(name, options, types, parameters, operands, src.GetSize())
#define NPULENS_REUSE (bool isReuseSource = false)
#define NPULENS_FORMS(name, ...) NPULENS_FORMS_WITH(name, NPULENS_REUSE, __VA_ARGS__)

#define NPULENS_BASES \
  half, float, int32_t NPULENS_WIDER(bfloat16_t, int8_t, uint8_t, int16_t, uint16_t, uint32_t)
#define NPULENS_OF_ONE(name) NPULENS_FORMS(name, (half, float), (NPULENS_TENSOR src), (src))
#define NPULENS_OF_TWO(name, ...) \
  NPULENS_FORMS(name, (__VA_ARGS__), (NPULENS_TENSOR src, NPULENS_TENSOR src1), (src, src1))
#define NPULENS_POWERS(options, precise)                                                         \
  NPULENS_FORMS_WITH(Power, options, (NPULENS_BASES), (NPULENS_TENSOR src, NPULENS_TENSOR src1), \
                     (src, src1, 0, precise))                                                    \
  NPULENS_FORMS_WITH(Power, options, (NPULENS_BASES), (NPULENS_TENSOR src, PrimT<T> exponent),   \
                     (src, {}, double(exponent), precise))                                       \
  NPULENS_FORMS_WITH(Power, options, (NPULENS_BASES), (PrimT<T> base, NPULENS_TENSOR src),       \
                     ({}, src, double(base), precise))

#define NPULENS_GELU(name)                                                                            \
  NPULENS_FORMS_WITH(name, (bool highPrecision = false, bool highPerformance = false), (half, float), \
                     (NPULENS_TENSOR src), (src, {}, 0, highPrecision, highPerformance))
#define NPULENS_CLAMP(name)                                                                                  \
  NPULENS_FORM(name, NPULENS_REUSE, (half, float),                                                           \
               (NPULENS_TENSOR src, NPULENS_TMP, PrimT<T> scalar, uint32_t count), (src, {}, scalar), count, \
               sharedTmpBuffer)                                                                              \
  NPULENS_FORM(name, NPULENS_REUSE, (half, float), (NPULENS_TENSOR src, PrimT<T> scalar, uint32_t count),    \
               (src, {}, scalar), count)

namespace AscendC {

// clang-format off
NPULENS_FUNCTIONS_OF_ONE(NPULENS_OF_ONE)
NPULENS_FORMS(Sign, (half, float NPULENS_WIDER(int64_t)), (NPULENS_TENSOR src), (src))
NPULENS_OF_TWO(Fmod, half, float)
NPULENS_OF_TWO(GeGLU, half, float)
NPULENS_OF_TWO(ReGlu, half, bfloat16_t, float)
NPULENS_OF_TWO(Xor, int16_t, uint16_t)
NPULENS_GELU(Gelu)
NPULENS_GELU(FasterGelu)
NPULENS_GELU(FasterGeluV2)
NPULENS_CLAMP(ClampMax)
NPULENS_CLAMP(ClampMin)
NPULENS_POWERS(NPULENS_REUSE, false)
NPULENS_FORMS(SwiGLU, (half, float), (NPULENS_TENSOR src, NPULENS_TENSOR src1, float beta), (src, src1, beta))
NPULENS_FORMS_WITH(Exp, (uint8_t taylorExpandLevel, bool isReuseSource = false), (half, float),
                   (NPULENS_TENSOR src), (src, {}, taylorExpandLevel))
NPULENS_FORM(Silu, NPULENS_REUSE, (half, float), (NPULENS_TENSOR src, uint32_t count), (src), count)
NPULENS_FORM(Swish, NPULENS_REUSE, (half, float), (NPULENS_TENSOR src, uint32_t count, PrimT<T> beta),
             (src, {}, beta), count)
NPULENS_FORM(Axpy, (class U, bool isReuseSource = false), (half, float),
             (const LocalTensor<U>& src, PrimT<U> scalar, NPULENS_TMP, uint32_t count), (src, dst, scalar),
             count, sharedTmpBuffer)

#if __NPU_ARCH__ == 3510
// The second algorithm of each is the more precise.
#define NPULENS_ALGORITHMS(name, usual, precise, default_name, ...) \
  enum class name##Algo { usual, precise };                         \
  struct name##Config {                                             \
    name##Algo algo = name##Algo::usual;                            \
    __VA_ARGS__                                                     \
  };                                                                \
  inline constexpr name##Config default_name;
#define NPULENS_CHOSEN(name) (bool isReuseSource, const name##Config& config)
#define NPULENS_OF_ONE_BY(name, ...)      \
  NPULENS_ALGORITHMS(name, __VA_ARGS__, ) \
  NPULENS_FORMS_WITH(name, NPULENS_CHOSEN(name), (half, float), (NPULENS_TENSOR src), (src, {}, 0, bool(config.algo)))
inline constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;

NPULENS_OF_ONE_BY(Atan, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION, defaultAtanConfig)
NPULENS_OF_ONE_BY(Cos, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION, defaultCosConfig)
NPULENS_OF_ONE_BY(Sin, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION, defaultSinConfig)
NPULENS_OF_ONE_BY(Erf, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION, defaultErfConfig)
NPULENS_OF_ONE_BY(Tanh, INTRINSIC, SUBSECTION_COMPENSATION, DEFAULT_TANH_CONFIG)
NPULENS_ALGORITHMS(Power, INTRINSIC, DOUBLE_FLOAT_TECH, defaultPowerConfig, )
NPULENS_POWERS(NPULENS_CHOSEN(Power), bool(config.algo))
NPULENS_ALGORITHMS(Fmod, NORMAL, ITERATION_COMPENSATION, DEFAULT_FMOD_CONFIG,
                   uint32_t iterationNum = FMOD_ITERATION_NUM_MAX;)
NPULENS_FORMS_WITH(Fmod, NPULENS_CHOSEN(Fmod), (half, float), (NPULENS_TENSOR src, NPULENS_TENSOR src1),
                   (src, src1, double(config.iterationNum), bool(config.algo)))
NPULENS_OF_TWO(Hypot, half, bfloat16_t, float)
#undef NPULENS_ALGORITHMS
#undef NPULENS_CHOSEN
#undef NPULENS_OF_ONE_BY
#endif

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
// clang-format on

struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};

struct CumSumInfo {
  uint32_t outter = 0, inner = 0;
};

template <class T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(NPULENS_TENSOR dst, NPULENS_TENSOR lastRow, NPULENS_TENSOR src,
            npulens::highlevel::Workspace sharedTmpBuffer, const CumSumInfo& info) {
  using namespace npulens::highlevel;
  NPULENS_REQUIRE_TYPE(CumSum, T, half, float);
  running_sums({dst,
                config.outputLastRow ? Array(lastRow) : Array(),
                src,
                {info.outter, info.inner},
                config.isLastAxis},
               sharedTmpBuffer);
}
template <class T, const CumSumConfig& config = defaultCumSumConfig>
void CumSum(NPULENS_TENSOR dst, NPULENS_TENSOR lastRow, NPULENS_TENSOR src, const CumSumInfo& info) {
  CumSum<T, config>(dst, lastRow, src, {}, info);
}

}  // namespace AscendC

#undef NPULENS_TENSOR
#undef NPULENS_TMP
#undef NPULENS_FORM
#undef NPULENS_FORMS_WITH
#undef NPULENS_REUSE
#undef NPULENS_FORMS
#undef NPULENS_OF_ONE
#undef NPULENS_OF_TWO
#undef NPULENS_GELU
#undef NPULENS_POWERS
#undef NPULENS_BASES
#undef NPULENS_CLAMP
