// Comparing into bits, and selecting by them.
#include "npulens/vector_extras.h"
#include "wide.h"

namespace npulens::vec {
namespace {

constexpr uint32_t kRegisterBytes = sizeof(Lanes);

// Unlike in C++, NaN is not unequal to anything either.
template <class T>
auto holds(Relation relation, T a, T b) -> decltype(a < b) {
  switch (relation) {
    case Relation::kLess:
      return a < b;
    case Relation::kGreater:
      return a > b;
    case Relation::kEqual:
      return a == b;
    case Relation::kLessEqual:
      return a <= b;
    case Relation::kGreaterEqual:
      return a >= b;
    default:
      return (a < b) | (a > b);
  }
}

uint32_t bits_where(Ints truths) {
#if defined(__AVX2__)
  return __builtin_ia32_movmskps256(Floats(truths));
#else
  return (truths[0] & 1) | (truths[1] & 2) | (truths[2] & 4) | (truths[3] & 8);
#endif
}

Lanes compare_elements(Relation relation, DType dtype, const uint8_t* a, const uint8_t* b) {
  Lanes bits = 0;
  for (uint32_t lane = swept_lanes_of(dtype); lane--;)
    bits = bits << 1 | (dtype == DType::kFp64
                            ? holds(relation, load_as<double>(a + 8 * lane), load_as<double>(b + 8 * lane))
                            : holds(relation, integer_at(a, lane, dtype), integer_at(b, lane, dtype)));
  return bits;
}

Lanes compare_repeat(Relation relation, DType dtype, const uint8_t* a, const uint8_t* b) {
  if (dtype == DType::kFp64 || (!is_float(dtype) && has_registers()))
    return compare_elements(relation, dtype, a, b);
  const uint32_t lanes = lanes_of(dtype);
  // Integers pass as the floats that have their bits.
  const DType format = is_float(dtype) ? dtype : DType::kFp32;
  Run<float> a_spare, b_spare;
  const float *x = read_floats(a, format, lanes, a_spare), *y = read_floats(b, format, lanes, b_spare);
  Lanes bits = 0;
  for (uint32_t lane = lanes; lane;) {
    lane -= kPackLanes;
    const Floats left = load_as<Floats>(x + lane), right = load_as<Floats>(y + lane);
    bits = bits << kPackLanes |
           bits_where(is_float(dtype) ? holds(relation, left, right) : Ints(left) == Ints(right));
  }
  return bits;
}

void require_relation(Relation relation, DType dtype) {
  if (!is_float(dtype) && relation != Relation::kEqual && !has_registers())
    fault("bad-argument", "dav-2201 compares int32_t with CMPMODE::EQ alone. Cast to float for the others.");
}

Sweep unmasked_sweep(const Extent& extent, uint32_t lanes) {
  if (extent.mask == Extent::Mask::kCount) {
    const Sweep counted = sweep_of(extent, lanes);
    if (has_registers()) return counted;
    return Sweep::whole(lanes, counted.repeats - (counted.last_mask != counted.mask));
  }
  return Sweep::whole(lanes, registers().counter_mode ? sweep_of(extent, lanes).repeats : extent.repeats);
}

void compare_into_memory(Relation relation, const Extent& extent, Place bits, const Stream& a,
                         const Stream& b, const Scalar& scalar = {}) {
  require_relation(relation, a.dtype);
  const Sweep sweep = unmasked_sweep(extent, swept_lanes_of(a.dtype));
  const Track target = packed_track("The destination", bits, 1, sweep.lanes);
  const Track left = track_of("The first source", a, sweep.lanes),
              right = track_of("The second source", b, sweep.lanes);
  const Operand operands[] = {region_of(target, Access::kWrite, sweep), region_of(left, Access::kRead, sweep),
                              right ? region_of(right, Access::kRead, sweep) : region_of(scalar, a.dtype)};
  if (!issue_vector(right ? Opcode::kVcmpv : Opcode::kVcmpvs, a.dtype, DType::kUint8,
                    repeats_in(sweep, a.dtype), sweep.mode, operands, operands[2].size_bytes ? 3 : 2))
    return;
  RepeatBuffer a_spare, b_spare;
  const uint64_t pattern = repeated(value_of(scalar, a.dtype), a.dtype);
  for (uint32_t offset = 0; offset < kRepeatBytes; offset += sizeof pattern)
    put(b_spare.bytes + offset, pattern);
  for (uint32_t repeat = 0; repeat < sweep.repeats; ++repeat) {
    const Lanes mask = sweep.mask_of(repeat);
    const uint8_t* first = fetch(left, repeat, mask, a_spare);
    const uint8_t* second = right ? fetch(right, repeat, mask, b_spare) : b_spare.bytes;
    if (scalar.comes_first) std::swap(first, second);
    const Lanes result = mask & compare_repeat(relation, a.dtype, first, second);
    std::memcpy(target.repeat(repeat), &result, ceil_div(reach_of(mask), 8));
  }
}

// Eight bits at a time are spread over eight lanes. With no second source, a clear bit takes `scalar`.
template <class Word>
void blend(const Batch& batch, const uint8_t* bits, size_t lane_mask, Word scalar, uint8_t flip = 0) {
  typedef Word Eight __attribute__((vector_size(8 * sizeof(Word))));
  const Eight weights = {1, 2, 4, 8, 16, 32, 64, 128};
  for (size_t lane = 0; lane < batch.lanes; lane += 8) {
    const size_t offset = lane * sizeof(Word);
    Eight a, b = Eight{} + scalar;
    std::memcpy(&a, batch.a + offset, sizeof a);
    if (batch.b) std::memcpy(&b, batch.b + offset, sizeof b);
    const Eight chosen = (weights & Word(bits[((batch.first + lane) & lane_mask) / 8] ^ flip)) != 0 ? a : b;
    std::memcpy(batch.target + offset, &chosen, sizeof chosen);
  }
}

Place fresh_bits(Selection selection, const Stream& b) {
  return selection == Selection::kOrScalar ? b.place
                                           : on_chip(Memory::kUb, uint64_t(registers().compare.get()));
}

}  // namespace

void compare(Relation relation, const Extent& extent, Place bits, const Stream& a, const Stream& b) {
  compare_into_memory(relation, extent, bits, a, b);
}

void compare_scalar(Relation relation, const Extent& extent, Place bits, const Stream& a,
                    const Scalar& scalar) {
  compare_into_memory(relation, extent, bits, a, {}, scalar);
}

void compare_to_register(Relation relation, const Extent& extent, const Stream& a, const Stream& b) {
  require_relation(relation, a.dtype);
  const Sweep sweep = sweep_of(extent, lanes_of(a.dtype));
  if (!sweep.repeats) return library_call(1);
  const Track left = track_of("The first source", a, sweep.lanes),
              right = track_of("The second source", b, sweep.lanes);
  if (!issue_vector(Opcode::kVcmp, a.dtype, sweep.repeats, sweep.mode,
                    {region_of(left, Access::kRead, sweep), region_of(right, Access::kRead, sweep)}))
    return registers().compare.skip();
  RepeatBuffer a_spare, b_spare;
  const uint32_t last = sweep.repeats - 1;
  const Lanes mask = sweep.last_mask;
  registers().compare.set(mask & compare_repeat(relation, a.dtype, fetch(left, last, mask, a_spare),
                                                fetch(right, last, mask, b_spare)));
}

void load_compare_register(Place source) {
  require_place("The source", source, Memory::kUb, kRegisterBytes);
  if (issue_vector(Opcode::kVcopy, DType::kUint16, 1, Mode::kNone,
                   {packed_region(source, Access::kRead, kRegisterBytes)}))
    registers().compare.set(load_as<Lanes>(source.data));
  else
    registers().compare.skip();
}

void store_compare_register(Place target) {
  require_place("The destination", target, Memory::kUb, kRegisterBytes);
  if (issue_vector(Opcode::kVcopy, DType::kUint16, 1, Mode::kNone,
                   {packed_region(target, Access::kWrite, kRegisterBytes)}))
    put(target.data, registers().compare.get());
}

void select(Selection selection, const Extent& extent, const Stream& target, const Stream& a,
            const Stream& b) {
  Lanewise work =
      lanewise(Opcode::kVsel, extent, target, a, selection == Selection::kOrScalar ? Stream{} : b);
  const ResultRegister<Lanes>& held = registers().compare;
  const uint8_t* bits = nullptr;
  Operand bits_region;
  if (selection != Selection::kSameBits && work.sweep.repeats) {
    const Track track = packed_track("The selection mask", fresh_bits(selection, b), 1, work.sweep.lanes);
    bits_region = region_of(track, Access::kRead, work.sweep);
    work.extra_source = &bits_region;
    bits = track.place.data;
  }
  execute(work, [&](const Batch& batch) {
    const Lanes value = held.get();
    const uint8_t* const choices = bits ? bits : reinterpret_cast<const uint8_t*>(&value);
    const size_t lane_mask = bits ? SIZE_MAX : work.sweep.lanes - 1;
    if (bits_in(target.dtype) == 16)
      blend<uint16_t>(batch, choices, lane_mask, value);
    else
      blend<uint32_t>(batch, choices, lane_mask, value);
  });
}

void select_by(Place bits, bool same_bits, const Extent& extent, const Stream& target, const Stream& a,
               const Stream& b, const Scalar& scalar) {
  Lanewise work = lanewise(Opcode::kVsel, extent, target, a, b);
  Operand choices =
      region_of(packed_track("The selection mask", bits, 1, work.sweep.lanes), Access::kRead, work.sweep);
  const size_t lanes = lanes_of(target.dtype);
  if (same_bits) choices = region(bits, Access::kRead, std::min<size_t>(lanes / 8, choices.size_bytes));
  work.extra_source = &choices;
  work.scalar_source = region_of(scalar, target.dtype);
  execute(work, [&](const Batch& batch) {
    with_type<uint8_t, uint16_t, uint32_t, uint64_t>(unsigned_like(target.dtype), [&](auto word) {
      blend<decltype(word)>(batch, bits.data, same_bits ? lanes - 1 : SIZE_MAX,
                            value_of(scalar, target.dtype), scalar.comes_first ? 0xff : 0);
    });
  });
}

}  // namespace npulens::vec
