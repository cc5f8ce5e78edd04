// Calls of the basic API that dav-2201 makes of several instructions, and dav-3510 mostly of one.
#include <algorithm>

#include "npulens/vector_extras.h"
#include "wide.h"

namespace npulens::vec {
namespace {

// The API keeps the end of UB for itself.
constexpr uint32_t kReservedBytes = 8 << 10;

Place reserved_space() { return on_chip(Memory::kUb, chip().capacity_bytes(Memory::kUb) - kReservedBytes); }

Extent lanes_in(Lanes mask, uint32_t repeats) {
  return {Extent::Mask::kBits, repeats, uint64_t(mask), uint64_t(mask >> 64)};
}

// Steps set masks of their own. Afterwards the registers are as the call's own extent left them.
class OwnMasks {
 public:
  OwnMasks() : state_(registers()), counter_mode_(state_.counter_mode), mask_(state_.mask) {
    state_.reset_mask();
  }
  ~OwnMasks() { state_.counter_mode = counter_mode_, state_.mask = mask_; }

 private:
  Registers& state_;
  bool counter_mode_;
  Lanes mask_;
};

// Repeats `first` to `first + count` of a sweep.
Extent repeats_of(const Sweep& sweep, uint32_t first, uint32_t count) {
  if (!has(sweep.mode, Mode::kCounterMask)) return lanes_in(sweep.mask, count);
  return vec::first((count - 1) * sweep.lanes + reach_of(sweep.mask_of(first + count - 1)));
}

Stream from_repeat(Stream stream, uint32_t repeat, uint32_t lanes) {
  stream.place = stream.place + repeat * track_of("An operand", stream, lanes).repeat_stride;
  return stream;
}

uint64_t read_element(Place place, uint32_t bytes) {
  uint64_t bits = 0;
  scalar_access(place.data, bytes, place.buffer, Access::kRead);
  std::memcpy(&bits, place.data, bytes);
  return bits;
}

void write_element(Place place, uint32_t bytes, uint64_t bits) {
  scalar_access(place.data, bytes, place.buffer, Access::kWrite);
  std::memcpy(place.data, &bits, bytes);
}

// A result that the scalar unit has written is ready for whichever pipe uses it next.
void publish_scalar_result() {
  order(Pipe::kS, Pipe::kV);
  order(Pipe::kS, Pipe::kMte3);
}

// Each round leaves one value for each repeat in `work`, until the last leaves one in the target.
void reduce_in_rounds(Opcode opcode, const Extent& extent, Place target, const Stream& source, Place work) {
  const uint32_t lanes = lanes_of(source.dtype);
  uint32_t values = sweep_of(extent, lanes).repeats;
  reduce(opcode, extent, values > 1 ? work : target, 1, source);
  const OwnMasks own;
  while (values > 1) {
    barrier(Pipe::kV);
    values = reduce(opcode, first(values), values > lanes ? work : target, 1, {work, source.dtype});
  }
}

// Reduces pairs of a value and an index, which it leaves in place, and gives the winner's number.
uint64_t winning_pair(Opcode opcode, Place pairs, uint32_t count, DType dtype, uint64_t& value) {
  const uint32_t bytes = bits_in(dtype) / 8, per_repeat = lanes_of(dtype) / 2;
  if (count == 1) {
    order(Pipe::kV, Pipe::kS);
    value = read_element(pairs, bytes);
    return 0;
  }
  constexpr Lanes kValueLanes = kAllLanes / 3;
  const Place winners = pairs + round_up(2 * bytes * count, kBlockBytes);
  const uint32_t whole = count / per_repeat, rest = count % per_repeat;
  barrier(Pipe::kV);
  if (whole) reduce(opcode, lanes_in(kValueLanes, whole), winners, 1, {pairs, dtype}, Report::kValueIndex);
  if (rest)
    reduce(opcode, lanes_in(kValueLanes & leading_lanes(2 * rest), 1), winners + 2 * bytes * whole, 1,
           {pairs + kRepeatBytes * whole, dtype}, Report::kValueIndex);
  const uint64_t repeat = winning_pair(opcode, winners, whole + (rest != 0), dtype, value);
  return repeat * per_repeat + read_element(winners + (2 * repeat + 1) * bytes, bytes) / 2;
}

void load_register_with(uint64_t word) {
  const OwnMasks own;
  const Place space = reserved_space();
  duplicate(lanes_in(leading_lanes(kBlockBytes / 4), 1), {space, DType::kUint32}, word);
  barrier(Pipe::kV);
  load_compare_register(space);
  // The word came from the scalar unit, so it is known even where vector values are skipped.
  registers().compare.set(word);
  barrier(Pipe::kV);
}

uint64_t number_as(DType dtype, uint32_t number) {
  return is_float(dtype) ? cast_scalar(number, dtype, Rounding::kNone) : number;
}

// The scalar unit writes one block, and the vector unit adds to it for each further one. Where the mask has
// gaps, that block cannot serve, so the scalar unit writes every lane.
void count_up_one_repeat(const Stream& target, uint64_t first_value, Lanes mask) {
  const DType dtype = target.dtype;
  const uint32_t bytes = bits_in(dtype) / 8, block_lanes = kBlockBytes / bytes, reach = reach_of(mask);
  const uint32_t by_scalar = is_leading(mask) ? std::min(reach, block_lanes) : reach;
  const auto at = [&](uint32_t lane) {
    return target.place + lane / block_lanes * target.block_stride * kBlockBytes + lane % block_lanes * bytes;
  };
  order(Pipe::kV, Pipe::kS);
  for (uint32_t lane = 0; lane < by_scalar; ++lane) {
    const float sum = read_float(first_value, dtype) + lane;
    if (mask >> lane & 1)
      write_element(at(lane), bytes,
                    is_float(dtype) ? cast_scalar(sum, dtype, Rounding::kNone) : first_value + lane);
  }
  publish_scalar_result();
  for (uint32_t lane = by_scalar; lane < reach; lane += block_lanes) {
    with_scalar(Opcode::kVadds, first(std::min(block_lanes, reach - lane)), {at(lane), dtype}, {at(0), dtype},
                number_as(dtype, lane));
    barrier(Pipe::kV);
  }
}

void count_up_at_once(const Extent& extent, const Stream& target, uint64_t first_value) {
  Lanewise work = lanewise(Opcode::kVectordup, extent, target);
  work.name = "VCI";
  execute(work, [&](const Batch& batch) {
    if (!is_float(target.dtype)) {
      for (size_t lane = 0; lane < batch.lanes; ++lane)
        put_bits(batch.target, lane, bits_in(target.dtype), first_value + batch.first + lane);
      return;
    }
    Run<float> values;
    const float start = read_float(first_value, target.dtype);
    for (size_t lane = 0; lane < batch.lanes; ++lane) values[lane] = start + (batch.first + lane);
    write_floats(batch.target, target.dtype, batch.lanes, values, {});
  });
}

void add_dequant_relu_at_once(const Extent& extent, const Stream& target, const Stream& a, const Stream& b) {
  const float scale = read_float(registers().dequant_scale, DType::kFp16);
  const Overflow overflow = current_overflow();
  execute(lanewise(Opcode::kVadddeqrelu, extent, target, a, b), [&](const Batch& batch) {
    Run<float> values;
    for (size_t lane = 0; lane < batch.lanes; lane += kPackLanes) {
      const Ints sums = Ints(load_as<Words>(batch.a + 4 * lane) + load_as<Words>(batch.b + 4 * lane));
      put(values + lane, relu(to_floats(sums) * scale));
    }
    write_floats(batch.target, DType::kFp16, batch.lanes, values, overflow);
  });
}

}  // namespace

void sum_all(const Extent& extent, Place target, const Stream& source, Place work) {
  if (has_registers()) return reduce_at_once(Opcode::kVcadd, extent, target, source, false);
  if (extent.mask == Extent::Mask::kLeading || extent.mask == Extent::Mask::kBits)
    return reduce_in_rounds(Opcode::kVcadd, extent, target, source, work);
  accumulate(extent, target, source);
  if (on_cube_core() || !sweep_of(extent, lanes_of(source.dtype)).repeats) return;
  // On the device it is the scalar unit that copies the accumulator to the target.
  order(Pipe::kV, Pipe::kS);
  library_call(1);
  publish_scalar_result();
}

void extreme_of_all(Opcode opcode, const Extent& extent, Place target, const Stream& source, Place work,
                    bool with_index) {
  if (has_registers()) return reduce_at_once(opcode, extent, target, source, with_index);
  if (!with_index) return reduce_in_rounds(opcode, extent, target, source, work);
  const uint32_t bytes = bits_in(source.dtype) / 8;
  require_place("The destination", target, Memory::kUb, bytes);
  require_place("sharedTmpBuffer", work, Memory::kUb);
  const uint32_t repeats = reduce(opcode, extent, work, 1, source, Report::kValueIndex);
  if (!repeats || on_cube_core()) return;
  const OwnMasks own;
  uint64_t value = 0;
  const uint64_t repeat = winning_pair(opcode, work, repeats, source.dtype, value);
  const uint64_t lane = read_element(work + (2 * repeat + 1) * bytes, bytes);
  const uint64_t repeat_bytes = track_of("The source", source, lanes_of(source.dtype)).repeat_stride;
  write_element(target, bytes, value);
  write_element(target + bytes, bytes, repeat * repeat_bytes / bytes + lane);
  publish_scalar_result();
}

void select_tensors(Selection selection, const Extent& extent, const Stream& target, Place bits,
                    const Stream& a, const Stream& b) {
  if (selection == Selection::kOrScalar)
    fault("bad-argument",
          "VSEL_TENSOR_SCALAR_MODE needs a scalar as src1. For a tensor, use VSEL_TENSOR_TENSOR_MODE.");
  if (has_registers()) return select_by(bits, selection == Selection::kSameBits, extent, target, a, b, {});
  require_place("The selection mask", bits, Memory::kUb);
  if (selection == Selection::kFreshBits) {
    load_register_with(offset_of(bits.data));
  } else {
    load_compare_register(bits);
    barrier(Pipe::kV);
  }
  select(selection, extent, target, a, b);
}

void select_scalar(const Extent& extent, const Stream& target, Place bits, const Stream& a, uint64_t scalar) {
  if (has_registers()) return select_by(bits, false, extent, target, a, {}, scalar);
  load_register_with(repeated_in_word(scalar, target.dtype));
  select(Selection::kOrScalar, extent, target, a, {bits, DType::kUint8});
}

void count_up(const Extent& extent, const Stream& target, uint64_t first_value) {
  if (has_registers()) return count_up_at_once(extent, target, first_value);
  const DType dtype = target.dtype;
  const Sweep sweep = sweep_of(extent, lanes_of(dtype));
  if (!sweep.repeats || on_cube_core()) return library_call(1);
  require_place("The destination", target.place, Memory::kUb);
  const OwnMasks own;
  count_up_one_repeat(target, first_value, sweep.mask_of(0));
  for (uint32_t repeat = 1; repeat < sweep.repeats; ++repeat) {
    with_scalar(Opcode::kVadds, repeats_of(sweep, repeat, 1), from_repeat(target, repeat, sweep.lanes),
                target, number_as(dtype, repeat * sweep.lanes));
    barrier(Pipe::kV);
  }
}

void add_dequant_relu(const Extent& extent, const Stream& target, const Stream& a, const Stream& b) {
  if (has_registers()) return add_dequant_relu_at_once(extent, target, a, b);
  constexpr uint32_t kMostRepeats = kReservedBytes / kRepeatBytes;
  const Sweep sweep = sweep_of(extent, lanes_of(DType::kInt32));
  const OwnMasks own;
  const Stream sums{reserved_space(), DType::kInt32}, scaled{sums.place, DType::kFp32};
  const float scale = read_float(registers().dequant_scale, DType::kFp16);
  for (uint32_t repeat = 0; repeat < sweep.repeats; repeat += kMostRepeats) {
    const Extent part = repeats_of(sweep, repeat, std::min(kMostRepeats, sweep.repeats - repeat));
    binary(Opcode::kVadd, part, sums, from_repeat(a, repeat, sweep.lanes),
           from_repeat(b, repeat, sweep.lanes));
    barrier(Pipe::kV);
    cast(part, scaled, sums, Rounding::kNone);
    barrier(Pipe::kV);
    with_scalar(Opcode::kVmuls, part, scaled, scaled, bits_of(scale));
    barrier(Pipe::kV);
    unary(Opcode::kVrelu, part, scaled, scaled);
    barrier(Pipe::kV);
    cast(part, from_repeat(target, repeat, sweep.lanes), scaled, Rounding::kNone);
    barrier(Pipe::kV);
  }
}

void interpolate(const Extent& extent, const Stream& target, const Interpolation& interpolation) {
  const DType dtype = target.dtype;
  const Sweep sweep = sweep_of(extent, lanes_of(dtype));
  const uint32_t terms = interpolation.terms, repeats = terms * sweep.repeats;
  if (!repeats) return library_call(1);
  const OwnMasks own;
  const Stream products{interpolation.work, dtype};
  const Place weights = interpolation.work + repeats * kRepeatBytes;
  const bool per_block = interpolation.weight_per_block;
  gather_blocks(products, interpolation.source, interpolation.offsets, repeats);
  broadcast_blocks({weights, dtype}, interpolation.weights,
                   per_block ? repeats : ceil_div(repeats, kRepeatBlocks));
  barrier(Pipe::kV);
  binary(Opcode::kVmul, lanes_in(sweep.mask, repeats), products, products,
         {weights, dtype, per_block, per_block ? kRepeatBlocks : 1});
  barrier(Pipe::kV);
  const Extent rows = lanes_in(sweep.mask, sweep.repeats);
  const auto term = [&](uint32_t index) {
    return Stream{interpolation.work + index * kRepeatBytes, dtype, 1, terms * kRepeatBlocks};
  };
  if (terms == 1) copy_lanes(rows, target, term(0));
  for (uint32_t index = 1; index < terms; ++index) {
    binary(Opcode::kVadd, rows, target, index == 1 ? term(0) : target, term(index));
    barrier(Pipe::kV);
  }
}

}  // namespace npulens::vec
