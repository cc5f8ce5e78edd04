// Sums, extremes and histograms of a register's lanes. Results start at lane 0, and the other lanes are zero.
#include <cmath>
#include <limits>

#include "lanes.h"

namespace npulens::reg {

namespace {

using Op = RegisterOp;

constexpr bool is_sum(Op op) { return op == Op::kVcadd || op == Op::kVcgadd || op == Op::kVcpadd; }
constexpr bool is_maximum(Op op) { return op == Op::kVcmax || op == Op::kVcgmax; }

// NaN wins, and -0 is less than +0.
bool beats(float a, float b, bool maximum) {
  if (a == b) return std::signbit(maximum ? b : a) > std::signbit(maximum ? a : b);
  return b == b && !(maximum ? a < b : a > b);
}
template <class Integer>
bool beats(Integer a, Integer b, bool maximum) {
  return maximum ? a > b : a < b;
}

// Leaves one value for each group at the front, and zeros after them. Gives the lane of the last extreme.
// `settle` rounds that many sums, since neighbours are added as a binary tree.
template <class T, class Settle>
uint32_t reduce_groups(Op op, T* values, uint32_t lanes, uint32_t groups, const Active& active, T lowest,
                       T highest, Settle settle) {
  const T neutral = is_sum(op) ? 0 : is_maximum(op) ? lowest : highest;
  if (!active.all())
    for (uint32_t lane = 0; lane < lanes; ++lane) values[lane] = active[lane] ? values[lane] : neutral;
  uint32_t best = 0;
  if (is_sum(op)) {
    using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    for (size_t left = lanes / 2; left >= groups; left /= 2) {
      for (size_t i = 0; i < left; ++i) values[i] = Sum(values[2 * i]) + Sum(values[2 * i + 1]);
      settle(left);
    }
  } else {
    for (uint32_t group = 0, size = lanes / groups; group < groups; ++group) {
      best = group * size;
      for (uint32_t lane = best + 1; lane < (group + 1) * size; ++lane)
        if (beats(values[lane], values[best], is_maximum(op))) best = lane;
      values[group] = values[best];
    }
  }
  std::fill(values + groups, values + lanes, 0);
  return best;
}

}  // namespace

void reduce(Op op, Vector target, Vector source, const Mask& mask) {
  const DType dtype = source.dtype;
  if (is_complex(dtype) || bits_in(dtype) < 16) refuse_type(op, dtype);
  if (!execute(step_of(op, source, target.dtype), {tag_of(target)}, {tag_of(source), &mask.tag})) return;
  const uint32_t lanes = source.lanes();
  const bool of_all = op == Op::kVcadd || op == Op::kVcmax || op == Op::kVcmin;
  const uint32_t groups = of_all ? 1 : op == Op::kVcpadd ? lanes / 2 : kRegisterBlocks;
  const Active active(mask, lanes);
  Bytes spare, results;
  uint32_t best;
  if (is_integer(dtype)) {
    IntLanes values;
    read_integers(elements_of(source, spare), dtype, lanes, values);
    const auto exact = [](size_t) {};
    best = dtype == DType::kUint64
               ? reduce_groups<uint64_t>(op, (uint64_t*)values.values, lanes, groups, active, 0, UINT64_MAX,
                                         exact)
               : reduce_groups<int64_t>(op, values, lanes, groups, active, saturated(INT64_MIN, dtype),
                                        saturated(INT64_MAX, dtype), exact);
    const bool widens = is_sum(op) && bits_in(dtype) == 16;
    write_integers(results, widens ? DType::kInt32 : dtype, lanes, values);
  } else {
    FloatLanes values;
    std::memmove(values, vec::read_floats(source.parts->bytes, dtype, lanes, values), lanes * sizeof(float));
    const vec::Overflow overflow = overflow_of(dtype);
    best = reduce_groups<float>(op, values, lanes, groups, active, -INFINITY, INFINITY,
                                [&](size_t sums) { vec::settle(values, dtype, sums, overflow); });
    vec::write_floats(results, dtype, lanes, values, overflow);
  }
  if (of_all && !is_sum(op)) put(results + source.lane_bytes(), uint16_t(best));
  assign(target, results);
}

void add_histogram(Op op, Vector target, Vector source, const Mask& mask, bool upper) {
  if (source.dtype != DType::kUint8) refuse_type(op, source.dtype);
  if (!execute(step_of(op, source, target.dtype), {tag_of(target)},
               {tag_of(source), tag_of(target), &mask.tag}))
    return;
  constexpr uint32_t kValues = 256, kBins = kValues / 2;
  uint16_t counts[kValues] = {};
  const Active active(mask, kRegisterBytes);
  for (uint32_t lane = 0; lane < kRegisterBytes; ++lane) counts[source.parts->bytes[lane]] += active[lane];
  if (op == Op::kChist)
    for (uint32_t value = 1; value < kValues; ++value) counts[value] += counts[value - 1];
  for (uint32_t bin = 0; bin < kBins; ++bin)
    ((uint16_t*)target.parts->bytes)[bin] += counts[upper * kBins + bin];
}

}  // namespace npulens::reg
