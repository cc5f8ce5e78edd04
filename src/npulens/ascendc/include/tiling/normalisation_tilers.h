// The temporary space and the tiling of the normalisations. A tiling gets the shape and the size of a tile.
// Its other fields, which place the vendor's own temporaries, stay zero.
#pragma once

#include "kernel_tiling/row_tilings.h"
#include "tiling/function_sizes.h"

namespace npulens::tiling {

inline uint32_t padded_to_blocks(uint32_t elements, uint32_t type_bytes) {
  const uint32_t lanes = type_bytes == 2 ? 16 : 8;
  return (elements + lanes - 1) / lanes * lanes;
}

// Of {B, S, H} or {B, S, H, original H}.
inline Query by_bsh(const ge::Shape& shape, uint32_t type_bytes, uint32_t offered_bytes = 0) {
  return {uint32_t(shape.GetDim(0) * shape.GetDim(1)), uint32_t(shape.GetDim(2)), type_bytes, offered_bytes};
}

// Of {A, R}, where R is the length before padding.
inline Query by_ar(const ge::Shape& shape, uint32_t type_bytes, uint32_t offered_bytes = 0) {
  Query query = by_last_axis(shape, type_bytes, offered_bytes);
  query.columns = padded_to_blocks(query.columns, type_bytes);
  return query;
}

// Of {B, S, H}, with a row for each of B.
inline Query by_batch(const ge::Shape& shape, const ge::Shape& original, uint32_t type_bytes,
                      uint32_t offered_bytes = 0) {
  return {uint32_t(original.GetDim(0)), uint32_t(shape.GetDim(1) * shape.GetDim(2)), type_bytes,
          offered_bytes};
}

// One group of {N, C, H, W}.
inline Query by_group(const ge::Shape& shape, uint32_t groups, uint32_t type_bytes) {
  return {groups ? uint32_t(shape.GetDim(1)) / groups : 0,
          padded_to_blocks(shape.GetDim(2) * shape.GetDim(3), type_bytes), type_bytes};
}

template <class Tiling>
void start_bsh_tiling(Tiling& tiling, const ge::Shape& shape, const ge::Shape& original) {
  tiling = {};
  tiling.bLength = shape.GetDim(0), tiling.sLength = shape.GetDim(1), tiling.hLength = shape.GetDim(2);
  tiling.originalHLength = original.GetDim(original.GetDimNum() - 1);
}

// Gives whether the space on offer is enough.
template <class Tiling>
bool tile_layers(const char* api, const ge::Shape& shape, const ge::Shape& original, uint32_t type_bytes,
                 uint32_t offered_bytes, Tiling& tiling) {
  const Footprint found = footprint(api, by_bsh(shape, type_bytes, offered_bytes));
  start_bsh_tiling(tiling, shape, original);
  tiling.meanVarSize = tiling.bLength * tiling.sLength;
  tiling.inputXSize = tiling.meanVarSize * tiling.hLength;
  tiling.bsCurLength = found.tile_rows, tiling.bshCurLength = found.tile_rows * tiling.hLength;
  tiling.lastDimValueBack = 1.f / tiling.originalHLength;
  return offered_bytes >= found.least_bytes;
}

}  // namespace npulens::tiling

namespace AscendC {

#define NPULENS_RANGE uint32_t &maxValue, uint32_t &minValue
#define NPULENS_SIZES(name, query, ...)                                                        \
  inline bool Get##name##MaxMinTmpSize(const TensorShape& shape, __VA_ARGS__) {                \
    return npulens::tiling::footprint(#name, npulens::tiling::query).give(maxValue, minValue); \
  }
// clang-format off
NPULENS_SIZES(LayerNorm, by_bsh(shape, typeSize), uint32_t typeSize, bool /*isReuseSource*/, NPULENS_RANGE)
NPULENS_SIZES(LayerNormGrad, by_bsh(shape, typeSize), uint32_t typeSize, bool /*isReuseSource*/, NPULENS_RANGE)
NPULENS_SIZES(LayerNormGradBeta, by_bsh(shape, typeSize), uint32_t typeSize, bool /*isReuseSource*/, NPULENS_RANGE)
NPULENS_SIZES(LayerNorm, by_ar(shape, typeSize), uint32_t typeSize, bool /*isReuseSource*/, bool /*isComputeRstd*/,
              bool /*isOnlyOutput*/, NPULENS_RANGE)
NPULENS_SIZES(Normalize, by_ar(shape, typeSize), uint32_t /*weightSize*/, uint32_t typeSize, bool /*isReuseSource*/,
              bool /*isComputeRstd*/, bool /*isOnlyOutput*/, NPULENS_RANGE)
NPULENS_SIZES(DeepNorm, by_bsh(shape, typeSize), uint32_t typeSize, bool /*isReuseSource*/, bool /*isBasicBlock*/,
              NPULENS_RANGE)
NPULENS_SIZES(RmsNorm, by_bsh(shape, typeSize), uint32_t typeSize, NPULENS_RANGE, bool /*isBasicBlock*/ = false)
NPULENS_SIZES(BatchNorm, by_batch(shape, original, typeSize), const TensorShape& original, uint32_t typeSize,
              bool /*isReuseSource*/, NPULENS_RANGE, bool /*isBasicBlock*/ = false)
NPULENS_SIZES(GroupNorm, by_group(shape, groupNum, typeSize), uint32_t typeSize, bool /*isReuseSource*/,
              uint32_t groupNum, NPULENS_RANGE)
NPULENS_SIZES(WelfordUpdate, by_last_axis(shape, typeSize), uint32_t typeSize, uint32_t /*statisticSize*/,
              bool /*isReuseSource*/, bool /*isInplace*/, NPULENS_RANGE)
NPULENS_SIZES(WelfordFinalize, by_last_axis(shape, typeSize), uint32_t typeSize, bool /*isReuseSource*/,
              NPULENS_RANGE)
#undef NPULENS_SIZES
#undef NPULENS_RANGE

inline void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t stackBufferSize, uint32_t typeSize,
                                     bool /*isReuseSource*/, LayerNormTiling& tiling) {
  // clang-format on
  npulens::tiling::tile_layers("LayerNorm", shape, shape, typeSize, stackBufferSize, tiling);
}
inline constexpr void (*GetLayerNormNDTillingInfo)(const TensorShape&, uint32_t, uint32_t, bool,
                                                   LayerNormTiling&) = GetLayerNormNDTilingInfo;

inline void GetLayerNormNDTilingInfo(const TensorShape& shape, uint32_t stackBufferSize, uint32_t typeSize,
                                     bool /*isReuseSource*/, bool /*isComputeRstd*/,
                                     LayerNormSeparateTiling& tiling) {
  const auto query = npulens::tiling::by_ar(shape, typeSize, stackBufferSize);
  tiling = {query.rows, uint32_t(shape.GetDim(1))};
  tiling.aCurLength = npulens::tiling::footprint("LayerNorm", query).tile_rows;
  tiling.arCurLength = tiling.aCurLength * query.columns;
  tiling.rValueBack = 1.f / tiling.rLength;
}

inline bool GetDeepNormTilingInfo(const TensorShape& shape, const TensorShape& original,
                                  uint32_t stackBufferSize, uint32_t typeSize, bool /*isReuseSource*/,
                                  bool /*isBasicBlock*/, DeepNormTiling& tiling) {
  return npulens::tiling::tile_layers("DeepNorm", shape, original, typeSize, stackBufferSize, tiling);
}

inline bool GetRmsNormTilingInfo(const TensorShape& shape, const TensorShape& original,
                                 uint32_t stackBufferSize, uint32_t typeSize, RmsNormTiling& tiling,
                                 bool /*isBasicBlock*/ = false) {
  using namespace npulens::tiling;
  const Footprint found = footprint("RmsNorm", by_bsh(shape, typeSize, stackBufferSize));
  start_bsh_tiling(tiling, shape, original);
  tiling.reciprocalOfHLength = 1.f / tiling.originalHLength;
  tiling.mainBsLength = found.tile_rows, tiling.mainBshLength = found.tile_rows * tiling.hLength;
  return stackBufferSize >= found.least_bytes;
}

inline void GetLayerNormGradNDTilingInfo(const TensorShape& shape, uint32_t stackBufferSize,
                                         uint32_t typeSize, bool /*isReuseSource*/,
                                         LayerNormGradTiling& tiling) {
  using namespace npulens::tiling;
  start_bsh_tiling(tiling, shape, shape);
  tiling.stackBufferSize = stackBufferSize;
  tiling.nohCalSize = footprint("LayerNormGrad", by_bsh(shape, typeSize, stackBufferSize)).tile_rows;
  tiling.oneCalSize = tiling.nohCalSize * tiling.hLength;
}

inline void GetLayerNormGradBetaNDTilingInfo(const TensorShape& shape, uint32_t stackBufferSize,
                                             uint32_t /*typeSize*/, bool /*isReuseSource*/,
                                             LayerNormGradBetaTiling& tiling) {
  npulens::tiling::start_bsh_tiling(tiling, shape, shape);
  tiling.stackBufferSize = stackBufferSize;
  tiling.bsLength = tiling.bLength * tiling.sLength, tiling.bshLength = tiling.bsLength * tiling.hLength;
}

inline bool GetBatchNormNDTilingInfo(const TensorShape& shape, const TensorShape& original,
                                     uint32_t stackBufferSize, uint32_t typeSize, bool /*isReuseSource*/,
                                     BatchNormTiling& tiling, bool /*isBasicBlock*/ = false) {
  const auto query = npulens::tiling::by_batch(shape, original, typeSize, stackBufferSize);
  const auto found = npulens::tiling::footprint("BatchNorm", query);
  tiling = {query.rows, query.columns};
  tiling.shCurLength = found.tile_rows, tiling.bshCurLength = found.tile_rows * query.rows;
  tiling.firstDimValueBack = 1.f / query.rows;
  return stackBufferSize >= found.least_bytes;
}

inline void GetGroupNormNDTilingInfo(const TensorShape& shape, uint32_t /*stackBufferSize*/,
                                     uint32_t typeSize, bool /*isReuseSource*/, uint32_t groupNum,
                                     GroupNormTiling& tiling) {
  const auto group = npulens::tiling::by_group(shape, groupNum, typeSize);
  tiling = {uint32_t(shape.GetDim(0)),
            uint32_t(shape.GetDim(1)),
            uint32_t(shape.GetDim(2) * shape.GetDim(3)),
            groupNum,
            group.rows,
            group.columns,
            group.rows * group.columns};
  tiling.factor = 1.f / (tiling.d * tiling.hw);
}

}  // namespace AscendC
