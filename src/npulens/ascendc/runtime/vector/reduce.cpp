// Reductions of pairs, blocks and repeats. Each is a tree: neighbours are combined, then their results, and
// a sum of halves is rounded at every level.
#include <algorithm>

#include "npulens/vector_extras.h"
#include "wide.h"

namespace npulens::vec {
namespace {

enum class Fold { kSum, kMax, kMin };

Fold fold_of(Opcode opcode) {
  if (opcode == Opcode::kVcmax || opcode == Opcode::kVcgmax) return Fold::kMax;
  return opcode == Opcode::kVcmin || opcode == Opcode::kVcgmin ? Fold::kMin : Fold::kSum;
}

// How many lanes make one result.
uint32_t group_of(Opcode opcode, uint32_t lanes) {
  if (opcode == Opcode::kVcpadd) return 2;
  const bool per_block = opcode == Opcode::kVcgadd || opcode == Opcode::kVcgmax || opcode == Opcode::kVcgmin;
  return per_block ? lanes / kRepeatBlocks : lanes;
}

struct Reduction {
  Fold fold;
  DType dtype;
  Sweep sweep;
  Track source;
  Overflow overflow = current_overflow();

  // Reads repeats side by side. A lane that takes no part gets the value that changes no result.
  void read(uint32_t first, uint32_t count, float* values) const {
    const float neutral = fold == Fold::kSum ? -0.f : fold == Fold::kMax ? -kInfinity : kInfinity;
    RepeatBuffer spare;
    for (uint32_t repeat = first; repeat < first + count; ++repeat, values += sweep.lanes) {
      const Lanes mask = sweep.mask_of(repeat);
      const float* floats = read_floats(fetch(source, repeat, mask, spare), dtype, sweep.lanes, values);
      if (floats != values) std::copy_n(floats, sweep.lanes, values);
      const uint32_t reach = reach_of(mask);
      std::fill(values + reach, values + sweep.lanes, neutral);
      for (Lanes gaps = ~mask & leading_lanes(reach); gaps; gaps &= gaps - 1)
        values[reach_of(gaps & -gaps) - 1] = neutral;
    }
  }

  // One result for each `group` of the values. The run of results is also the space to work in.
  void combine(const float* values, size_t count, uint32_t group, float* results) const {
    for (; group > 1; group /= 2, values = results) {
      count = round_up(ceil_div(count, 2), kPackLanes);
      for (size_t lane = 0; lane < count; lane += kPackLanes) {
        const auto [a, b] =
            unzip(load_as<Floats>(values + 2 * lane), load_as<Floats>(values + 2 * lane + kPackLanes));
        put(results + lane, fold == Fold::kSum ? a + b : fold == Fold::kMax ? maximum(a, b) : minimum(a, b));
      }
      if (fold == Fold::kSum) settle(results, dtype, count, overflow);
    }
  }

  // Calls `use(repeat, its values, its results, those in the source's format)` in order.
  template <class Use>
  void each_repeat(uint32_t group, Use use) const {
    const uint32_t run_repeats = kRunLanes / sweep.lanes, outputs = sweep.lanes / group;
    Run<float> values, results, encoded;
    for (uint32_t first = 0; first < sweep.repeats; first += run_repeats) {
      const uint32_t count = std::min(run_repeats, sweep.repeats - first);
      read(first, count, values);
      combine(values, count * sweep.lanes, group, results);
      write_floats(encoded, dtype, round_up(count * outputs, kPackLanes), results, overflow);
      for (uint32_t index = 0; index < count; ++index)
        use(first + index, values.lanes + index * sweep.lanes, results[index * outputs],
            reinterpret_cast<const uint8_t*>(encoded.lanes) + index * outputs * bits_in(dtype) / 8);
    }
  }
};

Reduction reduction_of(Opcode opcode, const Extent& extent, const Stream& source) {
  const uint32_t lanes = lanes_of(source.dtype);
  return {fold_of(opcode), source.dtype, sweep_of(extent, lanes), track_of("The source", source, lanes)};
}

uint32_t first_lane_holding(float extreme, const float* values, Lanes mask) {
  uint32_t lane = 0;
  while (
      !((extreme == extreme ? values[lane] == extreme : values[lane] != values[lane]) && (mask >> lane & 1)))
    ++lane;
  return lane;
}

void write_extremes(const Reduction& reduction, const Track& target, Report report) {
  const uint32_t bits = bits_in(reduction.dtype), lanes = reduction.sweep.lanes;
  float best = 0;
  Extreme overall{};
  reduction.each_repeat(
      lanes, [&](uint32_t repeat, const float* values, float extreme, const uint8_t* encoded) {
        const bool beats = reduction.fold == Fold::kMax ? extreme > best : extreme < best;
        const bool leads = !repeat || beats || (extreme != extreme && best == best);
        const uint64_t value = bits == 16 ? load_as<uint16_t>(encoded) : load_as<uint32_t>(encoded);
        const uint64_t index = leads || report != Report::kValue
                                   ? first_lane_holding(extreme, values, reduction.sweep.mask_of(repeat))
                                   : 0;
        if (leads) best = extreme, overall = {value, repeat * lanes + index};
        const uint64_t word = reported(report, {value, index}, bits);
        std::memcpy(target.repeat(repeat), &word, target.burst_bytes);
      });
  registers().extreme.set(overall);
}

}  // namespace

uint32_t reduce(Opcode opcode, const Extent& extent, Place target, uint32_t target_stride,
                const Stream& source, Report report) {
  if (!is_float(source.dtype) && has_registers())
    return reduce_integers(opcode, extent, target, target_stride, source, report);
  const Reduction reduction = reduction_of(opcode, extent, source);
  const Sweep& sweep = reduction.sweep;
  const bool finds_extremes = opcode == Opcode::kVcmax || opcode == Opcode::kVcmin;
  const uint32_t group = group_of(opcode, sweep.lanes);
  const uint32_t result_bits = report_bits(finds_extremes ? report : Report::kValue, bits_in(source.dtype));
  const Sweep outputs = sweep.grouped(group);
  Track results = packed_track("The destination", target, result_bits, outputs.lanes,
                               std::min(kBlockBytes, outputs.lanes * result_bits / 8));
  results.repeat_stride *= target_stride;

  if (!issue_vector(
          opcode, source.dtype, sweep.repeats, sweep.mode,
          {region_of(results, Access::kWrite, outputs), region_of(reduction.source, Access::kRead, sweep)})) {
    if (finds_extremes && sweep.repeats) registers().extreme.skip();
  } else if (finds_extremes) {
    write_extremes(reduction, results, report);
  } else {
    reduction.each_repeat(group, [&](uint32_t repeat, const float*, float, const uint8_t* encoded) {
      deposit(results, repeat, outputs.mask_of(repeat), encoded);
    });
  }
  return sweep.repeats;
}

void accumulate(const Extent& extent, Place target, const Stream& source) {
  const Reduction reduction = reduction_of(Opcode::kVcadd, extent, source);
  const Sweep& sweep = reduction.sweep;
  const uint32_t bytes = bits_in(source.dtype) / 8;
  require_place("The destination", target, Memory::kUb, bytes);
  if (!issue_vector(
          Opcode::kVcadd, source.dtype, sweep.repeats, sweep.mode,
          {region(target, Access::kWrite, bytes), region_of(reduction.source, Access::kRead, sweep)})) {
    if (sweep.repeats) registers().accumulator.skip();
    return;
  }
  float total[kPackLanes] = {-0.f};
  reduction.each_repeat(sweep.lanes, [&](uint32_t, const float*, float sum, const uint8_t*) {
    total[0] += sum;
    settle(total, source.dtype, kPackLanes, reduction.overflow);
  });
  const uint64_t bits = cast_scalar(total[0], source.dtype, Rounding::kNone);
  std::memcpy(target.data, &bits, bytes);
  registers().accumulator.set(bits);
}

void reduce_at_once(Opcode opcode, const Extent& extent, Place target, const Stream& source,
                    bool with_index) {
  if (opcode == Opcode::kVcadd && is_float(source.dtype)) return accumulate(extent, target, source);
  const Reduction reduction = reduction_of(opcode, extent, source);
  const Sweep& sweep = reduction.sweep;
  const uint32_t bits = bits_in(source.dtype), bytes = bits / 8;
  require_place("The destination", target, Memory::kUb, bytes);
  if (!issue_vector(opcode, source.dtype, sweep.repeats, sweep.mode,
                    {region(target, Access::kWrite, with_index ? 2 * bytes : bytes),
                     region_of(reduction.source, Access::kRead, sweep)}))
    return;
  uint64_t unused;
  if (is_float(source.dtype)) write_extremes(reduction, {&unused, bits, bytes}, Report::kValue);
  const auto [value, lane] = is_float(source.dtype)
                                 ? registers().extreme.get()
                                 : fold_integers(opcode, source.dtype, sweep, reduction.source);
  put_bits(target.data, 0, bits, value);
  if (with_index)
    put_bits(target.data, 1, bits,
             lane / sweep.lanes * reduction.source.repeat_stride / bytes + lane % sweep.lanes);
}

}  // namespace npulens::vec
