// The basic instructions that bring one piece of a Job to L0 and multiply it. Nothing here synchronises.
#pragma once

#include "matmul/job.h"

namespace npulens::matmul {

constexpr uint32_t kBiasBurstBytes = 64;

// Part of an input in L1: an NZ matrix of the input as it is stored. `outer` is along M for A, N for B.
struct Chunk {
  Place place;
  Span outer, k;
  uint32_t pitch;  // Rows from one column of fractals to the next.
};

// A or B, with the tiling's fields for that side under one set of names. MX scales are seen as a matrix
// with a row for each pair of them along K, whose NZ form is what the load into L0 takes.
struct InputView : Input {
  InputView(const Job& job, Side side);

  bool in_l1() const { return place.memory() == Memory::kL1; }
  // Lengths as they lie in L1 and L0, where a transposing load takes whole squares.
  uint32_t padded(uint32_t outer) const { return round_up(outer, k_is_inner ? kFractalRows : square); }
  uint32_t padded_k(uint32_t k) const { return round_up(k, k_unit); }
  uint64_t padded_bytes(uint32_t outer, uint32_t k) const {
    return bytes_of(kind.dtype, uint64_t{padded(outer)} * padded_k(k));
  }
  // Chunk (`index`, `k_index`) of those that are `tiles` by `k_steps` base blocks.
  Chunk chunk(Place l1, uint32_t index, uint32_t tiles, uint32_t k_index, uint32_t k_steps) const;
  Chunk whole_at(Place l1) const { return chunk_of(l1, {0, length}, {0, k_length}); }

  const MatrixKind& kind;
  CopyIn own_copy;  // The kernel's, if it has one.
  Memory l0;
  bool k_is_inner, sparse, holds_scales, is_column_major;
  bool loads_runs;  // A chunk may be several base blocks.
  uint32_t pitch, square, k_unit, length, k_length, base, base_k, step, step_k, depth;
  int32_t l0_buffers;

 private:
  void count_in_scales(const Job& job);
  Chunk chunk_of(Place l1, Span outer, Span k) const;
};

// What a callback issues belongs to its own lines.
template <class Call>
void call_back(Call call) {
  const int32_t stack = current_stack();
  attribute_to(kNone);
  call();
  attribute_to(stack);
}

inline DType accumulator_of(DType input) {
  return input == DType::kInt8 || input == DType::kInt4 ? DType::kInt32 : DType::kFp32;
}
// Of a tile with this many of its own: as many as A has in L0.
uint32_t rows_in_l0c(const Job& job, uint32_t rows);

void copy_to_l1(const Job& job, const InputView& input, const Chunk& chunk);
void copy_row_to_l1(Place l1, Place gm, DType dtype, uint32_t elements);
void load_to_l0(const InputView& input, Place l0, const Chunk& chunk, Span outer, Span k);
void load_bias_table(Place l1, DType dtype, DType accumulator, uint32_t elements);
void set_hf32(bool on, bool rounds_away);

enum class Start { kZero, kBias, kAccumulator };
enum class UnitFlag : uint8_t { kOff = 0, kOn = 2, kLast = 3 };
void multiply(const Job& job, Place c, Place a, Place b, uint32_t m, uint32_t n, uint32_t k, Start start,
              UnitFlag unit_flag);

}  // namespace npulens::matmul
