// The calls that reduce, sort, quantise and rearrange tensors, without types. runtime/highlevel/ has their
// steps.
#pragma once

#include "highlevel/operands.h"
#include "kernel_tiling/tensor_tilings.h"
#include "npulens/vector.h"

namespace AscendC {
enum class TransposeType : uint8_t;
}

namespace npulens::highlevel {

// ---- Reductions ----

enum class Reduction : uint8_t { kSum, kMean, kMax, kMin, kProduct, kAny, kAll };

struct AxisReduction {
  const char* api;
  Reduction kind;
  bool of_each_row, may_overwrite_source;
  bool rows_padded = true;  // Only a reduction in registers can do without.
};
void reduce_axis(const AxisReduction& how, Array target, Array source, uint32_t rows, uint32_t columns,
                 Workspace workspace);
// Of each row, as a tree of neighbours, in `sum_dtype`.
void sum_each_row(const char* api, Array target, Array source, Grid grid, DType sum_dtype, bool mean,
                  Workspace workspace);
void sum_of_xor(Array target, Array a, Array b, uint32_t count, bool may_overwrite_source,
                Workspace workspace);

// ---- Sorting ----

using vec::kPairBytes, vec::kRunPairs;

// `spare` is as large as the target.
void sort_pairs(Place target, Array scores, Place indices, Place spare, uint32_t runs);
void split_pairs(Array scores, Place indices, Place pairs, uint32_t runs);

struct Ranking {
  uint32_t rows, columns, counted, k;
  bool largest;
  bool short_rows;  // Each is one run, and their results are not padded.
};
// Without `given_indices`, columns are numbered from 0. `finished` has a flag for each row, or is absent.
void top_k(Array values, Array indices, Array source, Array given_indices, Array finished,
           const Ranking& ranking, Workspace workspace);

// ---- Quantisation ----

// A scale or an offset: a tensor, a number, or nothing.
struct Factor {
  Array array;
  float number = 0;
  bool is_given = false;

  Factor() = default;
  explicit Factor(float number) : number(number), is_given(true) {}
  explicit Factor(Array array) : array(array), is_given(true) {}
};

// source * scale + offset. A tensor has a factor for each of `channels` columns.
void quantise(Array target, Array source, const Factor& scale, const Factor& offset, uint32_t channels,
              uint32_t count, Workspace workspace);
// source * scale. The target's rows are padded to whole blocks.
void dequantise(Array target, Array source, const Factor& scale, Grid grid, bool may_split_row,
                Workspace workspace);

// A matrix of `count` weights, with `groups` factors along its axis of length `k`.
struct Weights {
  uint32_t count, k, groups;
  bool k_is_last;
};
// (source + offset) * scale.
void antiquantise(Array target, Array source, const Factor& offset, const Factor& scale,
                  const Weights& weights, Workspace workspace);

// ---- Filters ----

// The mask's rows may be longer than they need be. They are then closed up, in place if that is allowed.
struct Filter {
  Array mask;
  uint32_t rows, columns, mask_columns;
  bool may_overwrite_mask = true;
};
void select_by_mask(Array target, Array source, float scalar, bool zero_takes_source, const Filter& filter,
                    Workspace workspace);
// `mode` is DropOut's own.
void drop_out(Array target, Array source, float kept_share, uint32_t mode, const Filter& filter,
              Workspace workspace);

// ---- Filling and padding ----

struct Extents {
  uint32_t rows, columns;
};
void broadcast(Array target, Array source, Extents to, Extents from, bool along_rows, Workspace workspace);
void fill_progression(Array target, double first, double difference, uint32_t count);
void pad_rows(Array target, Array source, Extents from, uint32_t left, uint32_t right, int32_t value,
              Workspace workspace);
void unpad_rows(Array target, Array source, Extents from, uint32_t right);

// ---- Layout changes ----

void rearrange(Array target, Array source, AscendC::TransposeType type, const ConfusionTransposeTiling& shape,
               Workspace workspace);

// NCDHW, where each plane of pixels is padded to whole blocks, and how to change it.
struct Volumes {
  uint32_t count, channels, depth, pixels;
  bool fractal;  // The other layout is FRACTAL_Z_3D, not NDC1HWC0.
  bool to_planes;
};
void regroup_channels(Array target, Array source, const Volumes& volumes, Workspace workspace);

}  // namespace npulens::highlevel
