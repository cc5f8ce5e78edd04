#include "sweep.h"

#include <algorithm>

namespace npulens::vec {
namespace {

// Far more than UB holds, yet few enough that an operand's size in bytes fits its column.
constexpr uint64_t kMostElements = 1 << 26;

uint32_t count_of(Lanes mask) { return __builtin_popcountll(mask) + __builtin_popcountll(mask >> 64); }

uint32_t bytes_of(const Track& track, uint64_t lanes) { return ceil_div(lanes * track.lane_bits, 8); }

Sweep counted(uint64_t elements, uint32_t lanes, Mode mode) {
  if (elements > kMostElements)
    fault("bad-argument", "The count is %lld, but it must be from 0 to the number of elements that UB holds.",
          (long long)elements);
  Sweep sweep = Sweep::whole(lanes, ceil_div(elements, lanes));
  if (elements % lanes) sweep.last_mask = leading_lanes(elements % lanes);
  sweep.mode = mode | Mode::kCounterMask;
  return sweep;
}

MaskRow bytes_under(Lanes mask, uint32_t lane_bits) {
  MaskRow row{};
  if (is_leading(mask)) {
    const int64_t bytes = ceil_div(count_of(mask) * lane_bits, 8);
    for (int word = 0; word < 4; ++word)
      row.words[word] = leading_lanes(std::max<int64_t>(bytes - 64 * word, 0));
    return row;
  }
  const uint64_t lane_bytes = leading_lanes(ceil_div(lane_bits, 8));
  for (uint32_t byte, lane = 0; mask; mask >>= 1, ++lane)
    if (byte = lane * lane_bits / 8; mask & 1) row.words[byte / 64] |= lane_bytes << byte % 64;
  return row;
}

bool is_packed(const Track& track, uint32_t lanes) {
  return !track || (track.burst_stride == track.burst_bytes && track.repeat_stride == bytes_of(track, lanes));
}

// The device reads a whole repeat before it writes any of it. Longer runs give the same values unless the
// writes can overtake the reads.
bool stays_behind(const Track& target, const Track& source, uint64_t elements) {
  if (!source) return true;
  const uint8_t *written = target.place.data, *read = source.place.data;
  if (written + bytes_of(target, elements) <= read || read + bytes_of(source, elements) <= written)
    return true;
  return written <= read && target.lane_bits <= source.lane_bits;
}

// How many repeats, from the first, can be computed where they lie as one run.
uint32_t repeats_in_place(const Lanewise& work) {
  const Sweep& sweep = work.sweep;
  const uint64_t elements = uint64_t(sweep.lanes) * sweep.repeats;
  const bool direct = sweep.mask == leading_lanes(sweep.lanes) && is_packed(work.target, sweep.lanes) &&
                      is_packed(work.a, sweep.lanes) && is_packed(work.b, sweep.lanes) &&
                      stays_behind(work.target, work.a, elements) &&
                      stays_behind(work.target, work.b, elements);
  return direct ? sweep.repeats - (sweep.last_mask != sweep.mask) : 0;
}

bool issue_lanewise(const Lanewise& work) {
  Operand operands[6];
  size_t count = 0;
  operands[count++] = region_of(work.target, Access::kWrite, work.sweep);
  for (const Track* source : {&work.a, &work.b})
    if (*source) operands[count++] = region_of(*source, Access::kRead, work.sweep);
  if (work.reads_target) operands[count++] = region_of(work.target, Access::kRead, work.sweep);
  if (work.extra_source) operands[count++] = *work.extra_source;
  if (work.scalar_source.size_bytes) operands[count++] = work.scalar_source;
  const DType widest = bits_in(work.dtype) > bits_in(work.result_dtype) ? work.dtype : work.result_dtype;
  return issue_vector(work.opcode, work.dtype, work.result_dtype, repeats_in(work.sweep, widest),
                      work.sweep.mode, operands, count, work.name);
}

void copy_burst(uint8_t* to, const uint8_t* from, uint32_t bytes) {
  if (bytes == kBlockBytes)
    std::memcpy(to, from, kBlockBytes);
  else
    std::memcpy(to, from, bytes);
}

}  // namespace

uint32_t reach_of(Lanes mask) {
  const uint64_t high = mask >> 64, low = mask;
  return high ? 128 - __builtin_clzll(high) : low ? 64 - __builtin_clzll(low) : 0;
}

Sweep Sweep::grouped(uint32_t size) const {
  const auto group = [&](Lanes members) {
    if (is_leading(members)) return leading_lanes(ceil_div(count_of(members), size));
    Lanes groups = 0;
    for (uint32_t index = 0; index < lanes / size; ++index)
      groups |= Lanes((members >> index * size & leading_lanes(size)) != 0) << index;
    return groups;
  };
  return {lanes / size, repeats, group(mask), group(last_mask), mode};
}

Sweep sweep_of(const Extent& extent, uint32_t lanes) {
  Registers& state = registers();
  const Mode mode = extent.mask == Extent::Mask::kRegister ? Mode::kNone : Mode::kSetsMask;
  if (extent.mask == Extent::Mask::kCount) {
    state.reset_mask();
    return counted(extent.low, lanes, mode);
  }
  if (extent.mask == Extent::Mask::kBits) state.mask = Lanes(extent.high) << 64 | extent.low;
  if (extent.mask == Extent::Mask::kLeading) state.set_mask_length(extent.low);
  if (state.counter_mode) return counted(uint64_t(state.mask), lanes, mode);
  if (extent.repeats > kMostElements / lanes)
    fault("bad-argument", "%d repeats are more than UB holds, or negative.", int32_t(extent.repeats));
  const Lanes mask = state.mask & leading_lanes(lanes);
  return {lanes, mask ? extent.repeats : 0, mask, mask, mode};
}

Track packed_track(const char* what, Place place, uint32_t lane_bits, uint32_t lanes,
                   uint32_t alignment_bytes) {
  require_place(what, place, Memory::kUb, alignment_bytes);
  const uint32_t repeat_bytes = lanes * lane_bits / 8, burst_bytes = std::min(repeat_bytes, kBlockBytes);
  return {place, lane_bits, burst_bytes, burst_bytes, repeat_bytes};
}

Track track_of(const char* what, const Stream& stream, uint32_t lanes) {
  if (stream.dtype == DType::kNone) return {};
  Track track = packed_track(what, stream.place, bits_in(stream.dtype), lanes);
  track.burst_stride = int64_t(stream.block_stride) * kBlockBytes;
  if (stream.repeat_stride != Stream::kPacked)
    track.repeat_stride = int64_t(stream.repeat_stride) * kBlockBytes;
  return track;
}

Operand region_of(const Track& track, Access access, const Sweep& sweep) {
  const uint32_t repeat_bytes = bytes_of(track, sweep.lanes);
  Operand operand = region(track.place, access, track.burst_bytes, repeat_bytes / track.burst_bytes,
                           track.burst_stride, sweep.repeats, track.repeat_stride);
  if (!sweep.repeats) return operand;
  const bool ends_early =
      sweep.repeats == 1 ? is_leading(sweep.last_mask) : sweep.mask == leading_lanes(sweep.lanes);
  if (ends_early || repeat_bytes > kRepeatBytes) {
    operand.size_bytes -= repeat_bytes - bytes_of(track, reach_of(sweep.last_mask));
    return operand;
  }
  const MaskRow row = bytes_under(sweep.mask, track.lane_bits);
  operand.mask = intern_mask(row);
  operand.size_bytes = 0;
  for (uint64_t word : row.words) operand.size_bytes += __builtin_popcountll(word) * sweep.repeats;
  return operand;
}

Operand packed_region(Place place, Access access, uint64_t bytes) {
  Operand operand = region(place, access, kBlockBytes, kRepeatBlocks, kBlockBytes,
                           ceil_div(bytes, kRepeatBytes), kRepeatBytes);
  operand.size_bytes = bytes;
  return operand;
}

void require_readable(const char* what, Place place, uint64_t bytes) {
  const uint64_t end = offset_of(place.data) + bytes, capacity = chip().capacity_bytes(Memory::kUb);
  if (end > capacity)
    fault("out-of-bounds", "This call reads %s up to byte %llu of UB, but %s has %llu.", what,
          (unsigned long long)end, chip().name, (unsigned long long)capacity);
  if (bytes) require_values(packed_region(place, Access::kRead, bytes));
}

bool on_cube_core() {
  // The machine records no vector instruction there, and knows which of the two cases it is.
  return !has_vector_unit() && !issue(instruction(Opcode::kVcopy, Pipe::kV), {Operand{}});
}

bool issue_vector(Opcode opcode, DType dtype, DType result_dtype, uint32_t repeats, Mode mode,
                  const Operand* operands, size_t count, const char* name) {
  if (!repeats) {
    library_call(1);
    return false;
  }
  Instruction made = instruction(opcode, Pipe::kV, dtype, result_dtype);
  made.count = repeats;
  made.mode = mode;
  if (name) made.label = intern_label(name);
  return issue(made, operands, count);
}

Operand region_of(const Scalar& scalar, DType dtype) {
  if (!scalar.element.data) return {};
  const uint32_t bytes = ceil_div(bits_in(dtype), 8);
  require_place("The scalar", scalar.element, Memory::kUb, bytes);
  return region(scalar.element, Access::kRead, bytes);
}

uint64_t value_of(const Scalar& scalar, DType dtype) {
  uint64_t bits = scalar.bits;
  if (scalar.element.data) std::memcpy(&bits, scalar.element.data, ceil_div(bits_in(dtype), 8));
  return bits;
}

const uint8_t* fetch(const Track& track, uint32_t repeat, Lanes mask, RepeatBuffer& spare) {
  if (!track) return nullptr;
  const uint8_t* burst = track.repeat(repeat);
  if (track.burst_stride == track.burst_bytes && bytes_of(track, reach_of(mask)) == kRepeatBytes)
    return burst;
  for (uint32_t done = 0, end = bytes_of(track, reach_of(mask)); done < end; done += track.burst_bytes) {
    copy_burst(spare.bytes + done, burst, track.burst_bytes);
    burst += track.burst_stride;
  }
  return spare.bytes;
}

void deposit(const Track& track, uint32_t repeat, Lanes mask, const uint8_t* values) {
  const uint32_t burst_lanes = track.burst_bytes * 8 / track.lane_bits, lane_bytes = bytes_of(track, 1);
  const uint64_t whole = leading_lanes(burst_lanes);
  for (uint8_t* burst = track.repeat(repeat); mask; mask >>= burst_lanes) {
    if ((mask & whole) == whole) {
      copy_burst(burst, values, track.burst_bytes);
    } else {
      for (uint64_t rest = mask & whole; rest; rest &= rest - 1) {
        const uint32_t offset = __builtin_ctzll(rest) * track.lane_bits / 8;
        for (uint32_t byte = offset; byte < offset + lane_bytes; ++byte) burst[byte] = values[byte];
      }
    }
    burst += track.burst_stride;
    values += track.burst_bytes;
  }
}

Lanewise lanewise(Opcode opcode, const Extent& extent, const Stream& target, const Stream& a,
                  const Stream& b) {
  const DType dtype = a.dtype == DType::kNone ? target.dtype : a.dtype;
  const uint32_t lanes = std::min(swept_lanes_of(dtype), swept_lanes_of(target.dtype));
  if (std::max(bits_in(dtype), bits_in(target.dtype)) < 16 && !has_registers())
    fault("bad-argument", "%s has no form from %s to %s.", name_of(opcode), name_of(dtype),
          name_of(target.dtype));
  return {opcode,
          dtype,
          target.dtype,
          sweep_of(extent, lanes),
          track_of("The destination", target, lanes),
          track_of(b.dtype == DType::kNone ? "The source" : "The first source", a, lanes),
          track_of("The second source", b, lanes)};
}

void execute(const Lanewise& work, void (*compute)(const void*, const Batch&), const void* context) {
  if (!issue_lanewise(work)) return;
  const Sweep& sweep = work.sweep;
  const uint32_t direct = repeats_in_place(work), run_repeats = kRunLanes / sweep.lanes;
  for (uint32_t repeat = 0; repeat < direct; repeat += run_repeats)
    compute(context, {work.target.repeat(repeat), work.a.repeat(repeat), work.b.repeat(repeat),
                      std::min(run_repeats, direct - repeat) * sweep.lanes, size_t(repeat) * sweep.lanes});
  if (direct == sweep.repeats) return;

  RepeatBuffer results, a, b;
  for (uint32_t repeat = direct; repeat < sweep.repeats; ++repeat) {
    const Lanes mask = sweep.mask_of(repeat);
    if (work.reads_target)
      std::memmove(results.bytes, fetch(work.target, repeat, mask, results), kRepeatBytes);
    compute(context, {results.bytes, fetch(work.a, repeat, mask, a), fetch(work.b, repeat, mask, b),
                      round_up(reach_of(mask), kPackLanes), size_t(repeat) * sweep.lanes});
    deposit(work.target, repeat, mask, results.bytes);
  }
}

}  // namespace npulens::vec
