// The compile-time settings of a Matmul object.
#pragma once

#include <cstdint>

#include "basic/tensor.h"
#include "kernel_tiling/kernel_tiling.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8 };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 0xff,
};

// Kernels fill it in braces, so the fields keep their documented order.
struct MatmulConfig {
  bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
  uint32_t basicM = 0, basicN = 0, basicK = 0;
  bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
  uint32_t doMTE2Preload = 0;
  uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, stepM = 0, stepN = 0, baseMN = 0,
           singleCoreMN = 0;
  bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false;
  bool doIBShareNorm = false, doSpecialMDL = false, enableInit = true;
  BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1;
  bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
  bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true, enableUBReuse = true, enableL1CacheUB = false, intraBlockPartSum = false;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false;
  bool enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false;
  bool enableKdimReorderLoad = false, isCO1Shared = false;
  uint32_t sharedCO1BufferSize = 64 * 1024;
  BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
  bool enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulShapeParams {
  uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, basicM = 0, basicN = 0, basicK = 0;
};
struct MatmulQuantParams {
  bool isPerTensor = false, hasAntiQuantOffset = false;
};
struct MatmulBatchParams {
  bool isNBatch = false;
  BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1;
  bool isBiasBatch = true;
  BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH;
};
struct MatmulFuncParams {
  bool intrinsicsLimit = false, enVecND2NZ = false, enableDoubleCache = false, enableL1CacheUB = false;
  uint32_t doMTE2Preload = 0;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableReuse = true, enableUBReuse = true, isPartialOutput = false, isA2B2Shared = false;
  bool isEnableChannelSplit = false, enableKdimReorderLoad = false, enableL1BankConflictOptimise = false;
};

namespace npulens::matmul {

constexpr void merge(MatmulConfig& config, const MatmulShapeParams& shape) {
  config.singleCoreM = shape.singleCoreM, config.singleCoreN = shape.singleCoreN;
  config.singleCoreK = shape.singleCoreK;
  config.basicM = shape.basicM, config.basicN = shape.basicN, config.basicK = shape.basicK;
}
constexpr void merge(MatmulConfig& config, const MatmulQuantParams& quant) {
  config.isPerTensor = quant.isPerTensor, config.hasAntiQuantOffset = quant.hasAntiQuantOffset;
}
constexpr void merge(MatmulConfig& config, const MatmulBatchParams& batch) {
  config.isNBatch = batch.isNBatch, config.batchMode = batch.batchMode;
  config.isBiasBatch = batch.isBiasBatch, config.bmmOutMode = batch.bmmOutMode;
}
constexpr void merge(MatmulConfig& config, const MatmulFuncParams& func) {
  config.intrinsicsCheck = func.intrinsicsLimit, config.enVecND2NZ = func.enVecND2NZ;
  config.enableDoubleCache = func.enableDoubleCache, config.enableL1CacheUB = func.enableL1CacheUB;
  config.doMTE2Preload = func.doMTE2Preload, config.iterateOrder = func.iterateOrder;
  config.scheduleType = func.scheduleType, config.enableReuse = func.enableReuse;
  config.enableUBReuse = func.enableUBReuse, config.isPartialOutput = func.isPartialOutput;
  config.isA2B2Shared = func.isA2B2Shared, config.isEnableChannelSplit = func.isEnableChannelSplit;
  config.enableKdimReorderLoad = func.enableKdimReorderLoad;
  config.enableL1BankConflictOptimise = func.enableL1BankConflictOptimise;
}

}  // namespace npulens::matmul

template <MatmulConfigMode mode, class... Params>
constexpr MatmulConfig GetMMConfig(const Params&... params) {
  MatmulConfig config;
  config.doNorm = mode == MatmulConfigMode::CONFIG_NORM;
  config.doMultiDataLoad = mode == MatmulConfigMode::CONFIG_MDL;
  config.doSpecialMDL = mode == MatmulConfigMode::CONFIG_SPECIALMDL;
  config.doIBShareNorm = mode == MatmulConfigMode::CONFIG_IBSHARE;
  config.enUnitFlag = config.doNorm || config.doIBShareNorm;
  (npulens::matmul::merge(config, params), ...);
  return config;
}

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                       bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                       bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT,
                                       bool enUnitFlag = true, bool enableMixDualMaster = false,
                                       BatchOutMode bmmOutMode = BatchOutMode::SINGLE_BATCH) {
  MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(
      MatmulBatchParams{batchLoop, bmmMode, true, bmmOutMode},
      MatmulFuncParams{intrinsicsLimit, isVecND2NZ, false, false, 0, iterateOrder, scheduleType, isMsgReuse});
  config.enUnitFlag = enUnitFlag, config.enableMixDualMaster = enableMixDualMaster;
  return config;
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                    uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                    bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true,
                                    bool enableUBReuse = true, bool enableL1CacheUB = false,
                                    bool enableMixDualMaster = false, bool enableKdimReorderLoad = false) {
  MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(
      MatmulBatchParams{batchLoop}, MatmulQuantParams{isPerTensor, hasAntiQuantOffset},
      MatmulFuncParams{intrinsicsLimit, isVecND2NZ, false, enableL1CacheUB, doMTE2Preload});
  config.enUnitFlag = enUnitFlag, config.enableReuse = isMsgReuse, config.enableUBReuse = enableUBReuse;
  config.enableMixDualMaster = enableMixDualMaster, config.enableKdimReorderLoad = enableKdimReorderLoad;
  return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false, bool hasAntiQuantOffset = false) {
  return GetMMConfig<MatmulConfigMode::CONFIG_SPECIALMDL>(
      MatmulBatchParams{batchLoop}, MatmulQuantParams{isPerTensor, hasAntiQuantOffset},
      MatmulFuncParams{intrinsicsLimit, isVecND2NZ, false, false, doMTE2Preload});
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false,
                                            BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true) {
  MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_IBSHARE>(
      MatmulBatchParams{batchLoop, bmmMode}, MatmulFuncParams{intrinsicsLimit, isVecND2NZ, isDoubleCache});
  config.enUnitFlag = enUnitFlag;
  return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK,
                                      bool intrinsicsLimit = false, bool batchLoop = false,
                                      BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
  MatmulConfig config = GetMMConfig<MatmulConfigMode::CONFIG_NORM>(
      MatmulShapeParams{0, 0, 0, basicM, basicN, basicK}, MatmulBatchParams{batchLoop, bmmMode},
      MatmulFuncParams{intrinsicsLimit});
  config.doNorm = config.enUnitFlag = false, config.doBasicBlock = true;
  return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig(),
                              MM_CFG_BB = GetBasicConfig(128, 128, 128);

// A field left at -1 comes from the tiling given at run time.
struct MatmulApiStaticTiling {
#define NPULENS_FIELD(name) int32_t name = -1;
  NPULENS_CUBE_TILING_FIELDS(NPULENS_FIELD)
#undef NPULENS_FIELD
  MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

using ::BatchMode, ::CubeFormat, ::IterateMode, ::IterateOrder, ::LayoutMode, ::ScheduleType;
using ::CFG_IBSHARE_NORM, ::CFG_MDL, ::CFG_NORM, ::MatmulApiStaticTiling, ::MatmulConfig, ::MatmulConfigMode;
using ::GetBasicConfig, ::GetIBShareNormConfig, ::GetMDLConfig, ::GetMMConfig, ::GetNormalConfig;
using ::MatmulBatchParams, ::MatmulFuncParams, ::MatmulQuantParams, ::MatmulShapeParams;

namespace Impl {
constexpr int32_t L1_SIZE = 512 * 1024, QUEUE_DEPTH = 1;
}

template <TPosition position, CubeFormat cubeFormat, class Element, bool transposes = false,
          LayoutMode layoutMode = LayoutMode::NONE, bool shared = false, TPosition source = TPosition::GM>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = position, srcPos = source;
  static constexpr CubeFormat format = cubeFormat;
  static constexpr LayoutMode layout = layoutMode;
  static constexpr bool isTrans = transposes, ibShare = shared, isSparse = false, hasScales = false;
};

template <TPosition position, TPosition indexPosition, CubeFormat cubeFormat, class Element,
          bool transposes = false, LayoutMode layoutMode = LayoutMode::NONE, bool shared = false>
struct SparseMatmulType : MatmulType<position, cubeFormat, Element, transposes, layoutMode, shared> {
  static constexpr TPosition indexPos = indexPosition;
  static constexpr bool isSparse = true;
};

template <TPosition position, TPosition scalesPosition, CubeFormat cubeFormat, class Element,
          bool transposes = false, TPosition source = TPosition::GM, CubeFormat scalesFormat = cubeFormat,
          bool transposesScales = transposes, TPosition scalesSource = source>
struct MatmulTypeWithScale
    : MatmulType<position, cubeFormat, Element, transposes, LayoutMode::NONE, false, source> {
  static constexpr TPosition scalePosition = scalesPosition, srcScalePos = scalesSource;
  static constexpr CubeFormat scaleFormat = scalesFormat;
  static constexpr bool isScaleTrans = transposesScales, hasScales = true;
};

template <class T>
struct GetMmDstType {
  using Type = std::conditional_t<npulens::is_one_of<T, int8_t, int4b_t>, int32_t, float>;
};

// B gets two buffers in at most half of L1, and A two in the rest.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config,
                                                   int32_t l1Size = Impl::L1_SIZE) {
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  if (!config.basicM || !config.basicN || !config.basicK) return tiling;
  tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
  if (config.singleCoreM && config.singleCoreN && config.singleCoreK) {
    tiling.singleCoreM = config.singleCoreM, tiling.singleCoreN = config.singleCoreN;
    tiling.singleCoreK = config.singleCoreK;
  }
  const int64_t k_steps =
      config.singleCoreK ? npulens::ceil_div(config.singleCoreK, config.basicK) : INT32_MAX;
  const auto steps_in = [k_steps](int64_t bytes, int64_t block_bytes) {
    if (2 * k_steps * block_bytes <= bytes) return k_steps;
    int64_t steps = 1;
    while (4 * steps * block_bytes <= bytes) steps *= 2;
    return steps;
  };
  const int64_t row_bytes =
      npulens::bytes_in<typename A::T>(config.basicK) + (A::hasScales ? config.basicK / 32 : 0);
  const int64_t a_bytes = config.basicM * row_bytes, b_bytes = config.basicN * row_bytes;
  const int64_t bias_and_scale_bytes = config.basicN * (sizeof(float) + sizeof(uint64_t));
  tiling.stepKb = steps_in(l1Size / 2, b_bytes);
  tiling.stepKa = steps_in(l1Size - 2 * tiling.stepKb * b_bytes - bias_and_scale_bytes, a_bytes);
  tiling.depthA1 = 2 * tiling.stepKa, tiling.depthB1 = 2 * tiling.stepKb;
  tiling.stepM = tiling.stepN = 1;
  tiling.dbL0A = tiling.dbL0B = 2;
  tiling.dbL0C = 1;
  tiling.isBias = config.enableSetBias;
  return tiling;
}

}  // namespace AscendC
