// The calls of dav-3510 that run as vector functions, without types. Only sorting needs temporary space.
#pragma once

#include "highlevel/tensor_calls.h"
#include "npulens/generated_registers.h"

namespace npulens::highlevel {

// ---- Element by element ----

// A tensor, a number, or a tensor's first element.
struct Source {
  Array array;  // Of a number, only its type.
  uint64_t bits = 0;
  bool is_single = false;
};

// `op` is VAND, VOR, VXOR, or VNOT without `b`. The second form works on truths: any number but zero is true.
void combine_bits(RegisterOp op, Array target, Array a, Array b, uint32_t count);
void combine_truths(RegisterOp op, Array target, const Source& a, const Source& b, uint32_t count);
void clamp(Array target, Array source, const Source& least, const Source& most, uint32_t count);
void select_where(Array target, const Source& yes, const Source& no, Array condition, uint32_t count);
void multiply_add(Array target, Array a, Array b, Array addend, uint32_t count);

enum class NumberClass : uint8_t { kFinite, kInfinite, kNan };
void classify(NumberClass wanted, Array target, Array source, uint32_t count);

// ---- Making numbers ----

// Each counter gives four numbers. Rows of the target lie side by side, and `stride` apart in the sequence.
struct Philox {
  uint32_t rounds;
  const uint32_t *key, *counter;
  uint32_t stride, rows, columns;
};
void fill_random(Array target, const Philox& philox);
// Both numbers are bits of the target's type.
void count_up(Array target, uint64_t first, uint64_t difference, uint32_t count);

// ---- Quantisation, either way ----

// What shares one scale. The first four are in the order of AscendC::QuantizePolicy.
enum class Sharing : uint8_t { kTensor, kColumn, kRow, kPartOfRow, kPartOfColumn };

// In floats: source * scale + offset to a type of at most 8 bits, and else (source + offset) * scale.
struct Rescaling {
  const char* api;
  Factor scale, offset;
  Extents shape;
  Sharing sharing;
  uint32_t group = 0;  // The length of a part.
  Rounding rounding = Rounding::kNearestEven;
  bool hybrid = false;
};
void rescale(Array target, Array source, const Rescaling& how);

// ---- Whole axes ----

void reduce_in_registers(const AxisReduction& how, Array target, Array source, Extents shape);

constexpr uint32_t kMostAxes = 9;
void broadcast_axes(Array target, Array source, const uint32_t* to, const uint32_t* from, uint32_t rank);
// The TransposeTypes from 13 on.
void permute_axes(Array target, Array source, AscendC::TransposeType type,
                  const ConfusionTransposeTiling& shape);

// The first `k` of each row, for any type. Equal values keep their order. `indices` may be absent.
void rank_any_type(const char* api, Array values, Array indices, Array source, Array given_indices,
                   const Ranking& ranking, Workspace workspace);

}  // namespace npulens::highlevel
