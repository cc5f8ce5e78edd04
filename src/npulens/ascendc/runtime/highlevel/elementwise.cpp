// The bitwise, logical and choosing calls of dav-3510, and those that make numbers.
#include "highlevel/register_calls.h"
#include "strips.h"

namespace npulens::highlevel {
namespace {

// A single value is fetched once, ahead of the loop.
class Feed {
 public:
  Feed(Strips& f, const Source& source) : f_(f), source_(source) {
    if (source.is_single)
      single_ =
          source.array.place.data ? f.load_one(source.array) : f.constant(source.array.dtype, source.bits);
  }
  Lanes operator[](uint32_t at) const { return source_.is_single ? single_ : f_.load(source_.array + at); }

 private:
  Strips& f_;
  const Source& source_;
  Lanes single_;
};

// Stores a one where `holds(at)`, and else a zero.
template <class Holds>
void store_truths(Strips& f, Array target, uint32_t count, Holds holds) {
  const Lanes one = f.constant(target.dtype, bits_as(target.dtype, 1)), zero = f.constant(target.dtype, 0);
  f.over(count, [&](uint32_t at) { f.store(target + at, select(holds(at), one, zero)); });
}

// ---- Philox 4x32, as Salmon, Moraes, Dror and Shaw describe it ----

constexpr uint32_t kWords = 4;
constexpr uint32_t kMultipliers[] = {0xD2511F53, 0xCD9E8D57}, kKeySteps[] = {0x9E3779B9, 0xBB67AE85};

void scramble(Strips& f, Lanes (&words)[kWords], const Lanes (&multipliers)[2], const Philox& philox) {
  f.repeat(philox.rounds, [&](uint32_t round) {
    Lanes low[2] = {words[0], words[0]}, high[2] = {words[0], words[0]};
    for (const int side : {0, 1})
      reg::multiply_long(low[side], high[side], words[2 * side], multipliers[side], f.mask());
    for (const int side : {0, 1}) {
      const Lanes key = f.constant(DType::kUint32, philox.key[side] + round * kKeySteps[side]);
      words[2 * side] = high[!side] ^ words[2 * side + 1] ^ key;
      words[2 * side + 1] = low[!side];
    }
  });
}

// From a register for each word, to the words of each counter side by side.
void interleave_words(Lanes (&words)[kWords]) {
  Lanes mixed[kWords] = {words[0], words[0], words[0], words[0]};
  for (const int side : {0, 1})
    reg::interleave(Op::kVintlv, mixed[side], mixed[side + 2], words[side], words[side + 2]);
  for (const int side : {0, 2})
    reg::interleave(Op::kVintlv, words[side], words[side + 1], mixed[side], mixed[side + 1]);
}

}  // namespace

void combine_bits(Op op, Array target, Array a, Array b, uint32_t count) {
  Strips f(target.element_bytes());
  f.over(count, [&](uint32_t at) {
    const Lanes x = f.load(a + at);
    f.store(target + at, b ? compute(op, x, f.load(b + at)) : compute(op, x));
  });
}

void combine_truths(Op op, Array target, const Source& a, const Source& b, uint32_t count) {
  Strips f(larger(a.array.element_bytes(), b.array.element_bytes()));
  const Feed x(f, a), y(f, b);
  store_truths(f, target, count, [&](uint32_t at) {
    Mask truths = compare(op == Op::kVnot ? Relation::kEqual : Relation::kNotEqual, x[at], 0);
    if (op != Op::kVnot)
      reg::combine_masks(op == Op::kVand  ? Op::kPand
                         : op == Op::kVor ? Op::kPor
                                          : Op::kPxor,
                         truths, truths, compare(Relation::kNotEqual, y[at], 0), &f.mask());
    return truths;
  });
}

void clamp(Array target, Array source, const Source& least, const Source& most, uint32_t count) {
  Strips f(target.element_bytes());
  const Feed low(f, least), high(f, most);
  f.over(count, [&](uint32_t at) {
    const Lanes x = f.load(source + at), raised = compute(Op::kVmax, x, low[at]);
    f.store(target + at, compute(Op::kVmin, raised, high[at]));
  });
}

void select_where(Array target, const Source& yes, const Source& no, Array condition, uint32_t count) {
  Strips f(target.element_bytes());
  const Feed a(f, yes), b(f, no);
  f.over(count, [&](uint32_t at) {
    const Mask holds = compare(Relation::kNotEqual, f.load(condition + at), 0);
    const Lanes first = a[at];
    f.store(target + at, select(holds, first, b[at]));
  });
}

void multiply_add(Array target, Array a, Array b, Array addend, uint32_t count) {
  Strips f(target.element_bytes());
  f.over(count, [&](uint32_t at) {
    const Lanes x = f.load(a + at), y = f.load(b + at);
    f.store(target + at, multiply_add(x, y, f.load(addend + at)));
  });
}

// Without its sign, a NaN's bits are a larger integer than infinity's.
void classify(NumberClass wanted, Array target, Array source, uint32_t count) {
  constexpr Relation kToInfinity[] = {Relation::kLess, Relation::kEqual, Relation::kGreater};
  const Array words{source.place, source.element_bytes() == 2 ? DType::kUint16 : DType::kUint32};
  Strips f(source.element_bytes());
  const Lanes all_but_sign = f.constant(words.dtype, (1u << (bits_in(words.dtype) - 1)) - 1);
  store_truths(f, target, count, [&](uint32_t at) {
    return compare(kToInfinity[int(wanted)], compute(Op::kVand, f.load(words + at), all_but_sign),
                   bits_as(source.dtype, __builtin_inf()));
  });
}

void fill_random(Array target, const Philox& philox) {
  if (philox.rows > 1 && (philox.columns % kWords || philox.stride % kWords ||
                          philox.stride < philox.columns || !philox.columns))
    fault("bad-argument",
          "PhiloxRandom needs multiples of 4 with 0 < column <= stride, but they are %u and %u.",
          philox.columns, philox.stride);
  const uint32_t count = philox.rows * philox.columns,
                 gap = philox.rows > 1 ? (philox.stride - philox.columns) / kWords : 0;
  Strips f(sizeof(uint32_t));
  const auto word = [&](uint32_t bits) { return f.constant(DType::kUint32, bits); };
  const Lanes multipliers[] = {word(kMultipliers[0]), word(kMultipliers[1])}, zero = word(0);
  const Lanes per_row = word(philox.columns / kWords), fraction = word(0x7fffff), one = word(bits_of(1));
  f.repeat(ceil_div(count, kWords * f.lanes()), [&](uint32_t turn) {
    Lanes steps = f.indices_from(turn * f.lanes()).viewed_as(DType::kUint32), words[kWords];
    if (gap) steps = steps + compute(Op::kVmuls, steps / per_row, gap);
    Mask carry;
    for (uint32_t index = 0; index < kWords; ++index) {
      words[index] = word(philox.counter[index]);
      reg::add_with_carry(index ? Op::kVaddcs : Op::kVaddc, carry, words[index], words[index],
                          index ? zero : steps, index ? &carry : nullptr, f.mask());
    }
    scramble(f, words, multipliers, philox);
    interleave_words(words);
    for (uint32_t index = 0, at = turn * kWords * f.lanes(); index < kWords && at < count;
         ++index, at += f.lanes()) {
      Lanes numbers = words[index];
      if (target.dtype == DType::kFp32)
        numbers = compute(
            Op::kVadds, compute(Op::kVor, compute(Op::kVand, numbers, fraction), one).viewed_as(DType::kFp32),
            bits_of(-1));
      f.under_first(count - at, [&] { f.store(target + at, numbers.viewed_as(target.dtype)); });
    }
  });
}

void count_up(Array target, uint64_t first, uint64_t difference, uint32_t count) {
  const DType wide = !is_integer(target.dtype)     ? DType::kFp32
                     : target.element_bytes() == 8 ? target.dtype
                                                   : DType::kInt32;
  Strips f(sizeof(float));
  const Lanes start = f.constant(target.dtype, first).as(wide),
              step = f.constant(target.dtype, difference).as(wide);
  f.over(count,
         [&](uint32_t at) { f.store(target + at, multiply_add(f.indices_from(at).as(wide), step, start)); });
}

}  // namespace npulens::highlevel
