// Instructions that move elements or blocks without changing them.
#include <algorithm>

#include "npulens/vector_extras.h"
#include "wide.h"

namespace npulens::vec {
namespace {

constexpr uint32_t kOffsetBits = 32;

// In counter mode, Copy and GatherMask have repeats of any length.
struct LongRepeats {
  Track track;
  uint64_t bytes;
  uint32_t repeats;

  uint8_t* at(uint32_t repeat, uint64_t byte) const {
    return track.repeat(repeat) + byte / kBlockBytes * track.burst_stride + byte % kBlockBytes;
  }
  // In repeats of the usual length.
  uint32_t steps() const { return repeats * ceil_div(bytes, kRepeatBytes); }
  Operand operand(Access access) const {
    Operand blocks = region(track.place, access, kBlockBytes, ceil_div(bytes, kBlockBytes),
                            track.burst_stride, repeats, track.repeat_stride);
    blocks.size_bytes -= -bytes % kBlockBytes;
    return blocks;
  }
  // The operand then holds the rest of each earlier repeat's last block too.
  Mode mode() const { return bytes % kBlockBytes && repeats > 1 ? Mode::kIndexed : Mode::kNone; }
};

LongRepeats long_repeats(const char* what, const Stream& stream, uint64_t length, uint32_t repeats) {
  const uint64_t element_bytes = bits_in(stream.dtype) / 8;
  if (length > UINT32_MAX || length * element_bytes * repeats > INT32_MAX)
    fault("bad-argument", "%u repeats of %lld elements are far more than UB holds.", repeats,
          (long long)length);
  return {track_of(what, stream, lanes_of(stream.dtype)), length * element_bytes, repeats};
}

void copy_long_repeats(const Stream& target, const Stream& source, uint64_t length, uint32_t repeats,
                       Mode mode) {
  const LongRepeats to = long_repeats("The destination", target, length, repeats);
  const LongRepeats from = long_repeats("The source", source, length, repeats);
  if (!issue_vector(Opcode::kVcopy, source.dtype, to.steps(), mode | to.mode(),
                    {to.operand(Access::kWrite), from.operand(Access::kRead)}))
    return;
  for (uint32_t repeat = 0; repeat < repeats; ++repeat)
    for (uint64_t byte = 0; byte < to.bytes; byte += kBlockBytes)
      std::memmove(to.at(repeat, byte), from.at(repeat, byte),
                   std::min<uint64_t>(kBlockBytes, to.bytes - byte));
}

template <class Use>
void each_offset(const Track& offsets, uint32_t repeat, Lanes mask, Use use) {
  const bool has_gaps = !is_leading(mask);
  for (uint32_t lane = 0, reach = reach_of(mask); lane < reach; ++lane)
    if (!has_gaps || mask >> lane & 1) use(lane, load_as<uint32_t>(offsets.repeat(repeat) + 4 * lane));
}

// The part of a tensor that the offsets reach. Each must be a multiple of the `bytes` that it takes.
Operand indexed_region(Place source, Access access, const Track& offsets, const Sweep& sweep,
                       uint32_t bytes) {
  require_readable("the offsets", offsets.place,
                   ((sweep.repeats - 1) * sweep.lanes + reach_of(sweep.last_mask)) * 4);
  uint32_t lowest = UINT32_MAX, highest = 0, all_bits = 0;
  for (uint32_t repeat = 0; repeat < sweep.repeats; ++repeat)
    each_offset(offsets, repeat, sweep.mask_of(repeat), [&](uint32_t, uint32_t offset) {
      lowest = std::min(lowest, offset), highest = std::max(highest, offset), all_bits |= offset;
    });
  if (all_bits % bytes)
    fault("misaligned", "Offsets count bytes, so each must be a multiple of %u here, and one is not.", bytes);
  const uint64_t capacity = chip().capacity_bytes(Memory::kUb);
  if (uint64_t(offset_of(source.data)) + highest + bytes > capacity)
    fault("out-of-bounds",
          "An offset of %u bytes from the tensor at byte %u is outside the %llu bytes of UB.", highest,
          offset_of(source.data), (unsigned long long)capacity);
  return region(source + lowest, access, highest - lowest + bytes);
}

// Each lane of the sweep is `Unit`, an element or a whole block.
template <class Unit>
void gather_units(Opcode opcode, DType dtype, const Sweep& sweep, const Track& target, Place source,
                  Place offsets) {
  if (!sweep.repeats || on_cube_core()) return library_call(1);
  require_place("The source", source, Memory::kUb, sizeof(Unit));
  const Track indices = packed_track("The offsets", offsets, kOffsetBits, sweep.lanes);
  if (!issue_vector(opcode, dtype, sweep.repeats, sweep.mode | Mode::kIndexed,
                    {region_of(target, Access::kWrite, sweep),
                     indexed_region(source, Access::kRead, indices, sweep, sizeof(Unit)),
                     region_of(indices, Access::kRead, sweep)}))
    return;
  RepeatBuffer units;
  for (uint32_t repeat = 0; repeat < sweep.repeats; ++repeat) {
    const Lanes mask = sweep.mask_of(repeat);
    each_offset(indices, repeat, mask, [&](uint32_t lane, uint32_t offset) {
      put(units.bytes + lane * sizeof(Unit), load_as<Unit>(source.data + offset));
    });
    deposit(target, repeat, mask, units.bytes);
  }
}

struct Block {
  uint8_t bytes[kBlockBytes];
};

// A track whose lanes are whole blocks. These instructions take a block stride of 0 as 1.
Track block_track(Stream target) {
  target.block_stride = std::max(target.block_stride, 1u);
  Track track = track_of("The destination", target, lanes_of(target.dtype));
  track.lane_bits = 8 * kBlockBytes;
  return track;
}

// Eight elements' worth of a pattern, from element `index` of a repeat.
uint8_t pattern_byte(const Pattern& pattern, uint32_t repeat, uint32_t index) {
  constexpr uint8_t kFixed[] = {0, 0x55, 0xAA, 0x11, 0x22, 0x44, 0x88, 0xFF};
  return pattern.fixed ? kFixed[pattern.fixed]
                       : pattern.bits.data[repeat * pattern.repeat_stride * kBlockBytes + index / 8];
}

template <class Use>
void each_kept_group(const Pattern& pattern, uint32_t length, uint32_t repeats, Use use) {
  for (uint32_t repeat = 0; repeat < repeats; ++repeat)
    for (uint32_t index = 0; index < length; index += 8)
      use(repeat, index, pattern_byte(pattern, repeat, index) & ((1u << std::min(length - index, 8u)) - 1));
}

template <class Word>
void pack_kept(Word* target, const LongRepeats& source, const Pattern& pattern, uint32_t length,
               uint64_t total) {
  const Word* const end = target + total;
  each_kept_group(pattern, length, source.repeats, [&](uint32_t repeat, uint32_t index, uint32_t kept) {
    const auto* const group = reinterpret_cast<const Word*>(source.at(repeat, index * sizeof(Word)));
    for (; kept && target < end; kept &= kept - 1) *target++ = group[__builtin_ctz(kept)];
  });
}

}  // namespace

void copy_lanes(const Extent& extent, const Stream& target, const Stream& source) {
  const uint32_t bits = bits_in(source.dtype);
  const Lanewise work = lanewise(Opcode::kVcopy, extent, target, source);
  if (const Registers& state = registers(); state.counter_mode)
    return copy_long_repeats(target, source, uint64_t(state.mask), extent.repeats, work.sweep.mode);
  execute(work, [=](const Batch& batch) { std::memmove(batch.target, batch.a, batch.lanes * bits / 8); });
}

void broadcast_blocks(const Stream& target, Place source, uint32_t repeats) {
  const Sweep sweep = Sweep::whole(kRepeatBlocks, repeats);
  const Track blocks = block_track(target);
  const Track elements = packed_track("The source", source, bits_in(target.dtype), kRepeatBlocks);
  if (!issue_vector(Opcode::kVbrcb, target.dtype, repeats, Mode::kNone,
                    {region_of(blocks, Access::kWrite, sweep), region_of(elements, Access::kRead, sweep)}))
    return;
  RepeatBuffer filled;
  for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
    for (uint32_t block = 0; block < kRepeatBlocks; ++block) {
      const uint64_t scalar = bits_at(elements.repeat(repeat), block, elements.lane_bits);
      std::fill_n(reinterpret_cast<uint64_t*>(filled.bytes + block * kBlockBytes), kBlockBytes / 8,
                  repeated(scalar, target.dtype));
    }
    deposit(blocks, repeat, sweep.mask, filled.bytes);
  }
}

void gather(const Extent& extent, const Stream& target, Place source, Place offsets) {
  const Sweep sweep = sweep_of(extent, swept_lanes_of(target.dtype));
  const Track track = track_of("The destination", target, sweep.lanes);
  with_type<uint8_t, uint16_t, uint32_t, uint64_t>(unsigned_like(target.dtype), [&](auto unit) {
    gather_units<decltype(unit)>(Opcode::kVgather, target.dtype, sweep, track, source, offsets);
  });
}

void scatter(const Extent& extent, Place target, const Stream& source, Place offsets) {
  const Sweep sweep = sweep_of(extent, swept_lanes_of(source.dtype));
  if (!sweep.repeats || on_cube_core()) return library_call(1);
  const uint32_t bits = bits_in(source.dtype);
  require_place("The destination", target, Memory::kUb, bits / 8);
  const Track from = track_of("The source", source, sweep.lanes);
  const Track indices = packed_track("The offsets", offsets, kOffsetBits, sweep.lanes);
  const Operand operands[] = {indexed_region(target, Access::kWrite, indices, sweep, bits / 8),
                              region_of(from, Access::kRead, sweep),
                              region_of(indices, Access::kRead, sweep)};
  if (!issue_vector(Opcode::kVgather, source.dtype, source.dtype, sweep.repeats, sweep.mode | Mode::kIndexed,
                    operands, 3, "VSCATTER"))
    return;
  RepeatBuffer spare;
  for (uint32_t repeat = 0; repeat < sweep.repeats; ++repeat) {
    const uint8_t* const elements = fetch(from, repeat, sweep.mask_of(repeat), spare);
    each_offset(indices, repeat, sweep.mask_of(repeat), [&](uint32_t lane, uint32_t offset) {
      put_bits(target.data + offset, 0, bits, bits_at(elements, lane, bits));
    });
  }
}

void gather_blocks(const Stream& target, Place source, Place offsets, uint32_t repeats) {
  gather_units<Block>(Opcode::kVgatherb, target.dtype, Sweep::whole(kRepeatBlocks, repeats),
                      block_track(target), source, offsets);
}

uint64_t compress(Place target, const Stream& source, const Pattern& pattern, uint32_t length,
                  uint32_t repeats) {
  registers().reset_mask();
  if (pattern.fixed > 7 || (!pattern.fixed && !pattern.bits.data))
    fault("bad-argument", "GatherMask has fixed patterns 1 to 7, not %u.", pattern.fixed);
  if (!length || !repeats || on_cube_core()) return library_call(1), 0;
  require_place("The destination", target, Memory::kUb);
  const LongRepeats from = long_repeats("The source", source, length, repeats);
  const uint32_t element_bytes = bits_in(source.dtype) / 8;
  Operand operands[3] = {{}, from.operand(Access::kRead)};
  if (!pattern.fixed) {
    const uint32_t bytes = ceil_div(length, 8), stride = pattern.repeat_stride * kBlockBytes;
    require_place("The pattern", pattern.bits, Memory::kUb);
    require_readable("the pattern", pattern.bits, uint64_t(repeats - 1) * stride + bytes);
    operands[2] = region(pattern.bits, Access::kRead, bytes, 1, 0, repeats, stride);
  }
  uint64_t total = 0;
  each_kept_group(pattern, length, repeats,
                  [&](uint32_t, uint32_t, uint32_t kept) { total += __builtin_popcount(kept); });
  operands[0] = packed_region(target, Access::kWrite, total * element_bytes);

  const size_t first = !total, end = pattern.fixed ? 2 : 3;
  if (issue_vector(Opcode::kVreducev2, source.dtype, source.dtype, from.steps(),
                   Mode::kSetsMask | from.mode(), operands + first, end - first)) {
    with_type<uint8_t, uint16_t, uint32_t>(unsigned_like(source.dtype), [&](auto word) {
      pack_kept(target.as<decltype(word)>(), from, pattern, length, total);
    });
  }
  return total;
}

uint64_t compress_as_masked(Place target, const Stream& source, const Pattern& pattern, uint32_t repeats) {
  Registers& state = registers();
  const bool counts = state.counter_mode;
  const Lanes mask = state.mask;
  const uint64_t kept = compress(target, source, pattern, counts ? mask : lanes_of(source.dtype), repeats);
  state.counter_mode = counts, state.mask = mask;
  return kept;
}

}  // namespace npulens::vec
