// The host's Matmul tilers. They only collect a Request; docs/matmul.md says how it is answered.
#pragma once

#include "register/tilingdata_base.h"
#include "tiling/matmul_request.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(TCubeTiling)
#define NPULENS_FIELD(name) TILING_DATA_FIELD_DEF(int32_t, name)
NPULENS_CUBE_TILING_FIELDS(NPULENS_FIELD)
#undef NPULENS_FIELD
END_TILING_DATA_DEF

}  // namespace optiling

namespace matmul_tiling {

struct SysTilingTempBufSize {
  int32_t ubSize = 0;
  int32_t l1Size = 0;
  int32_t l0cSize = 0;
};

struct MatmulConfigParams {
  MatmulConfigParams(int32_t configType = 1, bool l1CachesUb = false,
                     ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                     MatrixTraverse order = MatrixTraverse::NOSET, bool vectorNd2Nz = false)
      : mmConfigType(configType),
        enableL1CacheUB(l1CachesUb),
        scheduleType(schedule),
        traverse(order),
        enVecND2NZ(vectorNd2Nz) {}

  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase();
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform);
  explicit MatmulApiTilingBase(const PlatformInfo& platform);
  virtual ~MatmulApiTilingBase() = default;

  int32_t SetAType(TPosition position, CubeFormat format, DataType dtype, bool isTrans = false) {
    return set(request_.a, {position, format, dtype, isTrans});
  }
  int32_t SetBType(TPosition position, CubeFormat format, DataType dtype, bool isTrans = false) {
    return set(request_.b, {position, format, dtype, isTrans});
  }
  int32_t SetCType(TPosition position, CubeFormat format, DataType dtype) {
    return set(request_.c, {position, format, dtype});
  }
  int32_t SetBiasType(TPosition position, CubeFormat format, DataType dtype) {
    return set(request_.bias, {position, format, dtype});
  }
  int32_t SetScaleAType(TPosition position, CubeFormat format, bool isScaleTrans = false) {
    return set(request_.a_scales, {position, format, DataType::DT_FLOAT8_E8M0, isScaleTrans});
  }
  int32_t SetScaleBType(TPosition position, CubeFormat format, bool isScaleTrans = true) {
    return set(request_.b_scales, {position, format, DataType::DT_FLOAT8_E8M0, isScaleTrans});
  }
  int32_t EnableBias(bool isBias = false) { return set(request_.given.isBias, int32_t{isBias}); }
  int32_t SetBias(bool isBias = false) { return EnableBias(isBias); }
  int32_t SetSparse(bool isSparse = false) { return set(request_.sparse, isSparse); }
  int32_t SetDequantType(DequantType type) {
    return set(request_.has_quant_vector, type == DequantType::TENSOR);
  }
  int32_t SetTraverse(MatrixTraverse traverse) { return set(request_.traverse, traverse); }

  virtual int32_t SetShape(int32_t m, int32_t n, int32_t k) { return set(request_.shape, {m, n, k}); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb);
  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    return set(request_.base, {m, n, k});
  }
  int32_t SetSplitRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1,
                        int32_t minN = -1, int32_t minK = -1) {
    request_.base_max = {maxM, maxN, maxK};
    return set(request_.base_min, {minM, minN, minK});
  }
  int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1, int32_t btSize = -1);

  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k);
  int32_t SetBatchNum(int32_t batch) { return set(request_.given.BatchNum, batch); }

  // One search serves every template and schedule, so of these only the traversal order steers it.
  void SetMatmulConfigParams(const MatmulConfigParams& params) {
    if (params.traverse != MatrixTraverse::NOSET) SetTraverse(params.traverse);
  }
  void SetMatmulConfigParams(int32_t configType = 1, bool l1CachesUb = false,
                             ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                             MatrixTraverse traverse = MatrixTraverse::NOSET, bool vectorNd2Nz = false) {
    SetMatmulConfigParams({configType, l1CachesUb, schedule, traverse, vectorNd2Nz});
  }
  int32_t SetMadType(MatrixMadType type) {
    request_.scaled = type == MatrixMadType::MXMODE;
    return request_.scaled && request_.space.socVersion != platform_ascendc::SocVersion::ASCEND950 ? -1 : 0;
  }
  // Whether the last tiling has two buffers of each input, which can then lie in different banks.
  bool EnableL1BankConflictOptimise() const {
    return request_.space.socVersion == platform_ascendc::SocVersion::ASCEND950 && !request_.scaled &&
           result_ && result_->depthA1 == 2 * result_->stepM * result_->stepKa &&
           result_->depthB1 == 2 * result_->stepN * result_->stepKb;
  }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }  // Reserved.

  int64_t GetTiling(::TCubeTiling& tiling, const char* file = __builtin_FILE(), int line = __builtin_LINE());
  int64_t GetTiling(optiling::TCubeTiling& tiling, const char* file = __builtin_FILE(),
                    int line = __builtin_LINE());

  int32_t GetBaseM() const { return result_ ? result_->baseM : -1; }
  int32_t GetBaseN() const { return result_ ? result_->baseN : -1; }
  int32_t GetBaseK() const { return result_ ? result_->baseK : -1; }

 protected:
  template <class T>
  static int32_t set(T& field, const T& value) {
    field = value;
    return 0;
  }
  int32_t get_single_shape(int32_t& m, int32_t& n, int32_t& k) const;
  int32_t get_core_counts(int32_t& all, int32_t& along_m, int32_t& along_n) const;

  npulens::tiling::Request request_;
  std::optional<::TCubeTiling> result_;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetDim(int32_t dim) { return set(request_.core_count, dim); }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    return set(request_.single, {m, n, k});
  }
  int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1,
                         int32_t minN = -1, int32_t minK = -1) {
    request_.single_max = {maxM, maxN, maxK};
    return set(request_.single_min, {minM, minN, minK});
  }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return set(request_.single_alignment, {m, n, k}); }
  void EnableMultiCoreSplitK(bool flag) { request_.splits_k = flag; }
  void SetSplitK(bool flag) { EnableMultiCoreSplitK(flag); }

  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const { return get_single_shape(m, n, k); }
  int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) const {
    return get_core_counts(dim, mDim, nDim);
  }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const { return get_single_shape(m, n, k); }
  int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchCoreM,
                     int32_t& batchCoreN) const {
    batchCoreM = batchCoreN = 1;
    return get_core_counts(dim, mDim, nDim);
  }
};

}  // namespace matmul_tiling

#define NPULENS_TMP_BUF_SIZE(name, Tiling)                                                \
  inline int32_t name(const Tiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) { \
    sizes = {tiling.shareUbSize, tiling.shareL1Size, tiling.shareL0CSize};                \
    return 0;                                                                             \
  }
NPULENS_TMP_BUF_SIZE(MatmulGetTmpBufSize, optiling::TCubeTiling)
NPULENS_TMP_BUF_SIZE(MultiCoreMatmulGetTmpBufSize, optiling::TCubeTiling)
NPULENS_TMP_BUF_SIZE(BatchMatmulGetTmpBufSize, optiling::TCubeTiling)
NPULENS_TMP_BUF_SIZE(MatmulGetTmpBufSizeV2, ::TCubeTiling)
NPULENS_TMP_BUF_SIZE(MultiCoreMatmulGetTmpBufSizeV2, ::TCubeTiling)
NPULENS_TMP_BUF_SIZE(BatchMatmulGetTmpBufSizeV2, ::TCubeTiling)
#undef NPULENS_TMP_BUF_SIZE
