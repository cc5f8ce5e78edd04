// Sorting any type on dav-3510. The hardware sorts floats and keeps equal ones in order, so an integer is
// sorted by 16 bits at a time, lowest first. What moves is the order: a list of positions in the source.
#include "highlevel/register_calls.h"
#include "strips.h"

namespace npulens::highlevel {
namespace {

constexpr uint32_t kDigitBits = 16;

// The highest digit keeps its sign.
Lanes digit_of(Lanes x, uint32_t shift, const Lanes& digit_mask) {
  const uint32_t bits = bits_in(x.dtype);
  if (!is_integer(x.dtype) || bits == 8) return x.as(DType::kFp32);
  x = bits == kDigitBits ? x.as(DType::kInt32) : compute(Op::kVshrs, x, shift).viewed_as(DType::kInt32);
  return (shift + kDigitBits < bits ? compute(Op::kVand, x, digit_mask) : x).as(DType::kFp32);
}

// The padding sorts last, and so stays where it is.
void write_keys(Array keys, Array order, Array source, const Ranking& ranking, uint32_t shift) {
  Strips f(sizeof(float));
  const Lanes last = f.constant(DType::kFp32, bits_of(-__builtin_inff())),
              digit_mask = f.constant(DType::kInt32, 0xffff);
  f.over(round_up(ranking.counted, kRunPairs), [&](uint32_t at) {
    const Lanes places = shift ? f.load(order + at) : f.indices_from(at);
    const Lanes digits =
        digit_of(f.gather(source, compute(Op::kVmins, places, ranking.counted - 1)), shift, digit_mask);
    const Lanes highest_first = ranking.largest ? digits : compute(Op::kVneg, digits);
    f.store(keys + at, select(compare(Relation::kLess, places, ranking.counted), highest_first, last));
    if (!shift) f.store(order + at, places);
  });
}

void write_results(Array values, Array indices, Array source, Array given_indices, Array order,
                   uint32_t count) {
  Strips f(sizeof(float));
  f.over(count, [&](uint32_t at) {
    const Lanes places = f.load(order + at);
    f.store(values + at, f.gather(source, places));
    if (indices)
      f.store(indices + at,
              given_indices ? f.gather(given_indices, places) : places.viewed_as(indices.dtype));
  });
}

}  // namespace

void rank_any_type(const char* api, Array values, Array indices, Array source, Array given_indices,
                   const Ranking& ranking, Workspace workspace) {
  const uint32_t runs = ceil_div(ranking.counted, kRunPairs), pair_bytes = runs * kRunPairs * kPairBytes;
  if (!reserve(api, workspace, 3 * pair_bytes, 3 * pair_bytes) || !ranking.counted) return;
  if (ranking.counted > ranking.columns || ranking.k - 1 >= ranking.counted)
    fault("bad-argument", "%s needs 1 <= k <= n <= inner, but they are %d, %d and %d.", api, ranking.k,
          ranking.counted, ranking.columns);
  const Place pairs = workspace.place, spare = pairs + pair_bytes;
  const Array keys{spare + pair_bytes, DType::kFp32}, order{(keys + runs * kRunPairs).place, DType::kInt32};
  const auto row_of = [&](Array results, uint32_t row) {
    const bool padded = results && !ranking.short_rows;
    return results + row * (padded ? round_up(ranking.k, kBlockBytes / results.element_bytes()) : ranking.k);
  };
  for (uint32_t row = 0; row < ranking.rows; ++row) {
    const Array scores = source + row * ranking.columns;
    for (uint32_t shift = 0; shift < (is_integer(source.dtype) ? bits_in(source.dtype) : 1);
         shift += kDigitBits) {
      write_keys(keys, order, scores, ranking, shift);
      sort_pairs(pairs, keys, order.place, spare, runs);
      split_pairs(keys, order.place, pairs, runs);
    }
    write_results(row_of(values, row), row_of(indices, row), scores,
                  given_indices + ranking.short_rows * row * ranking.columns, order, ranking.k);
  }
}

}  // namespace npulens::highlevel
