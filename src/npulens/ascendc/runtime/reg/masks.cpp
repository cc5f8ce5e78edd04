// Making masks: from patterns, from other masks, from comparisons, and from UB.
#include "lanes.h"
#include "vector/registers.h"

namespace npulens::reg {

namespace {

using Op = RegisterOp;

constexpr uint32_t kMaskBits = kRegisterBytes, kMaskBytes = kMaskBits / 8;

bool bit_of(const void* bits, uint32_t index) {
  return static_cast<const uint8_t*>(bits)[index / 8] >> index % 8 & 1;
}

// The target may be a source too.
template <class Bit>
void make_bits(Mask& target, Bit bit) {
  Mask made{{}, target.tag};
  for (uint32_t index = 0; index < kMaskBits; ++index) set_bit(made.words, index, bit(index));
  target = made;
}

// The first `bytes` of `bits` each fill as many bits as make up a mask.
void stretch(Mask& target, const void* bits, uint32_t bytes) {
  const int shift = __builtin_ctz(kMaskBytes / bytes);
  make_bits(target, [=](uint32_t index) { return bit_of(bits, index >> shift); });
}

RegisterStep mask_step(Op op, uint32_t lane_bytes = 1) {
  return {op, unsigned_type(std::min(lane_bytes, 4u))};
}

// A bit for each outcome of a comparison: less, equal, greater and unordered.
constexpr uint8_t kOutcomesOf[] = {0b0001, 0b0100, 0b0010, 0b0011, 0b0110, 0b1101};

template <class T>
void compare_lanes(Relation relation, Mask& target, const T* a, const T* b, uint32_t lanes,
                   const Mask& mask) {
  const uint32_t step = kMaskBits / lanes, outcomes = kOutcomesOf[int(relation)];
  for (uint32_t word = 0; word < kMaskBits / 64; ++word) {
    uint64_t bits = 0;
    for (uint32_t bit = 0; bit < 64; bit += step, ++a, ++b) {
      const int outcome = 3 - 3 * (*a < *b) - 2 * (*a == *b) - (*a > *b);
      bits |= uint64_t(outcomes >> outcome & 1) << bit;
    }
    target.words[word] = bits & mask.words[word];
  }
}

void compare_elements(Relation relation, Mask& target, Vector a, const uint8_t* b, const Mask& mask) {
  if (is_complex(a.dtype) || is_small_float(a.dtype)) refuse_type(Op::kVcmp, a.dtype);
  Bytes spare;
  const uint32_t lanes = a.lanes();
  if (!is_integer(a.dtype)) {
    FloatLanes x, y;
    return compare_lanes(relation, target, vec::read_floats(a.parts->bytes, a.dtype, lanes, x),
                         vec::read_floats(b, a.dtype, lanes, y), lanes, mask);
  }
  IntLanes x, y;
  read_integers(elements_of(a, spare), a.dtype, lanes, x);
  read_integers(b, a.dtype, lanes, y);
  if (is_unsigned(a.dtype))
    compare_lanes(relation, target, (const uint64_t*)x.values, (const uint64_t*)y.values, lanes, mask);
  else
    compare_lanes(relation, target, x.values, y.values, lanes, mask);
}

}  // namespace

void set_mask(Op op, Mask& target, uint32_t lanes, uint32_t end, uint32_t period) {
  const uint32_t step = kMaskBits >> __builtin_ctz(lanes), end_bit = std::min(end, lanes) * step;
  execute(mask_step(op, step), {&target.tag}, {});
  note_idle_bytes(kMaskBits - end_bit, op == Op::kPlt);
  if (period > 1)
    return make_bits(target, [=](uint32_t bit) { return bit < end_bit && !(bit % (period * step)); });
  for (uint32_t word = 0; word < kMaskBits / 64; ++word) {
    const uint32_t bits = end_bit - std::min(end_bit, 64 * word);
    target.words[word] = Active::lane_bits(lanes) & (bits >= 64 ? ~0ull : (1ull << bits) - 1);
  }
}

void combine_masks(Op op, Mask& target, const Mask& a, const Mask& b, const Mask* given) {
  const Mask& mask = given ? *given : kAllLanes;
  execute(mask_step(op), {&target.tag}, {&a.tag, &b.tag, &mask.tag});
  for (uint32_t word = 0; word < kMaskBits / 64; ++word) {
    const uint64_t x = a.words[word], y = b.words[word], active = mask.words[word];
    const uint64_t bits = op == Op::kPand   ? x & y
                          : op == Op::kPor  ? x | y
                          : op == Op::kPxor ? x ^ y
                          : op == Op::kPnot ? ~x
                                            : x;
    target.words[word] = (bits & active) | (op == Op::kPsel ? y & ~active : 0);
  }
}

void interleave_masks(Op op, uint32_t lane_bytes, Mask& low, Mask& high, const Mask& a, const Mask& b) {
  const Mask sources[] = {a, b};
  execute(mask_step(op, lane_bytes), {&low.tag, &high.tag}, {&a.tag, &b.tag});
  const uint32_t shift = __builtin_ctz(lane_bytes), lanes = kMaskBits >> shift;
  for (const uint32_t half : {0, 1})
    make_bits(half ? high : low, [&](uint32_t bit) {
      const uint32_t lane = bit >> shift;
      // Counted through both sources.
      const uint32_t from =
          op == Op::kPintlv ? lane % 2 * lanes + (half * lanes + lane) / 2 : 2 * lane + half;
      const uint32_t index = from << shift | (bit & (lane_bytes - 1));
      return bit_of(sources[index / kMaskBits].words, index % kMaskBits);
    });
}

void repack_mask(Op op, Mask& target, const Mask& source, bool upper) {
  execute(mask_step(op), {&target.tag}, {&source.tag});
  constexpr uint32_t kHalf = kMaskBits / 2;
  make_bits(target, [&](uint32_t bit) {
    return op == Op::kPpack ? bit / kHalf == upper && bit_of(source.words, bit % kHalf * 2)
                            : bit % 2 == 0 && bit_of(source.words, upper * kHalf + bit / 2);
  });
}

void mask_from_register(Mask& target, Vector source, uint32_t part) {
  const uint32_t bytes = kMaskBytes / source.lane_bytes(), parts = kRegisterBytes / bytes;
  if (part >= parts)
    fault("bad-argument", "This asks for mask %d of a register, which holds %u of them.", int(part), parts);
  execute(step_of(Op::kMovvp, source), {&target.tag}, {tag_of(source)});
  stretch(target, source.parts->bytes + part * bytes, bytes);
}

void mask_from_vector_mask(Mask& target, uint32_t lane_bytes) {
  execute(mask_step(Op::kMovp, lane_bytes), {&target.tag}, {});
  stretch(target, &vec::registers().mask, kMaskBytes / std::max(lane_bytes, 2u));
}

void compare(Relation relation, Mask& target, Vector a, Vector b, const Mask& mask) {
  if (!execute(step_of(Op::kVcmp, a), {&target.tag}, {tag_of(a), tag_of(b), &mask.tag})) return;
  Bytes spare;
  compare_elements(relation, target, a, elements_of(b, spare), mask);
}

void compare(Relation relation, Mask& target, Vector a, uint64_t scalar, const Mask& mask) {
  if (!execute(step_of(Op::kVcmps, a), {&target.tag}, {tag_of(a), &mask.tag})) return;
  Bytes scalars;
  fill(scalars, a, scalar);
  compare_elements(relation, target, a, scalars, mask);
}

void load_mask(Mask& target, const void* address, Distribution::Kind kind) {
  const uint32_t bytes = kind == Distribution::kTwice         ? kMaskBytes / 2
                         : kind == Distribution::kEverySecond ? kMaskBytes * 2
                                                              : kMaskBytes;
  require_place("This load's source", address, Memory::kUb, std::min(bytes, kBlockBytes));
  const UbAccess access{address, Access::kRead, bytes};
  if (!execute(mask_step(Op::kPld), {&target.tag}, {}, &access)) return;
  if (kind == Distribution::kWhole) return void(std::memcpy(target.words, address, bytes));
  make_bits(target, [=](uint32_t bit) { return bit_of(address, bit * bytes / kMaskBytes); });
}

Mask lane_bits_of(const Mask& source, uint32_t lane_bytes) {
  Mask packed = source;
  if (lane_bytes > 1)
    make_bits(packed, [&](uint32_t bit) { return bit_of(source.words, bit * lane_bytes % kMaskBits); });
  return packed;
}

void store_mask(void* address, const Mask& source, Distribution::Kind kind) {
  const uint32_t step = kind == Distribution::kWhole ? 1 : 2, bytes = kMaskBytes / step;
  require_place("This store's destination", address, Memory::kUb, bytes);
  const UbAccess access{address, Access::kWrite, bytes};
  if (execute(mask_step(Op::kPst), {}, {&source.tag}, &access))
    std::memcpy(address, lane_bits_of(source, step).words, bytes);
}

}  // namespace npulens::reg
