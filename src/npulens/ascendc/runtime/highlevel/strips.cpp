#include "strips.h"

namespace npulens::highlevel {
namespace {

using reg::Distribution;
using vec::unsigned_type;

bool is_aligned(Array array) { return offset_of(array.place.data) % kBlockBytes == 0; }

// What four-bit elements convert to and from.
DType partner_of(DType four_bits) { return four_bits == DType::kInt4 ? DType::kFp16 : DType::kBf16; }

// The next type on the way, where no one conversion goes all of it.
DType next_type(DType from, DType to) {
  const bool from_byte = is_integer(from) && bits_in(from) == 8, to_byte = is_integer(to) && bits_in(to) == 8;
  if (from == DType::kFp8E8M0) return DType::kBf16;
  if (from_byte && !is_integer(to)) return DType::kFp16;
  if (from == DType::kFp32 && to_byte) return DType::kInt16;
  return from == DType::kInt16 && to == DType::kInt8 ? DType::kFp16 : to;
}

// From elements side by side to one in each lane, and back.
void spread(Lanes& value, uint32_t lane_bytes) {
  for (uint32_t bytes = bits_in(value.dtype) / 8; bytes < lane_bytes; bytes *= 2)
    reg::unpack(value.seen_as(unsigned_type(2 * bytes)), value.seen_as(unsigned_type(bytes)), false);
}

Lanes closed_up(Lanes value, uint32_t lane_bytes) {
  for (uint32_t bytes = lane_bytes; bytes > bits_in(value.dtype) / 8; bytes /= 2)
    reg::pack(value.seen_as(unsigned_type(bytes / 2)), value.seen_as(unsigned_type(bytes)), false);
  return value;
}

Lanes like(const Lanes& value) { return {value.function, value.dtype}; }

}  // namespace

Lanes Lanes::as(DType type, Rounding rounding, bool hybrid) const {
  if (type == dtype) return *this;
  Lanes next{function, next_type(dtype, type)};
  reg::convert(next, *this, function->mask(),
               {rounding, is_integer(next.dtype) || bits_in(next.dtype) == 8, 0, hybrid});
  return next.as(type, rounding, hybrid);
}

void Strips::use_first(uint32_t count) {
  active_ = smaller(count, lanes());
  reg::set_mask(Op::kPlt, mask_, lanes(), count);
}

void Strips::accumulate(Op reduction, Lanes& total, const Lanes& more, bool merges) {
  const Op op = reduction == Op::kVcadd ? Op::kVadd : reduction == Op::kVcmax ? Op::kVmax : Op::kVmin;
  reg::compute(op, total, total, more, mask_, {merges});
}

Distribution Strips::distribution_of(Array array) const {
  const uint8_t bytes = array.element_bytes();
  return {bytes >= lane_bytes_       ? Distribution::kWhole
          : 2 * bytes == lane_bytes_ ? Distribution::kHalves
                                     : Distribution::kQuarters,
          bytes};
}

Lanes Strips::load(Array from) {
  Lanes value{this, from.dtype};
  const uint32_t used_bytes = ceil_div(active_ * bits_in(from.dtype), 8);
  if (bits_in(from.dtype) == 4) {
    Mask all;
    reg::set_mask(Op::kPset, all, kRegisterBytes, kRegisterBytes);
    reg::load(value, from.place.data, {Distribution::kQuarters, 1}, used_bytes);
    value.dtype = partner_of(from.dtype);
    reg::convert(value, value.seen_as(from.dtype), all, {});
    spread(value, lane_bytes_);
  } else if (is_aligned(from)) {
    reg::load(value, from.place.data, distribution_of(from), used_bytes);
  } else {
    reg::Unaligned state;
    reg::start_unaligned(state, from.place.data, used_bytes);
    reg::load_unaligned(value, state, from.place.data, used_bytes);
    spread(value, lane_bytes_);
  }
  return value;
}

void Strips::store(Array to, const Lanes& value, Rounding rounding) {
  if (bits_in(to.dtype) == 4) {
    Mask pairs;
    Lanes packed = closed_up(value.as(partner_of(to.dtype), rounding), lane_bytes_);
    reg::set_mask(Op::kPlt, pairs, kFloatLanes, ceil_div(active_, 2));
    reg::convert(packed.seen_as(to.dtype), packed, pairs, {rounding, true});
    reg::store(to.place.data, packed, &pairs, {Distribution::kQuarters, 1});
  } else if (is_aligned(to)) {
    reg::store(to.place.data, value.as(to.dtype, rounding), &mask_, distribution_of(to));
  } else {
    reg::Unaligned state;
    reg::store_unaligned(to.place.data, closed_up(value.as(to.dtype, rounding), lane_bytes_), state,
                         active_ * to.element_bytes());
    reg::finish_unaligned(state);
  }
}

// An element of 64 bits moves as its two halves.
Lanes Strips::load_one(Array from) {
  Lanes value{this, from.dtype};
  const uint8_t bytes = smaller(from.element_bytes(), 4);
  for (uint32_t part = 0; part * bytes < from.element_bytes(); ++part)
    reg::load({value.parts + part, unsigned_type(bytes)}, from.place.data + part * bytes,
              {Distribution::kOne, bytes});
  return value;
}

void Strips::store_one(Array to, const Lanes& given) {
  Lanes value = given.as(to.dtype);
  const uint8_t bytes = smaller(to.element_bytes(), 4);
  for (uint32_t part = 0; part * bytes < to.element_bytes(); ++part)
    reg::store(to.place.data + part * bytes, {value.parts + part, unsigned_type(bytes)}, nullptr,
               {Distribution::kOne, bytes});
}

Lanes Strips::gather(Array from, const Lanes& indices) {
  Lanes value{this, from.dtype};
  reg::gather(value, from.place.data, from.element_bytes(), indices, mask_);
  return value;
}

Lanes Strips::indices_from(uint32_t first) {
  Lanes indices{this, DType::kInt32};
  reg::count_from(indices, first, false);
  return indices;
}

Lanes Strips::constant(DType dtype, uint64_t bits) {
  Lanes value{this, dtype};
  reg::duplicate(value, bits, nullptr, false);
  return value;
}

Lanes compute(Op op, const Lanes& a, Rounding rounding) {
  Lanes result = like(a);
  reg::Options options;
  options.rounding = rounding;
  reg::compute(op, result, a, reg::Vector(), a.function->mask(), options);
  return result;
}

Lanes compute(Op op, const Lanes& a, const Lanes& b) {
  Lanes result = like(a);
  reg::compute(op, result, a, b, a.function->mask(), {});
  return result;
}

Lanes compute(Op op, const Lanes& a, uint64_t scalar) {
  Lanes result = like(a);
  reg::compute(op, result, a, scalar, a.function->mask(), {});
  return result;
}

Lanes multiply_add(const Lanes& a, const Lanes& b, Lanes addend) {
  reg::compute(Op::kVmula, addend, a, b, a.function->mask(), {});
  return addend;
}

Mask compare(Relation relation, const Lanes& a, const Lanes& b) {
  Mask holds;
  reg::compare(relation, holds, a, b, a.function->mask());
  return holds;
}

Mask compare(Relation relation, const Lanes& a, uint64_t scalar) {
  Mask holds;
  reg::compare(relation, holds, a, scalar, a.function->mask());
  return holds;
}

Lanes select(const Mask& mask, const Lanes& yes, const Lanes& no) {
  Lanes result = like(yes);
  reg::select(result, yes, no, mask);
  return result;
}

}  // namespace npulens::highlevel
