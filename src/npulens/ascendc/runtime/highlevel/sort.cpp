// Sorting in runs of 32 and merging them four at a time.
#include <utility>

#include "highlevel/tensor_calls.h"
#include "views.h"

namespace npulens::highlevel {
namespace {

using vec::kMergeWays;

constexpr uint32_t kMostColumns = 4096;

// Merges each four neighbouring lists of `length` pairs. The last list may be shorter.
void merge_round(Place target, Place source, DType dtype, uint32_t pairs, uint32_t length) {
  const auto merge_from = [&](uint32_t first, uint32_t repeats) {
    vec::Merge merge{{}, {}, 0, repeats, false};
    for (uint32_t at = first; at < pairs && merge.ways < kMergeWays; at += length, ++merge.ways) {
      merge.lists[merge.ways] = source + at * kPairBytes;
      merge.lengths[merge.ways] = smaller(length, pairs - at);
    }
    const Array to{target + first * kPairBytes, DType::kUint32};
    if (merge.ways > 1) return vec::merge(to.place, dtype, merge);
    sweep({Opcode::kVcopy}, {to, 1, 2 * merge.lengths[0]}, {{merge.lists[0], to.dtype}});
  };
  const uint32_t whole = pairs / (kMergeWays * length), merged = whole * kMergeWays * length;
  if (whole) merge_from(0, whole);
  if (merged < pairs) merge_from(merged, 1);
  barrier(Pipe::kV);
}

// Rounds go back and forth between two places. This gives the one that holds the result.
Place sort_between(Place first, Place second, Array scores, Place indices, uint32_t runs) {
  vec::sort_runs(first, scores.place, indices, scores.dtype, runs);
  barrier(Pipe::kV);
  for (uint32_t length = 1; length < runs; length *= kMergeWays) {
    merge_round(second, first, scores.dtype, runs * kRunPairs, length * kRunPairs);
    std::swap(first, second);
  }
  return first;
}

// Of each of `rows` runs, the first `count` pairs.
void split(Array scores, Place indices, Place pairs, uint32_t rows, uint32_t count) {
  constexpr uint32_t kRunBlocks = kRunPairs * kPairBytes / kBlockBytes;
  const uint32_t per_pair = kPairBytes / scores.element_bytes();
  pack(scores, {{pairs, scores.dtype}, rows, count * per_pair, kRunBlocks},
       per_pair == 2 ? Kept::kEven : Kept::kFirstOfFour);
  pack({indices, DType::kUint32}, {{pairs, DType::kUint32}, rows, 2 * count, kRunBlocks}, Kept::kOdd);
}

void negate(const View& target, const View& source) {
  step({Opcode::kVmuls, true, bits_as(target.start.dtype, -1)}, target, source);
}

void require_valid(const Ranking& ranking) {
  const uint32_t most = ranking.short_rows ? kRunPairs : kMostColumns;
  if (ranking.columns % kRunPairs || ranking.columns > most)
    fault("bad-argument", "TopK needs inner to be a multiple of 32 and at most %u in this mode, not %d.",
          most, int32_t(ranking.columns));
  if (ranking.counted > ranking.columns || ranking.k - 1 >= ranking.counted)
    fault("bad-argument", "TopK needs 1 <= k <= n <= inner, but they are %d, %d and %u.", int32_t(ranking.k),
          int32_t(ranking.counted), ranking.columns);
}

// Where the workspace holds each thing.
struct SortSpace {
  Place pairs, spare;
  Array numbers;
};

void rank_short_rows(Array values, Array indices, Array source, const Ranking& ranking,
                     const SortSpace& space) {
  const uint32_t count = ranking.rows * kRunPairs;
  if (!ranking.largest) {
    negate({{space.spare, source.dtype}, 1, count}, {source});
    source.place = space.spare;
  }
  for (uint32_t row = 0; row < ranking.rows; row += kMostRepeats)
    vec::sort_runs(space.pairs + row * kRunPairs * kPairBytes, (source + row * kRunPairs).place,
                   (space.numbers + row * kRunPairs).place, source.dtype,
                   smaller(kMostRepeats, ranking.rows - row));
  barrier(Pipe::kV);
  split(values, indices.place, space.pairs, ranking.rows, ranking.k);
  if (!ranking.largest) negate({values, 1, ranking.rows * ranking.k}, {values});
}

void rank_long_rows(const View& values, const View& indices, Array source, const Ranking& ranking,
                    const SortSpace& space) {
  for (uint32_t row = 0; row < ranking.rows; ++row) {
    Array scores = source + row * ranking.columns;
    if (!ranking.largest) {
      negate({{space.spare, source.dtype}, 1, ranking.columns}, {scores});
      scores.place = space.spare;
    }
    const Place sorted =
        sort_between(space.pairs, space.spare, scores, space.numbers.place, ranking.columns / kRunPairs);
    split(values.from_row(row).start, indices.from_row(row).start.place, sorted, 1, ranking.k);
  }
  if (!ranking.largest) negate(values, values);
}

void mark_finished(const View& indices, Place flags, uint32_t mark) {
  order(Pipe::kV, Pipe::kS);
  for (uint32_t row = 0; row < indices.rows; ++row) {
    scalar_access(flags.data + row, 1, flags.buffer, Access::kRead);
    if (flags.data[row]) sweep({Opcode::kVectordup, true, mark}, indices.from_row(row).first_rows(1));
  }
  barrier(Pipe::kV);
}

}  // namespace

void sort_pairs(Place target, Array scores, Place indices, Place spare, uint32_t runs) {
  const LibraryCall call;
  for (uint32_t length = 1; length < runs; length *= kMergeWays) std::swap(target, spare);
  sort_between(target, spare, scores, indices, runs);
}

void split_pairs(Array scores, Place indices, Place pairs, uint32_t runs) {
  const LibraryCall call;
  split(scores, indices, pairs, runs, kRunPairs);
}

void top_k(Array values, Array indices, Array source, Array given_indices, Array finished,
           const Ranking& ranking, Workspace workspace) {
  if (!workspace.measured) require_valid(ranking);
  const uint32_t rows_at_once = ranking.short_rows ? ranking.rows : 1, count = rows_at_once * ranking.columns;
  const uint32_t pair_bytes = count * kPairBytes;
  const uint32_t spare_bytes =
      !ranking.short_rows ? pair_bytes : !ranking.largest * count * source.element_bytes();
  const uint32_t bytes = pair_bytes + spare_bytes + (given_indices ? 0 : count * sizeof(int32_t));
  if (!reserve("TopK", workspace, bytes, bytes) || !ranking.rows) return;
  const LibraryCall call;
  SortSpace space{workspace.place, workspace.place + pair_bytes, given_indices};
  if (!given_indices) {
    space.numbers = {space.spare + spare_bytes, DType::kInt32};
    vec::count_up(vec::first(ranking.columns), {space.numbers.place, DType::kInt32}, 0);
    if (rows_at_once > 1)
      step({Opcode::kVcopy}, padded_rows(space.numbers, rows_at_once, kRunPairs).from_row(1),
           {space.numbers});
  }
  if (ranking.short_rows) return rank_short_rows(values, indices, source, ranking, space);
  const View index_rows = padded_rows(indices, ranking.rows, ranking.k);
  rank_long_rows(padded_rows(values, ranking.rows, ranking.k), index_rows, source, ranking, space);
  if (finished) mark_finished(index_rows, finished.place, ranking.counted);
}

}  // namespace npulens::highlevel
