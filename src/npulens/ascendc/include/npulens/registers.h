// The operations of a vector function, without types. Each reports itself and computes its values.
//
// A register holds 256 bytes, and a mask has a bit for each of them. A lane takes part if the bit of its
// first byte is set. Add(z, x, y, mask) on halves is
//
//   compute(RegisterOp::kVadd, {&z, DType::kFp16}, {&x, DType::kFp16}, {&y, DType::kFp16}, mask, {});
//
// A scalar is passed as the bits of the source's type.
#pragma once

#include "npulens/vector.h"
#include "npulens/vector_function.h"

namespace npulens::reg {

struct Register {
  alignas(16) uint8_t bytes[kRegisterBytes] = {};
  RegisterTag tag;
};

struct Mask {
  uint64_t words[kRegisterBytes / 64] = {};
  RegisterTag tag;
};

// A register and what it holds. Of a pair, the first has the low half of each element, or its real part.
struct Vector {
  Register* parts = nullptr;
  DType dtype = DType::kNone;
  uint8_t count = 1;

  // Four-bit elements move in twos.
  constexpr uint32_t lane_bytes() const { return (bits_in(dtype) + 7) / 8; }
  constexpr uint32_t bytes() const { return count * kRegisterBytes; }
  constexpr uint32_t lanes() const { return bytes() >> __builtin_ctz(lane_bytes()); }
};

// The end of an unaligned store, which does not fill a block and so waits for the next store.
struct Unaligned {
  uint8_t bytes[kBlockBytes] = {};
  uint8_t* address = nullptr;
  uint32_t held_bytes = 0;
  RegisterTag tag;
};

// ---- Masks ----

// Of `lanes` lanes, those below `end` that are multiples of `period`. `op` is PSET or PLT.
void set_mask(RegisterOp op, Mask& target, uint32_t lanes, uint32_t end, uint32_t period = 1);
// Bit by bit: PMOV, PNOT, PAND, POR, PXOR or PSEL.
void combine_masks(RegisterOp op, Mask& target, const Mask& a, const Mask& b, const Mask* mask);
// PINTLV or PDINTLV.
void interleave_masks(RegisterOp op, uint32_t lane_bytes, Mask& low, Mask& high, const Mask& a,
                      const Mask& b);
// PPACK or PUNPACK.
void repack_mask(RegisterOp op, Mask& target, const Mask& source, bool upper);
// From one bit for each lane: in the `part`th stretch of a register, or in what SetVectorMask set.
void mask_from_register(Mask& target, Vector source, uint32_t part);
void mask_from_vector_mask(Mask& target, uint32_t lane_bytes);

// ---- Lane by lane ----

struct Options {
  bool merges = false;  // Lanes that take no part keep their value, and do not become zero.
  bool precise = false, keeps_subnormals = false;
  Rounding rounding = Rounding::kNone;  // Of VTRC.
};
// `b` is empty for an operation of one source.
void compute(RegisterOp op, Vector target, Vector a, Vector b, const Mask& mask, Options options);
void compute(RegisterOp op, Vector target, Vector a, uint64_t scalar, const Mask& mask, Options options);
// The natural logarithm, times `factor`.
void scaled_logarithm(Vector target, Vector a, float factor, const Mask& mask, Options options);
// VADDC, VSUBC, VADDCS or VSUBCS, of which the last two have a `carry_in`.
void add_with_carry(RegisterOp op, Mask& carry, Vector target, Vector a, Vector b, const Mask* carry_in,
                    const Mask& mask);
void multiply_long(Vector low, Vector high, Vector a, Vector b, const Mask& mask);

using vec::Relation;
void compare(Relation relation, Mask& target, Vector a, Vector b, const Mask& mask);
void compare(Relation relation, Mask& target, Vector a, uint64_t scalar, const Mask& mask);
void select(Vector target, Vector a, Vector b, const Mask& mask);
void move(Vector target, Vector source, const Mask* mask);
void duplicate(Vector target, uint64_t scalar, const Mask* mask, bool merges);
void duplicate_lane(Vector target, Vector source, bool last, const Mask& mask, bool merges);
void count_from(Vector target, uint64_t lowest, bool descending);

// ---- Changing type ----

struct Conversion {
  Rounding rounding = Rounding::kNone;
  bool saturates = false;  // Unless the control register decides.
  uint8_t part = 0;        // Which of the narrow elements that share a wide one's place.
  bool hybrid = false;     // HiFloat8's own rounding.
  bool merges = false;
};
void convert(Vector target, Vector source, const Mask& mask, Conversion conversion);
// e to the power of a - b, as floats.
void exponential_of_difference(Vector target, Vector a, Vector b, const Mask& mask, uint8_t part);
void multiply_and_convert(Vector target, Vector source, float factor, const Mask& mask, uint8_t part);

// ---- Across lanes ----

// Of the register (VCADD, VCMAX, VCMIN), of each block (VCG...) or of each pair (VCPADD).
void reduce(RegisterOp op, Vector target, Vector source, const Mask& mask);
// DHIST or CHIST, of the values from 0 or from 128.
void add_histogram(RegisterOp op, Vector target, Vector source, const Mask& mask, bool upper);
// VINTLV or VDINTLV.
void interleave(RegisterOp op, Vector low, Vector high, Vector a, Vector b);
void pack(Vector target, Vector source, bool upper);
void unpack(Vector target, Vector source, bool upper);
void permute(Vector target, Vector source, Vector indices);
// Each lane gets the number of active lanes before it.
void count_active(Vector target, const Mask& mask);
// With `counted`, the AR register grows by the bytes kept, for `store_squeezed`.
void squeeze(Vector target, Vector source, const Mask& mask, bool counted);
void clear_squeezed_bytes(bool in_vector_function);
int64_t squeezed_bytes();

// ---- Loading and storing ----

// How elements of `element_bytes` lie in UB, against how they lie in the register.
struct Distribution {
  enum Kind : uint8_t {
    kWhole,
    kOne,       // One element: a load gives it to every lane.
    kBlock,     // One block, loaded into every block.
    kToBlocks,  // Eight elements, each loaded into all of a block.
    kTwice,     // Each element is loaded twice.
    kEverySecond,
    kHalves,    // UB has the low half of each lane.
    kQuarters,  // UB has the low quarter.
    kInTurn,    // Elements belong to two registers in turn.
  } kind;
  uint8_t element_bytes;
};
// A caller that knows how much of a load it will use says so, and the rest is not recorded as read.
void load(Vector target, const void* address, Distribution distribution, uint32_t used_bytes = UINT32_MAX);
void store(void* address, Vector source, const Mask* mask, Distribution distribution);
void load_two(Vector evens, Vector odds, const void* address, uint32_t element_bytes);
void store_two(void* address, Vector evens, Vector odds, uint32_t element_bytes);
void load_blocks(Vector target, const void* address, uint32_t block_stride, const Mask& mask);
void store_blocks(void* address, Vector source, uint32_t block_stride, const Mask& mask);
// Of bits. A load is kWhole, kTwice or kEverySecond; a store is kWhole or kHalves.
void load_mask(Mask& target, const void* address, Distribution::Kind kind);
void store_mask(void* address, const Mask& source, Distribution::Kind kind);

void start_unaligned(Unaligned& state, const void* address, uint32_t used_bytes = UINT32_MAX);
void load_unaligned(Vector target, Unaligned& state, const void* address, uint32_t used_bytes = UINT32_MAX);
void store_unaligned(void* address, Vector source, Unaligned& state, uint32_t bytes);
// One bit for each lane.
void store_mask_unaligned(void* address, const Mask& source, Unaligned& state, uint32_t lane_bytes);
// What the last counted squeeze kept, after what earlier ones did.
void store_squeezed(void* base, Vector source, Unaligned& state, bool advances);
void finish_unaligned(Unaligned& state);

// Indices count elements of `element_bytes`.
void gather(Vector target, const void* base, uint32_t element_bytes, Vector indices, const Mask& mask);
void scatter(void* base, Vector source, Vector indices, const Mask& mask);
void gather_blocks(Vector target, const void* base, Vector byte_offsets, const Mask* mask = nullptr);

void dump(Vector source, uint32_t tag, uint32_t elements);

// Of BarrierScope bits.
void memory_barrier(uint8_t scopes);

}  // namespace npulens::reg
