// Each size comes from the kernel's own call, made on absent tensors with a workspace that only measures.
#include "tiling/tensor_tilers.h"

#include "highlevel/register_calls.h"
#include "tiling/footprint.h"

namespace AscendC {
namespace {

using namespace npulens::highlevel;
using npulens::DType;
using platform_ascendc::PlatformAscendC;

constexpr uint32_t kMatrixTranspose = 7;

// Stands in for a workspace, and gives the sizes at the end of the call's statement.
class Measure {
 public:
  Measure(uint32_t& most, uint32_t& least) : most_(most), least_(least) {}
  ~Measure() { found_.give(most_, least_); }
  operator Workspace() {
    Workspace workspace;
    workspace.measured = &found_;
    return workspace;
  }

 private:
  npulens::tiling::Footprint found_;
  uint32_t &most_, &least_;
};

Array of(DType dtype) { return {{}, dtype}; }
Array of_size(uint32_t bytes) {
  return of(bytes == 1 ? DType::kUint8 : bytes == 2 ? DType::kFp16 : DType::kFp32);
}
Array of(TensorDataType type) {
  return type == ge::DT_BF16 ? of(DType::kBf16)
                             : of_size(type == ge::DT_FLOAT16 ? 2
                                       : type == ge::DT_FLOAT ? 4
                                                              : 1);
}

// All axes but the last make the rows.
Extents extents_of(const TensorShape& shape) {
  const int64_t columns = shape.GetDim(shape.GetDimNum() - 1);
  return {uint32_t(columns > 0 ? shape.GetShapeSize() / columns : 0), uint32_t(columns)};
}

}  // namespace

#define NPULENS_SIZES(name, kind)                                                                           \
  void GetReduce##name##MaxMinTmpSize(const TensorShape& shape, TensorDataType type, ReducePattern pattern, \
                                      bool, bool reuse, uint32_t& most, uint32_t& least) {                  \
    reduce_axis({#name, Reduction::kind, pattern == ReducePattern::AR, reuse}, of(type), of(type),          \
                extents_of(shape).rows, extents_of(shape).columns, Measure(most, least));                   \
  }
NPULENS_SIZES(Sum, kSum)
NPULENS_SIZES(Mean, kMean)
NPULENS_SIZES(Prod, kProduct)
NPULENS_SIZES(Max, kMax)
NPULENS_SIZES(Min, kMin)
NPULENS_SIZES(Any, kAny)
NPULENS_SIZES(All, kAll)

void GetSumMaxMinTmpSize(uint32_t n, uint32_t bytes, bool reuse, uint32_t& most, uint32_t& least) {
  GetMeanMaxMinTmpSize(n, bytes, bytes, reuse, most, least);
}

void GetMeanMaxMinTmpSize(uint32_t n, uint32_t bytes, uint32_t sum_bytes, bool, uint32_t& most,
                          uint32_t& least) {
  sum_each_row("Mean", of_size(bytes), of_size(bytes), {1, n}, of_size(sum_bytes).dtype, true,
               Measure(most, least));
}

// Halves may be summed as floats.
void GetMeanTmpBufferFactorSize(uint32_t bytes, uint32_t& copies, uint32_t& extra_bytes) {
  uint32_t most;
  GetMeanMaxMinTmpSize(1, bytes, sizeof(float), false, most, extra_bytes);
  copies = bytes == sizeof(float) ? 1 : 2;
}

void GetReduceXorSumMaxMinTmpSize(const TensorShape& shape, uint32_t, bool reuse, uint32_t& most,
                                  uint32_t& least) {
  const Array words = of(DType::kInt16);
  sum_of_xor(words, words, words, shape.GetShapeSize(), reuse, Measure(most, least));
}

uint32_t GetSortTmpSize(const PlatformAscendC&, uint32_t count, uint32_t) { return count * kPairBytes; }

void GetSortMaxMinTmpSize(const TensorShape& shape, TensorDataType, TensorDataType, bool, const SortConfig&,
                          uint32_t& most, uint32_t& least) {
  const uint32_t count = shape.GetShapeSize();
  most = least = count * kPairBytes;
  if (npulens::has_registers())
    rank_any_type("Sort", {}, {}, {}, {}, {1, count, count, count, true, false}, Measure(most, least));
}

bool GetTopKMaxMinTmpSize(const PlatformAscendC&, int32_t inner, int32_t outter, bool, bool has_indices,
                          TopKMode mode, bool largest, uint32_t bytes, uint32_t& most, uint32_t& least) {
  if (inner <= 0 || outter <= 0 || inner % kRunPairs) return false;
  const Array values = of_size(bytes), indices = of(DType::kInt32);
  top_k(values, indices, values, has_indices ? indices : Array(), {},
        {uint32_t(outter), uint32_t(inner), uint32_t(inner), 1, largest, mode == TopKMode::TOPK_NSMALL},
        Measure(most, least));
  return true;
}

bool GetTopKMaxMinTmpSize(int32_t inner, int32_t outter, int32_t k, bool reuse, bool has_indices,
                          TopKMode mode, bool largest, TensorDataType type, const TopKConfig& config,
                          uint32_t& most, uint32_t& least) {
  if (config.order != TopKOrder::UNSET) largest = config.order == TopKOrder::LARGEST;
  if (config.algo == TopKAlgo::MERGE_SORT)
    return GetTopKMaxMinTmpSize(*platform_ascendc::PlatformAscendCManager::GetInstance(), inner, outter,
                                reuse, has_indices, mode, largest, of(type).element_bytes(), most, least);
  if (k < 1 || k > inner) return false;
  rank_any_type("TopK", {}, {}, {}, {}, {1, uint32_t(inner), uint32_t(inner), 1, largest, false},
                Measure(most, least));
  return true;
}

bool TopKTilingFunc(const PlatformAscendC& platform, int32_t inner, int32_t outter, int32_t k, uint32_t bytes,
                    bool has_indices, TopKMode mode, bool largest, TopkTiling& tiling) {
  uint32_t most, least;
  if (k < 1 || k > inner || !bytes ||
      !GetTopKMaxMinTmpSize(platform, inner, outter, false, has_indices, mode, largest, bytes, most, least))
    return false;
  tiling = {int32_t(least / bytes), inner * outter};
  return true;
}

// The shape does not say whether there is a scale for each channel, so this allows for one.
void GetAscendQuantMaxMinTmpSize(const TensorShape& shape, uint32_t bytes, uint32_t& most, uint32_t& least) {
  const Array values = of_size(bytes);
  const uint32_t count = shape.GetShapeSize();
  quantise(of(DType::kInt8), values, Factor(values), Factor(values), count, count, Measure(most, least));
}

void GetAscendQuantTmpBufferFactorSize(uint32_t& copies, uint32_t& extra_bytes) {
  copies = 1, extra_bytes = 0;
}

void GetAscendDequantMaxMinTmpSize(const TensorShape& shape, uint32_t, uint32_t& most, uint32_t& least) {
  const Array narrow = of(DType::kBf16);
  const auto [rows, columns] = extents_of(shape);
  dequantise(narrow, of(DType::kInt32), Factor(narrow), {rows, columns}, false, Measure(most, least));
}

void GetAscendDequantTmpBufferFactorSize(const TensorShape& shape, uint32_t& copies, uint32_t& extra_bytes) {
  copies = 1,
  extra_bytes = npulens::round_up(extents_of(shape).columns * sizeof(float), npulens::kBlockBytes);
}

void GetAscendAntiQuantMaxMinTmpSize(const TensorShape& shape, const TensorShape& scale_shape, bool k_is_last,
                                     TensorDataType, TensorDataType type, uint32_t& most, uint32_t& least) {
  const uint32_t count = shape.GetShapeSize(), scales = scale_shape.GetShapeSize();
  most = least = 0;
  if (!count || !scales) return;
  // One group of scales is as good as many. A row is what a scale covers, or else a row of scales.
  const uint32_t k = k_is_last ? count / scales : count / extents_of(scale_shape).columns;
  const Factor factor = scales == 1 ? Factor(1.f) : Factor(of(type));
  antiquantise(of(type), of(DType::kInt8), factor, factor, {count, k, 1, k_is_last}, Measure(most, least));
}

void GetAscendAntiQuantTmpBufferFactorSize(const TensorShape& shape, const TensorShape& scale_shape,
                                           bool k_is_last, TensorDataType input, TensorDataType output,
                                           uint32_t& copies, uint32_t& extra_bytes) {
  uint32_t most;
  GetAscendAntiQuantMaxMinTmpSize(shape, scale_shape, k_is_last, input, output, most, extra_bytes);
  copies = (output == ge::DT_BF16 ? sizeof(float) : sizeof(half)) / sizeof(int8_t);
}

void GetSelectMaxMinTmpSize(const TensorShape& first, const TensorShape& second, uint32_t bytes,
                            const TensorShape& mask_shape, uint32_t mask_bytes, bool reuse, uint32_t& most,
                            uint32_t& least) {
  const auto [rows, columns] = extents_of(first.GetShapeSize() > second.GetShapeSize() ? first : second);
  select_by_mask(of_size(bytes), of_size(bytes), 0, true,
                 {of_size(mask_bytes), rows, columns, extents_of(mask_shape).columns, reuse},
                 Measure(most, least));
}

// The shape is {firstAxis, srcLastAxis, maskLastAxis}. A mask of bytes needs the most.
void GetDropOutMaxMinTmpSize(const TensorShape& shape, uint32_t bytes, bool, uint32_t& most,
                             uint32_t& least) {
  const uint32_t count = shape.GetDim(0) * (shape.GetDimNum() > 1 ? shape.GetDim(1) : 1);
  drop_out(of_size(bytes), of_size(bytes), 1, 0, {of_size(1), 1, count, count}, Measure(most, least));
}

void GetBroadCastMaxMinTmpSize(const PlatformAscendC&, const TensorShape& from, const TensorShape& to,
                               uint32_t bytes, bool, uint32_t& most, uint32_t& least) {
  const Extents wide = extents_of(to);
  most = least = 0;
  if (extents_of(from).columns == 1)
    broadcast(of_size(bytes), of_size(bytes), wide, {wide.rows, 1}, true, Measure(most, least));
}

void GetPadMaxMinTmpSize(const TensorShape& shape, uint32_t bytes, uint32_t& most, uint32_t& least) {
  pad_rows(of_size(bytes), of_size(bytes), extents_of(shape), 0, 0, 0, Measure(most, least));
}

void PadTilingFunc(const TensorShape& shape, const TensorShape& original, uint32_t, uint32_t,
                   PadTiling& tiling) {
  tiling = {extents_of(shape).rows, extents_of(shape).columns, extents_of(original).columns};
}

void UnPadTilingFunc(const TensorShape& shape, uint32_t, uint32_t, UnPadTiling& tiling) {
  tiling = {extents_of(shape).rows, extents_of(shape).columns};
}

void GetTransposeMaxMinTmpSize(const TensorShape& shape, uint32_t bytes, uint32_t type, uint32_t& most,
                               uint32_t& least) {
  ConfusionTransposeTiling tiling;
  GetTransposeTilingInfo(shape, 0, bytes, type, tiling);
  rearrange(of_size(bytes), of_size(bytes), TransposeType(type), tiling, Measure(most, least));
}

void GetTransposeTilingInfo(const TensorShape& shape, uint32_t, uint32_t, uint32_t type,
                            ConfusionTransposeTiling& tiling) {
  const auto dim = [&](size_t index) { return uint32_t(shape.GetDim(index)); };
  if (type == kMatrixTranspose || shape.GetDimNum() == 2)
    tiling = {1, 1, dim(0), dim(1)};
  else if (shape.GetDimNum() == 3)
    tiling = {1, dim(0), dim(1), dim(2)};
  else
    tiling = {dim(0), dim(1), dim(2), dim(3)};
}

void GetConfusionTransposeOnlyTilingInfo(const TensorShape& shape, uint32_t offered_bytes, uint32_t bytes,
                                         ConfusionTransposeTiling& tiling) {
  GetTransposeTilingInfo(shape, offered_bytes, bytes, kMatrixTranspose, tiling);
}

bool GetTransDataMaxMinTmpSize(const PlatformAscendC&, const TensorShape& from, const TensorShape& to,
                               TensorDataType, const TransDataConfig& config, uint32_t& most,
                               uint32_t& least) {
  const TensorShape& planes = config.srcFormat == DataFormat::NCDHW ? from : to;
  if (!config.is_supported() || planes.GetDimNum() != 5) return false;
  const uint32_t pixels = planes.GetDim(3) * planes.GetDim(4);
  regroup_channels(of_size(2), of_size(2), {1, 1, 1, pixels, false, false}, Measure(most, least));
  return true;
}

}  // namespace AscendC
