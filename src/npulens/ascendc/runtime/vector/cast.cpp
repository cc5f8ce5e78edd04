// Conversions between formats.
#include <algorithm>

#include "converter.h"
#include "core/quant_word.h"
#include "npulens/vector_extras.h"

namespace npulens::vec {
namespace {

// A bit for each Rounding.
constexpr uint8_t kPlain = 0x01, kRounded = 0x3E, kOdd = 0x40, kHybrid = 0x80;
constexpr uint8_t kNearestEven = 0x02, kNearestAway = 0x10, kTruncate = 0x20;

struct Conversion {
  DType from, to;
  uint8_t roundings;
};

constexpr Conversion kConversions[] = {
    {DType::kFp16, DType::kFp32, kPlain},
    {DType::kFp16, DType::kInt32, kRounded},
    {DType::kFp16, DType::kInt16, kRounded},
    {DType::kFp16, DType::kInt8, kPlain | kRounded},
    {DType::kFp16, DType::kUint8, kPlain | kRounded},
    {DType::kFp16, DType::kInt4, kPlain | kRounded},
    {DType::kFp32, DType::kFp16, kPlain | kRounded | kOdd},
    {DType::kFp32, DType::kBf16, kRounded},
    {DType::kFp32, DType::kFp32, kRounded},
    {DType::kFp32, DType::kInt64, kRounded},
    {DType::kFp32, DType::kInt32, kRounded},
    {DType::kFp32, DType::kInt16, kRounded},
    {DType::kBf16, DType::kFp32, kPlain},
    {DType::kBf16, DType::kInt32, kRounded},
    {DType::kInt4, DType::kFp16, kPlain},
    {DType::kInt8, DType::kFp16, kPlain},
    {DType::kUint8, DType::kFp16, kPlain},
    {DType::kInt16, DType::kFp16, kPlain | kRounded},
    {DType::kInt16, DType::kFp32, kPlain},
    {DType::kInt32, DType::kFp16, kPlain | kRounded | kOdd},  // It ignores the mode.
    {DType::kInt32, DType::kFp32, kPlain | kRounded},
    {DType::kInt32, DType::kInt16, kPlain},
    {DType::kInt32, DType::kInt64, kPlain},
    {DType::kInt64, DType::kFp32, kRounded},
    {DType::kInt64, DType::kInt32, kPlain},
};

// What dav-3510 adds.
constexpr Conversion kLaterConversions[] = {
    {DType::kInt4, DType::kInt16, kPlain},
    {DType::kInt4, DType::kBf16, kPlain},
    {DType::kInt8, DType::kInt16, kPlain},
    {DType::kInt8, DType::kInt32, kPlain},
    {DType::kUint8, DType::kUint16, kPlain},
    {DType::kUint8, DType::kUint32, kPlain},
    {DType::kInt16, DType::kInt4, kPlain},
    {DType::kInt16, DType::kUint8, kPlain},
    {DType::kInt16, DType::kInt32, kPlain},
    {DType::kInt16, DType::kUint32, kPlain},
    {DType::kUint16, DType::kUint8, kPlain},
    {DType::kUint16, DType::kUint32, kPlain},
    {DType::kInt32, DType::kUint8, kPlain},
    {DType::kInt32, DType::kUint16, kPlain},
    {DType::kUint32, DType::kUint8, kPlain},
    {DType::kUint32, DType::kInt16, kPlain},
    {DType::kUint32, DType::kUint16, kPlain},
    {DType::kInt64, DType::kFp64, kRounded},
    {DType::kFp4E2M1, DType::kBf16, kPlain},
    {DType::kFp4E1M2, DType::kBf16, kPlain},
    {DType::kHif8, DType::kFp16, kPlain},
    {DType::kHif8, DType::kFp32, kPlain},
    {DType::kFp8E5M2, DType::kFp32, kPlain},
    {DType::kFp8E4M3, DType::kFp32, kPlain},
    {DType::kFp16, DType::kHif8, kNearestAway | kHybrid},
    {DType::kFp16, DType::kBf16, kRounded},
    {DType::kBf16, DType::kFp4E2M1, kRounded},
    {DType::kBf16, DType::kFp4E1M2, kRounded},
    {DType::kBf16, DType::kFp16, kRounded},
    {DType::kFp32, DType::kHif8, kNearestAway | kHybrid},
    {DType::kFp32, DType::kFp8E5M2, kNearestEven},
    {DType::kFp32, DType::kFp8E4M3, kNearestEven},
    {DType::kFp64, DType::kBf16, kRounded},
    {DType::kFp64, DType::kFp32, kRounded},
    {DType::kFp64, DType::kInt32, kTruncate},
    {DType::kFp64, DType::kInt64, kTruncate},
};

template <size_t size>
uint8_t roundings_in(const Conversion (&table)[size], DType from, DType to) {
  for (const Conversion& known : table)
    if (known.from == from && known.to == to) return known.roundings;
  return 0;
}

// True for one of dav-3510's own.
bool require_conversion(DType from, DType to, Rounding rounding) {
  constexpr const char* kNames[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD", "HYBRID"};
  const uint8_t shared = roundings_in(kConversions, from, to);
  const uint8_t later = shared ? 0 : roundings_in(kLaterConversions, from, to);
  const uint8_t roundings = has_registers() ? shared | later : shared;
  if (roundings >> int(rounding) & 1) return later;
  const unsigned arch = has_registers() ? 3510 : 2201;
  if (roundings)
    fault("bad-argument", "Cast from %s to %s has no mode CAST_%s on dav-%u. Use CAST_%s.", name_of(from),
          name_of(to), kNames[int(rounding) % 8], arch, kNames[__builtin_ctz(roundings)]);
  fault("bad-argument", "dav-%u has no Cast from %s to %s. %s", arch, name_of(from), name_of(to),
        later ? "It needs dav-3510." : "Most types convert through half or float.");
}

void convert_elements(const Lanewise& work, Rounding rounding) {
  const Converter convert(work.dtype, work.result_dtype, rounding);
  const uint32_t from_bits = bits_in(work.dtype), to_bits = bits_in(work.result_dtype);
  execute(work, [&](const Batch& batch) {
    for (size_t lane = 0; lane < batch.lanes; ++lane)
      put_bits(batch.target, lane, to_bits, convert(bits_at(batch.a, lane, from_bits)));
  });
}

// Floats cannot hold every wide integer, so these conversions go one element at a time.
void convert_wide_ints(const Lanewise& work, const Batch& batch, Rounding rounding, bool wraps) {
  for (size_t lane = 0; lane < batch.lanes; ++lane) {
    const int64_t value = work.dtype == DType::kInt64 ? load_as<int64_t>(batch.a + 8 * lane)
                                                      : load_as<int32_t>(batch.a + 4 * lane);
    const int64_t limit = int64_t(1) << (std::min(bits_in(work.result_dtype), 32u) - 1);
    if (work.result_dtype == DType::kFp32)
      put(batch.target + 4 * lane, round_to_float(value, rounding));
    else
      with_type<int16_t, int32_t, int64_t>(work.result_dtype, [&](auto type) {
        put(batch.target + sizeof type * lane,
            decltype(type)(wraps ? value : std::clamp(value, -limit, limit - 1)));
      });
  }
}

bool needs_wide_ints(const Lanewise& work, Rounding rounding, const Overflow& overflow) {
  if (work.dtype != DType::kInt32) return work.dtype == DType::kInt64;
  return work.result_dtype == DType::kInt64 || rounding > Rounding::kNearestEven || overflow.casts_wrap;
}

void scale_to_halves(const Extent& extent, const Stream& target, const Stream& source) {
  const float scale = read_float(registers().dequant_scale, DType::kFp16);
  const Overflow overflow = current_overflow();
  execute(lanewise(Opcode::kVconvdeq, extent, target, source), [&](const Batch& batch) {
    Run<float> values;
    map_packs<float, Ints>(values, batch.a, batch.lanes, [=](Ints x) { return to_floats(x) * scale; });
    write_floats(batch.target, DType::kFp16, batch.lanes, values, overflow);
  });
}

}  // namespace

void cast(const Extent& extent, const Stream& target, const Stream& source, Rounding rounding) {
  if (is_complex(source.dtype) && is_complex(target.dtype) && extent.mask == Extent::Mask::kCount)
    return cast(first(2 * extent.low), {target.place, part_type(target.dtype)},
                {source.place, part_type(source.dtype)}, rounding);
  const bool by_element = require_conversion(source.dtype, target.dtype, rounding);
  if (source.dtype == DType::kInt32 && target.dtype == DType::kFp16)
    return scale_to_halves(extent, target, source);
  const Lanewise work = lanewise(Opcode::kVconv, extent, target, source);
  const Overflow overflow = current_overflow();
  if (bits_in(source.dtype) == 4 || bits_in(target.dtype) == 4) {
    constexpr Lanes kEvenLanes = kAllLanes / 3;
    if ((work.sweep.last_mask ^ work.sweep.last_mask >> 1) & kEvenLanes)
      fault("bad-argument", "Two %s share a byte, so the count or mask must cover both or neither.",
            source.dtype == DType::kInt4 || target.dtype == DType::kInt4 ? "int4b_t" : "fp4 elements");
  }
  if (by_element) return convert_elements(work, rounding);
  if (needs_wide_ints(work, rounding, overflow))
    return execute(
        work, [&](const Batch& batch) { convert_wide_ints(work, batch, rounding, overflow.casts_wrap); });
  execute(work, [&](const Batch& batch) {
    Run<float> spare;
    const float* values = read_floats(batch.a, source.dtype, batch.lanes, spare);
    if (source.dtype == target.dtype) {
      // Adding zero turns -0 into +0, as the device does here.
      map_packs<float, Floats>(spare, values, batch.lanes,
                               [=](Floats x) { return round_to_integer(x + 0.f, rounding); });
      values = spare;
    }
    write_floats(batch.target, target.dtype, batch.lanes, values, overflow, rounding);
  });
}

void round_off(const Extent& extent, const Stream& target, const Stream& source, Rounding rounding) {
  Lanewise work = lanewise(Opcode::kVconv, extent, target, source);
  work.name = "VTRC";
  execute(work, [&](const Batch& batch) {
    Run<float> values;
    map_packs<float, Floats>(values, read_floats(batch.a, source.dtype, batch.lanes, values), batch.lanes,
                             [=](Floats x) { return round_to_integer(x, rounding); });
    write_floats(batch.target, target.dtype, batch.lanes, values, {});
  });
}

uint64_t cast_scalar(float value, DType dtype, Rounding rounding) {
  const Floats values = splat(value);
  uint64_t results[kPackLanes] = {};
  write_floats(results, dtype, kPackLanes, reinterpret_cast<const float*>(&values), {}, rounding);
  return results[0] & leading_lanes(bits_in(dtype));
}

void cast_dequant(const Extent& extent, const Stream& target, const Stream& source, bool scale_per_lane,
                  bool upper_half) {
  if (source.dtype == DType::kInt32) return scale_to_halves(extent, target, source);
  constexpr uint32_t kBlockLanes = kBlockBytes / sizeof(int16_t);
  Stream blocks = target;
  if (blocks.repeat_stride == Stream::kPacked) blocks.repeat_stride = kRepeatBlocks;
  Lanewise work = lanewise(scale_per_lane ? Opcode::kVconvvdeq : Opcode::kVconvdeq, extent, blocks, source);
  work.target.burst_bytes = kBlockLanes;
  work.target.place = work.target.place + (upper_half ? kBlockLanes : 0);

  const uint64_t* words = &registers().dequant_scale;
  Operand table;
  if (scale_per_lane) {
    words = reinterpret_cast<const uint64_t*>(on_chip(Memory::kUb, *words));
    table = packed_region(words, Access::kRead, kBlockLanes * sizeof *words);
    work.extra_source = &table;
  }
  execute(work, [&](const Batch& batch) {
    for (size_t lane = 0; lane < batch.lanes; ++lane)
      batch.target[lane] = QuantWord{words[scale_per_lane ? lane % kBlockLanes : 0]}.quantised<float>(
          load_as<int16_t>(batch.a + 2 * lane));
  });
}

}  // namespace npulens::vec
