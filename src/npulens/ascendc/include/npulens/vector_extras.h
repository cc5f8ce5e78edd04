// The vector instructions that only dav-3510 has. Each is timed as the opcode that is most like it, and
// labelled with a name of its own.
#pragma once

#include "npulens/vector.h"

namespace npulens::vec {

// To whole numbers of the same type.
void round_off(const Extent& extent, const Stream& target, const Stream& source, Rounding rounding);

// These take packed operands of `count` elements each.
struct Pair {
  Place first, second;
};
// The low and the high halves of the products.
void multiply_long(Pair target, Pair source, DType dtype, uint32_t count);
void interleave(Pair target, Pair source, DType dtype, uint32_t count);
// With no second source, the first has twice the elements.
void deinterleave(Pair target, Pair source, DType dtype, uint32_t count);

// Offsets are uint32, in bytes from `target`.
void scatter(const Extent& extent, Place target, const Stream& source, Place offsets);

// A set bit takes the first of `a` and `b`, or of `a` and the scalar if there is no `b`. With `same_bits`,
// every repeat uses the first one's.
void select_by(Place bits, bool same_bits, const Extent& extent, const Stream& target, const Stream& a,
               const Stream& b, const Scalar& scalar);

// Over all repeats, with no space to work in. `opcode` is VCADD, VCMAX or VCMIN.
void reduce_at_once(Opcode opcode, const Extent& extent, Place target, const Stream& source, bool with_index);

}  // namespace npulens::vec
