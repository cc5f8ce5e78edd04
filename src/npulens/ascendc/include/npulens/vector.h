// The vector unit's instructions, without types. Each computes its values and records its operands.
//
// An instruction runs in repeats. A repeat covers 256 bytes of its widest operand, as 128, 64 or 32 lanes,
// and a mask says which lanes take part. Add(z, x, y, 200) on halves is
//
//   binary(Opcode::kVadd, first(200), {z, DType::kFp16}, {x, DType::kFp16}, {y, DType::kFp16});
//
// A scalar is passed as the bits of the source's type.
#pragma once

#include "npulens/machine.h"
#include "npulens/scalar.h"

namespace npulens::vec {

using npulens::scalar_bits, npulens::scalar_from;

constexpr uint32_t kRepeatBytes = 256, kRepeatBlocks = 8;

// An operand in UB. Strides run from start to start, in blocks.
struct Stream {
  static constexpr uint32_t kPacked = ~0u;  // Each repeat starts where the last one ended.

  Place place;
  DType dtype = DType::kNone;
  uint32_t block_stride = 1, repeat_stride = kPacked;
};

// What an instruction covers. In counter mode the mask is a number of elements, and `repeats` is ignored.
struct Extent {
  enum class Mask : uint8_t {
    kCount,     // The first `low` elements. It leaves the mask register at its default.
    kLeading,   // The first `low` lanes of each repeat, which the mask register then keeps.
    kBits,      // A bit for each lane, which the mask register then keeps.
    kRegister,  // Whatever the mask register holds.
  };
  Mask mask;
  uint32_t repeats;
  uint64_t low = 0, high = 0;
};
constexpr Extent first(int64_t elements) { return {Extent::Mask::kCount, 0, uint64_t(elements)}; }
constexpr Extent as_masked(uint32_t repeats) { return {Extent::Mask::kRegister, repeats}; }

// For an instruction that looks only at the bits.
constexpr DType unsigned_type(uint32_t bytes) {
  return bytes <= 1   ? DType::kUint8
         : bytes == 2 ? DType::kUint16
         : bytes == 4 ? DType::kUint32
                      : DType::kUint64;
}
constexpr DType unsigned_like(DType dtype) { return unsigned_type(bits_in(dtype) / 8); }

// On dav-3510 a scalar may also be an element in UB, which the instruction reads, and may be the first
// operand.
struct Scalar {
  Scalar(uint64_t bits = 0) : bits(bits) {}
  uint64_t bits;
  Place element;
  bool comes_first = false;
};

// ---- Registers ----

void set_counter_mode(bool on);
bool in_counter_mode();
void set_mask(uint64_t high, uint64_t low);
// The first `length` lanes or, in counter mode, elements.
void set_mask_length(int64_t length);

// Bits of the control register.
constexpr int kKeepsInfinityBit = 48, kKeepsNanBit = 50, kIntegersSaturateBit = 53, kCastsWrapBit = 59;
// On dav-3510: the register, and not each instruction, says what saturates.
constexpr int kControlDecidesBit = 60;
// What ResetCtrlSpr restores. A kernel starts with it, but keeping infinities.
inline uint64_t default_control() {
  return uint64_t(1) << (is_dav_3510() ? kControlDecidesBit : kKeepsInfinityBit);
}
uint64_t control_register();
void set_control_bits(int first_bit, int last_bit, uint64_t value);

// A half for int32 sources; for int16 sources, a `dequant_word` or the address of sixteen of them.
void set_dequant_scale(uint64_t bits);
constexpr uint64_t dequant_word(float scale, int16_t offset, bool is_signed) {
  return bits_of(scale) | uint64_t(offset & 0x1FF) << 37 | uint64_t(is_signed) << 46;
}

// ---- Element by element ----

struct Refinements {
  bool flushes_subnormals = false;  // Of an exponential, logarithm, root or division.
  bool rounds_shift = false;        // A signed right shift adds the last bit shifted out.
  Opcode then = {};                 // If it is a vector opcode, it is applied to the floating-point result.
  Rounding rounding = Rounding::kNone;
  const char* name = nullptr;  // In place of the opcode's.
};

void unary(Opcode opcode, const Extent& extent, const Stream& target, const Stream& source,
           const Refinements& refinements = {});
void binary(Opcode opcode, const Extent& extent, const Stream& target, const Stream& a, const Stream& b,
            const Refinements& refinements = {});
void with_scalar(Opcode opcode, const Extent& extent, const Stream& target, const Stream& source,
                 const Scalar& scalar, const Refinements& refinements = {});
inline void with_scalar(Opcode opcode, const Extent& extent, const Stream& target, const Stream& source,
                        const Scalar& scalar, bool rounds_shift) {
  with_scalar(opcode, extent, target, source, scalar, {false, rounds_shift});
}
void duplicate(const Extent& extent, const Stream& target, const Scalar& scalar);

// In the order of AscendC::RoundMode.
using npulens::Rounding;
void cast(const Extent& extent, const Stream& target, const Stream& source, Rounding rounding);
uint64_t cast_scalar(float value, DType dtype, Rounding rounding);
// From int32 to half, or from int16 to 8 bits, where each block of the source fills half a block.
void cast_dequant(const Extent& extent, const Stream& target, const Stream& source, bool scale_per_lane,
                  bool upper_half);

// ---- Comparing and selecting: one bit stands for each lane, lowest first ----

// In the order of AscendC::CMPMODE.
enum class Relation : uint8_t { kLess, kGreater, kEqual, kLessEqual, kGreaterEqual, kNotEqual };
// These two ignore the mask and, but on dav-3510, leave out a last repeat that a count does not fill.
void compare(Relation relation, const Extent& extent, Place bits, const Stream& a, const Stream& b);
void compare_scalar(Relation relation, const Extent& extent, Place bits, const Stream& a,
                    const Scalar& scalar);
void compare_to_register(Relation relation, const Extent& extent, const Stream& a, const Stream& b);
void load_compare_register(Place source);
void store_compare_register(Place target);

// In the order of AscendC::SELMODE. A set bit takes `a`.
enum class Selection : uint8_t {
  kSameBits,   // The compare register holds the bits of every repeat.
  kOrScalar,   // It holds the scalar that a clear bit takes, and `b` holds the bits.
  kFreshBits,  // It holds the address of the bits.
};
void select(Selection selection, const Extent& extent, const Stream& target, const Stream& a,
            const Stream& b);

// ---- Reducing ----

// In the order of AscendC::ReduceOrder.
enum class Report : uint8_t { kValueIndex, kIndexValue, kValue, kIndex };
// Of each repeat (VCADD, VCMAX, VCMIN), block (VCG...) or pair (VCPADD). `target_stride` is in units of
// one repeat's results. Gives the number of repeats.
uint32_t reduce(Opcode opcode, const Extent& extent, Place target, uint32_t target_stride,
                const Stream& source, Report report = Report::kValue);
// Adds the repeats' sums in order, into the accumulator register and the target's first element.
void accumulate(const Extent& extent, Place target, const Stream& source);
uint64_t read_accumulator();
// Over all repeats of the last VCMAX or VCMIN.
struct Extreme {
  uint64_t value, index;
};
Extreme read_extreme();

// ---- Moving ----

// In counter mode the mask is the length of each repeat.
void copy_lanes(const Extent& extent, const Stream& target, const Stream& source);
// Each element of the source fills a block.
void broadcast_blocks(const Stream& target, Place source, uint32_t repeats);
// Offsets are uint32, in bytes from `source`.
void gather(const Extent& extent, const Stream& target, Place source, Place offsets);
void gather_blocks(const Stream& target, Place source, Place offsets, uint32_t repeats);

// Which elements `compress` keeps: fixed pattern 1 to 7 or, if that is 0, those whose bit is set.
struct Pattern {
  uint32_t fixed;
  Place bits;
  uint32_t repeat_stride = 0;
};
// Packs the kept elements of repeats of `length` elements each, and gives their number.
uint64_t compress(Place target, const Stream& source, const Pattern& pattern, uint32_t length,
                  uint32_t repeats);

// The same, over whole repeats or, in counter mode, repeats as long as the mask, which it leaves as it is.
uint64_t compress_as_masked(Place target, const Stream& source, const Pattern& pattern, uint32_t repeats);

// Of 16 by 16 two-byte elements.
void transpose_square(Place target, Place source, DType dtype);

constexpr uint32_t kListBlocks = 16;
struct BlockList {
  Place blocks[kListBlocks];
  uint32_t repeat_stride;
  bool upper_half;  // Of each block, for one-byte elements.
};
void transpose_blocks(const BlockList& target, const BlockList& source, DType dtype, uint32_t repeats);

// Between [channels, pixels] and [pixels, channels], for each image.
struct Images {
  uint32_t count, channels, pixels;
  bool to_channels_last;
};
void transpose_images(Place target, Place source, Place work, DType dtype, const Images& images);

// ---- Sorting: into pairs of a score and a uint32 index, 8 bytes each, highest score first ----

void sort_runs(Place target, Place scores, Place indices, DType dtype, uint32_t repeats);

constexpr uint32_t kMergeWays = 4, kPairBytes = 8, kRunPairs = 32;
struct Merge {
  Place lists[kMergeWays];
  uint32_t lengths[kMergeWays];
  uint32_t ways, repeats;
  bool stops_when_one_ends;
  bool of_proposals = false;
};
inline uint32_t merge_ways(uint32_t valid_bits) {
  if (valid_bits != 3 && valid_bits != 7 && valid_bits != 15)
    fault("bad-argument", "validBit is %u, but it must be 3, 7 or 15, for 2, 3 or 4 lists.", valid_bits);
  return __builtin_popcount(valid_bits);
}
void merge(Place target, DType dtype, const Merge& merge);
// How many pairs the last merge took from each list: 16 bits each, lowest first.
uint64_t read_merge_counts();

// dav-2002 sorts region proposals instead: eight elements each, of which the fifth is the score.
constexpr uint32_t kProposalFields = 8, kRunProposals = 16;
void sort_proposals(Place target, Place source, DType dtype, uint32_t repeats);
// Between one field of each proposal and packed elements.
void move_proposal_field(Place proposals, Place elements, DType dtype, uint32_t field, uint32_t repeats,
                         bool extracts);

// ---- Calls that dav-2201 makes of several instructions, and dav-3510 mostly of one ----

void sum_all(const Extent& extent, Place target, const Stream& source, Place work);
// `opcode` is VCMAX or VCMIN.
void extreme_of_all(Opcode opcode, const Extent& extent, Place target, const Stream& source, Place work,
                    bool with_index);
// Each first loads the compare register as its Selection needs.
void select_tensors(Selection selection, const Extent& extent, const Stream& target, Place bits,
                    const Stream& a, const Stream& b);
void select_scalar(const Extent& extent, const Stream& target, Place bits, const Stream& a, uint64_t scalar);
void count_up(const Extent& extent, const Stream& target, uint64_t first_value);
void add_dequant_relu(const Extent& extent, const Stream& target, const Stream& a, const Stream& b);

struct Interpolation {
  Place source, offsets, weights, work;
  uint32_t terms;  // Summed into each repeat of the target.
  bool weight_per_block;
};
void interpolate(const Extent& extent, const Stream& target, const Interpolation& interpolation);

}  // namespace npulens::vec
