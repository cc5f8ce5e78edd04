// On dav-3510 a high-level call is one vector function, which takes its tensors a register at a time:
//
//   Strips f(sizeof(float));
//   const Lanes two = f.constant(DType::kFp32, bits_of(2));
//   f.over(count, [&](uint32_t at) { f.store(target + at, f.load(source + at).as(DType::kFp32) * two); });
//
// All values of one function have the same lanes. A narrow element lies at the start of its lane, and one of
// 64 bits takes a pair of registers. So one mask serves every type.
#pragma once

#include "npulens/registers.h"
#include "views.h"

namespace npulens::highlevel {

using reg::Mask;
using Op = RegisterOp;

class Strips;

struct Lanes {
  Strips* function = nullptr;
  DType dtype = DType::kNone;
  reg::Register parts[2] = {};

  reg::Vector seen_as(DType type) const {
    return {const_cast<reg::Register*>(parts), type, uint8_t(bits_in(type) == 64 ? 2 : 1)};
  }
  operator reg::Vector() const { return seen_as(dtype); }
  // Through the types that the hardware converts between. Integers saturate.
  Lanes as(DType type, Rounding rounding = Rounding::kNearestEven, bool hybrid = false) const;
  // The same bits.
  Lanes viewed_as(DType type) const { return {function, type, {parts[0], parts[1]}}; }
};

class Strips {
 public:
  // Inlined, because the recorder tells operations apart by the calls made from the constructor's caller.
  NPULENS_INLINE explicit Strips(uint32_t widest_bytes) : lane_bytes_(smaller(widest_bytes, 4)) {
    use_first(lanes());
  }

  uint32_t lanes() const { return kRegisterBytes / lane_bytes_; }
  const Mask& mask() const { return mask_; }

  // A loop of the vector unit.
  template <class Body>
  void repeat(uint32_t turns, Body body) {
    const uint32_t loop = ++depth_;
    for (uint32_t turn = 0; loop_test(loop, turn < turns); ++turn) body(turn);
    --depth_;
  }
  // Calls `body` with the first element of each strip, under that strip's mask.
  template <class Body>
  void over(uint32_t count, Body body) {
    repeat(ceil_div(count, lanes()),
           [&](uint32_t turn) { under_first(count - turn * lanes(), [&] { body(turn * lanes()); }); });
  }
  template <class Body>
  void under_first(uint32_t count, Body body) {
    const Mask outer = mask_;
    const uint32_t outer_active = active_;
    use_first(count), body();
    mask_ = outer, active_ = outer_active;
  }
  // Of `count` elements, in every lane. `op` is VCADD, VCMAX or VCMIN, and `strip(first)` gives the elements.
  template <class Strip>
  Lanes reduce(Op op, uint32_t count, Strip strip) {
    const uint32_t whole = count / lanes(), rest = count % lanes();
    Lanes total;
    under_first(count, [&] { total = strip(0); });
    if (whole > 1)
      repeat(whole - 1, [&](uint32_t turn) { accumulate(op, total, strip((turn + 1) * lanes()), false); });
    if (rest && whole) under_first(rest, [&] { accumulate(op, total, strip(whole * lanes()), true); });
    under_first(count, [&] { reg::reduce(op, total, total, mask_); });
    reg::duplicate_lane(total, total, false, mask_, false);
    return total;
  }
  // With `merges`, lanes outside the mask keep their total.
  void accumulate(Op reduction, Lanes& total, const Lanes& more, bool merges);

  // These two take any address. Four-bit elements come and go as 16-bit floats.
  Lanes load(Array from);
  void store(Array to, const Lanes& value, Rounding rounding = Rounding::kNearestEven);
  Lanes load_one(Array from);
  void store_one(Array to, const Lanes& value);
  // These two need lanes of four bytes.
  Lanes gather(Array from, const Lanes& indices);
  Lanes indices_from(uint32_t first);
  Lanes constant(DType dtype, uint64_t bits);

 private:
  void use_first(uint32_t count);
  reg::Distribution distribution_of(Array array) const;

  LibraryCall call_;
  VectorFunction recording_;
  uint32_t lane_bytes_, active_ = 0, depth_ = 0;
  Mask mask_;
};

// ---- One operation each. Scalars are bits of the first operand's type. ----

Lanes compute(Op op, const Lanes& a, Rounding rounding = Rounding::kNone);
Lanes compute(Op op, const Lanes& a, const Lanes& b);
Lanes compute(Op op, const Lanes& a, uint64_t scalar);
Lanes multiply_add(const Lanes& a, const Lanes& b, Lanes addend);
Mask compare(Relation relation, const Lanes& a, const Lanes& b);
Mask compare(Relation relation, const Lanes& a, uint64_t scalar);
Lanes select(const Mask& mask, const Lanes& yes, const Lanes& no);

inline Lanes operator+(const Lanes& a, const Lanes& b) { return compute(Op::kVadd, a, b); }
inline Lanes operator*(const Lanes& a, const Lanes& b) { return compute(Op::kVmul, a, b); }
inline Lanes operator/(const Lanes& a, const Lanes& b) { return compute(Op::kVdiv, a, b); }
inline Lanes operator^(const Lanes& a, const Lanes& b) { return compute(Op::kVxor, a, b); }

}  // namespace npulens::highlevel
