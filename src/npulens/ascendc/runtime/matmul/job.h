// One product of a Matmul object, as the cube core is asked for it.
#pragma once

#include <vector>

#include "cube/fractal.h"
#include "highlevel/matmul/object.h"

namespace npulens::matmul {

// The library's own scalar work, in small calls. docs/matmul.md says which board figures these come from.
struct Bookkeeping {
  uint32_t init, tile, step, load;
};
constexpr Bookkeeping kWithRuntimeTiling{600, 100, 38, 20}, kWithConstantTiling{280, 60, 21, 11};
constexpr uint32_t kSetterCalls = 4, kPostCalls = 30, kServerStartCalls = 1000;
// A request in GM costs its reader two trips to L2 more than one in the SSBuffer: to fetch it, and to clear
// it.
constexpr uint32_t kReceiveFromGmCalls = 150, kReceiveFromSsbufferCalls = 80;

// Elements `first` to `first + count` of one axis.
struct Span {
  uint32_t first, count;
};

// One base block of C, by its position in base blocks, summed over a run of K's base blocks.
struct Tile {
  uint32_t row, column;
  Span k_steps;
};

struct Job : Problem {
  const Kind* kind;
  // Elements between rows of the matrices as stored; in NZ format, rows between fractal columns.
  uint32_t a_pitch, b_pitch, c_pitch;

  // A fault if the problem is not one that the library could run.
  Job(const Kind& kind, const Problem& problem);

  const MatmulConfig& config() const { return kind->fixed.cfg; }
  bool loads_runs() const { return config().doMultiDataLoad || config().doSpecialMDL; }
  uint32_t k_step_count() const { return ceil_div(tiling.singleCoreK, tiling.baseK); }
  Span rows(const Tile& tile) const { return part(tile.row, tiling.baseM, tiling.singleCoreM); }
  Span columns(const Tile& tile) const { return part(tile.column, tiling.baseN, tiling.singleCoreN); }
  // The pitch of a C matrix of this size that lies by itself.
  uint32_t packed_pitch(uint32_t rows, uint32_t columns) const;
  uint64_t packed_bytes(uint32_t rows, uint32_t columns) const;
  uint64_t packed_bytes(const Tile& tile) const {
    return packed_bytes(rows(tile).count, columns(tile).count);
  }
  // The same for this core's whole share of C.
  uint32_t share_pitch() const { return packed_pitch(tiling.singleCoreM, tiling.singleCoreN); }
  uint64_t share_bytes() const { return packed_bytes(tiling.singleCoreM, tiling.singleCoreN); }

  // In the order that Iterate visits them.
  std::vector<Tile> tiles() const;
  // Of so many members of a batch, how many add up to one C.
  uint32_t summed_members(uint32_t count) const;
  // Member `index` of a batched product, with `output` moved to its part of C.
  Job batch_member(const Batches& batches, uint32_t index, Output& output) const;

  static Span part(uint32_t index, uint32_t length, uint32_t total) {
    return {index * length, total - index * length < length ? total - index * length : length};
  }
};

inline const Bookkeeping& bookkeeping(const Kind& kind) {
  return kind.fixed.baseM > 0 ? kWithConstantTiling : kWithRuntimeTiling;
}

}  // namespace npulens::matmul
