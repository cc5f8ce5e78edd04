// Arithmetic and logic, lane by lane. Floats of every width are computed as 32-bit ones, integers as 64-bit.
#include <cmath>
#include <complex>

#include "lanes.h"

namespace npulens::reg {

namespace {

using Op = RegisterOp;

// Elements in order. `old` is what the target held.
struct Work {
  Op op;
  DType dtype;
  uint32_t lanes;
  const uint8_t *a, *b, *old;
  uint8_t* results;
  Options options;
  float factor = 1;
};

// The operation that computes the same, from registers alone.
Op without_scalar(Op op) {
  constexpr std::pair<Op, Op> kTwins[] = {
      {Op::kVadds, Op::kVadd}, {Op::kVmuls, Op::kVmul}, {Op::kVmaxs, Op::kVmax},  {Op::kVmins, Op::kVmin},
      {Op::kVshls, Op::kVshl}, {Op::kVshrs, Op::kVshr}, {Op::kVaxpy, Op::kVmula}, {Op::kVlrelu, Op::kVprelu}};
  for (const auto& [with_scalar, plain] : kTwins)
    if (op == with_scalar) return plain;
  return op;
}

constexpr bool accumulates(Op op) { return op == Op::kVaxpy || op == Op::kVmula || op == Op::kVmadd; }
constexpr bool is_bitwise(Op op) {
  return op == Op::kVand || op == Op::kVor || op == Op::kVxor || op == Op::kVnot;
}

Floats fused(Floats a, Floats b, Floats c) {
  for (size_t lane = 0; lane < vec::kPackLanes; ++lane) c[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
  return c;
}

// What floats and integers write alike. `each` applies a function of `a`, `b` and `old` to all lanes.
template <class Each>
void compute_alike(const Work& work, Each each) {
  if (work.op == Op::kVadd) return each([](auto x, auto y, auto) { return x + y; });
  if (work.op == Op::kVsub) return each([](auto x, auto y, auto) { return x - y; });
  if (work.op == Op::kVmul) return each([](auto x, auto y, auto) { return x * y; });
  if (work.op == Op::kVneg) return each([](auto x, auto, auto) { return -x; });
  refuse_type(work.op, work.dtype);
}

void compute_floats(const Work& work, const float* a, const float* b, const float* old, float* results) {
  const size_t lanes = work.lanes;
  const auto each = [=](auto function) {
    for (size_t i = 0; i < lanes; i += vec::kPackLanes)
      put(results + i, function(load_as<Floats>(a + i), load_as<Floats>(b + i), load_as<Floats>(old + i)));
  };
  const float least = work.options.keeps_subnormals ? 0 : vec::smallest_normal(work.dtype);
  const auto normal = [=](Floats x) { return vec::flushed(x, least); };
#define NPULENS_GIVES(value) return each([=](Floats x, Floats y, Floats z) -> Floats { return value; })
  switch (work.op) {
    case Op::kVdiv:
      NPULENS_GIVES(normal(normal(x) / normal(y)));
    case Op::kVmax:
      NPULENS_GIVES(vec::maximum(x, y));
    case Op::kVmin:
      NPULENS_GIVES(vec::minimum(x, y));
    case Op::kVabs:
      NPULENS_GIVES(vec::magnitude(x));
    case Op::kVabsdif:
      NPULENS_GIVES(vec::magnitude(x - y));
    case Op::kVrelu:
      NPULENS_GIVES(vec::relu(x));
    case Op::kVprelu:
      NPULENS_GIVES(x > 0 ? x : x * y);
    case Op::kVexp:
      NPULENS_GIVES(normal(vec::exponential(x)));
    case Op::kVln:
      NPULENS_GIVES(vec::logarithm(normal(x)) * work.factor);
    case Op::kVsqrt:
      NPULENS_GIVES(vec::square_root(normal(x)));
    case Op::kVmula:
      NPULENS_GIVES(fused(x, y, z));
    case Op::kVmadd:
      NPULENS_GIVES(fused(z, x, y));
    case Op::kVtrc:
      NPULENS_GIVES(vec::round_to_integer(x, work.options.rounding));
    default:
      compute_alike(work, each);
  }
#undef NPULENS_GIVES
}

void compute_narrow_floats(const Work& work) {
  if (bits_in(work.dtype) != 16) refuse_type(work.op, work.dtype);
  FloatLanes a, b, old, results;
  const auto read = [&](const uint8_t* elements, float* spare) {
    return elements == work.a ? a : vec::read_floats(elements, work.dtype, work.lanes, spare);
  };
  vec::read_floats(work.a, work.dtype, work.lanes, a);
  compute_floats(work, a, read(work.b, b), read(work.old, old), results);
  vec::write_floats(work.results, work.dtype, work.lanes, results, overflow_of(work.dtype));
}

void compute_complex(const Work& work) {
  using Complex = std::complex<float>;
  const DType part = part_type(work.dtype);
  FloatLanes spare_a, spare_b, results;
  const auto* const a = (const Complex*)vec::read_floats(work.a, part, 2 * work.lanes, spare_a);
  const auto* const b = (const Complex*)vec::read_floats(work.b, part, 2 * work.lanes, spare_b);
  const auto result = [&](Complex x, Complex y) {
    if (work.op == Op::kVadd) return x + y;
    if (work.op == Op::kVmul) return x * y;
    if (work.op == Op::kVsub) return x - y;
    if (work.op == Op::kVdiv) return x / y;
    refuse_type(work.op, work.dtype);
  };
  if (work.op == Op::kVabs) {
    // Real results fill only the lower half of a register, unless the source is a pair.
    std::fill_n(results.values, 2 * work.lanes, 0);
    std::transform(a, a + work.lanes, results.values, [](Complex x) { return std::abs(x); });
  } else {
    std::transform(a, a + work.lanes, b, (Complex*)results.values, result);
  }
  vec::write_floats(work.results, part, 2 * work.lanes, results, overflow_of(part));
}

// Sums and products are made unsigned, so that they wrap. The bias makes uint64_t compare as int64_t does.
void compute_integers(const Work& work) {
  IntLanes a, b, results;
  read_integers(work.a, work.dtype, work.lanes, a);
  read_integers(work.b, work.dtype, work.lanes, b);
  if (accumulates(work.op)) read_integers(work.old, work.dtype, work.lanes, results);
  const bool is_signed = !is_unsigned(work.dtype);
  const uint64_t bias = is_signed ? uint64_t(1) << 63 : 0;
  const auto less = [=](uint64_t x, uint64_t y) { return (x ^ bias) < (y ^ bias); };
  const auto quotient = [=](uint64_t x, uint64_t y) -> uint64_t {
    return !y ? ~y : !is_signed ? x / y : int64_t(y) == -1 ? -x : int64_t(x) / int64_t(y);
  };
  const auto each = [&](auto function) {
    for (size_t i = 0, lanes = work.lanes; i < lanes; ++i)
      results[i] = function(uint64_t(a[i]), uint64_t(b[i]), uint64_t(results[i]));
  };
  bool may_overflow = true;
#define NPULENS_GIVES(value)                                                   \
  each([=](uint64_t x, uint64_t y, uint64_t z) -> uint64_t { return value; }); \
  break
  switch (work.op) {
    case Op::kVdiv:
      NPULENS_GIVES(quotient(x, y));
    case Op::kVmax:
      NPULENS_GIVES(less(x, y) ? y : x);
    case Op::kVmin:
      NPULENS_GIVES(less(x, y) ? x : y);
    case Op::kVabs:
      NPULENS_GIVES(less(x, 0) ? -x : x);
    case Op::kVabsdif:
      NPULENS_GIVES(less(x, y) ? y - x : x - y);
    case Op::kVrelu:
      NPULENS_GIVES(less(x, 0) ? 0 : x);
    case Op::kVmula:
      NPULENS_GIVES(x * y + z);
    case Op::kVmadd:
      NPULENS_GIVES(z * x + y);
    case Op::kVshl:
      may_overflow = false;
      NPULENS_GIVES(y < 64 ? x << y : 0);
    case Op::kVshr:
      NPULENS_GIVES(is_signed ? int64_t(x) >> std::min<uint64_t>(y, 63) : y < 64 ? x >> y : 0);
    default:
      compute_alike(work, each);
  }
#undef NPULENS_GIVES
  if (may_overflow && overflow_of(work.dtype).integers_saturate)
    for (size_t i = 0; i < work.lanes; ++i) results[i] = saturated(results[i], work.dtype);
  write_integers(work.results, work.dtype, work.lanes, results);
}

void compute_bits(const Work& work, uint32_t bytes) {
  for (size_t i = 0; i < bytes; i += sizeof(vec::Words)) {
    const auto x = load_as<vec::Words>(work.a + i), y = load_as<vec::Words>(work.b + i);
    const Op op = work.op;
    put(work.results + i, op == Op::kVand ? x & y : op == Op::kVor ? x | y : op == Op::kVxor ? x ^ y : ~x);
  }
}

// `b` is null for an operation of one source.
void perform(Op op, Vector target, Vector a, const uint8_t* b, const Mask& mask, Options options,
             float factor = 1) {
  Bytes spare_a, spare_old, results;
  const uint8_t* const first = elements_of(a, spare_a);
  const uint8_t* const old = accumulates(op) ? elements_of(target, spare_old) : first;
  const bool in_place = a.count == 1 && target.dtype == a.dtype && Active(mask, a.lanes()).all();
  uint8_t* const out = in_place ? target.parts->bytes : results.values;
  const Work work{without_scalar(op), a.dtype, a.lanes(), first, b ? b : first, old, out, options, factor};
  if (is_bitwise(op))
    compute_bits(work, a.bytes());
  else if (a.dtype == DType::kFp32)
    compute_floats(work, (const float*)work.a, (const float*)work.b, (const float*)old, (float*)out);
  else if (is_integer(a.dtype))
    compute_integers(work);
  else if (is_complex(a.dtype))
    compute_complex(work);
  else
    compute_narrow_floats(work);
  if (!in_place) assign(target, results, mask, options.merges);
}

// The units only zero the lanes that take no part, so merging takes a move as well.
NPULENS_INLINE bool report(Op op, Vector target, Vector a, Vector b, const Mask& mask, Options options) {
  RegisterStep step = step_of(op, a, target.dtype);
  step.variant = options.precise;
  RegisterTag unmerged;
  RegisterTag* const result = options.merges ? &unmerged : tag_of(target);
  const RegisterTag* const second = tag_of(b.parts ? b : a);
  const bool performed = accumulates(op)
                             ? execute(step, {result}, {tag_of(a), second, tag_of(target), &mask.tag})
                         : b.parts ? execute(step, {result}, {tag_of(a), second, &mask.tag})
                                   : execute(step, {result}, {tag_of(a), &mask.tag});
  if (options.merges)
    execute(step_of(Op::kVmov, target), {tag_of(target)}, {result, tag_of(target), &mask.tag});
  return performed;
}

}  // namespace

void compute(Op op, Vector target, Vector a, Vector b, const Mask& mask, Options options) {
  if (!report(op, target, a, b, mask, options)) return;
  Bytes spare;
  perform(op, target, a, b.parts ? elements_of(b, spare) : nullptr, mask, options);
}

void compute(Op op, Vector target, Vector a, uint64_t scalar, const Mask& mask, Options options) {
  if (!report(op, target, a, {}, mask, options)) return;
  Bytes scalars;
  fill(scalars, a, scalar);
  perform(op, target, a, scalars, mask, options);
}

void scaled_logarithm(Vector target, Vector a, float factor, const Mask& mask, Options options) {
  report(Op::kVln, target, a, {}, mask, options);
  if (report(Op::kVmuls, target, target, {}, mask, {}))
    perform(Op::kVln, target, a, nullptr, mask, options, factor);
}

void add_with_carry(Op op, Mask& carry, Vector target, Vector a, Vector b, const Mask* carry_in,
                    const Mask& mask) {
  if (a.lane_bytes() != 4 || !is_integer(a.dtype)) refuse_type(op, a.dtype);
  const bool subtracts = op == Op::kVsubc || op == Op::kVsubcs;
  const Mask none{}, &incoming = carry_in ? *carry_in : subtracts ? kAllLanes : none;
  if (!execute(step_of(op, a), {tag_of(target), &carry.tag},
               {tag_of(a), tag_of(b), &incoming.tag, &mask.tag}))
    return;
  const Active active(mask, a.lanes()), carries(incoming, a.lanes());
  Mask outgoing{{}, carry.tag};
  for (uint32_t lane = 0; lane < a.lanes(); ++lane) {
    const auto x = load_as<uint32_t>(a.parts->bytes + 4 * lane),
               y = load_as<uint32_t>(b.parts->bytes + 4 * lane);
    const uint64_t sum = active[lane] ? uint64_t(x) + (subtracts ? ~y : y) + carries[lane] : 0;
    put(target.parts->bytes + 4 * lane, uint32_t(sum));
    set_bit(outgoing.words, 4 * lane, sum >> 32);
  }
  carry = outgoing;
}

void multiply_long(Vector low, Vector high, Vector a, Vector b, const Mask& mask) {
  if (a.lane_bytes() != 4 || !is_integer(a.dtype)) refuse_type(Op::kVmull, a.dtype);
  if (!execute(step_of(Op::kVmull, a), {tag_of(low), tag_of(high)}, {tag_of(a), tag_of(b), &mask.tag}))
    return;
  IntLanes x, y;
  read_integers(a.parts->bytes, a.dtype, a.lanes(), x);
  read_integers(b.parts->bytes, a.dtype, a.lanes(), y);
  const Active active(mask, a.lanes());
  for (uint32_t lane = 0; lane < a.lanes(); ++lane) {
    const uint64_t product = active[lane] * uint64_t(x[lane]) * y[lane];
    put(low.parts->bytes + 4 * lane, uint32_t(product));
    put(high.parts->bytes + 4 * lane, uint32_t(product >> 32));
  }
}

}  // namespace npulens::reg
