// The formulas of the element-wise functions. Most widen halves, and the store rounds them back.
#include "highlevel/functions.h"

#include "formula.h"

namespace npulens::highlevel {

struct Arguments {
  Value x, y;
  const FunctionCall& call;
};

void evaluate(const FunctionCall& call, uint32_t count, Workspace workspace) {
  // Powers of 32-bit integers wrap around, whatever their sign.
  const auto as_signed = [](Array array) {
    return array.dtype == DType::kUint32 ? Array(array.place, DType::kInt32) : array;
  };
  Formula formula(call.api, count);
  formula.store(as_signed(call.target),
                call.function({formula.load(as_signed(call.x)), formula.load(as_signed(call.y)), call}));
  formula.run(workspace);
}

namespace {

constexpr double kPi = 3.14159265358979323846, kLn2 = 0.69314718055994530942, kLn10 = 2.30258509299404568402;
constexpr double kLnPi = 1.14472988584940017414, kLnRootTwoPi = 0.91893853320467274178;

constexpr double kLargestFloat = 0x1.fffffep127;

Value clip(Value x, double limit) { return max(min(x, limit), -limit); }
Value with_sign_of(Value x, Value magnitude) { return where(x < 0, -magnitude, magnitude); }

// ---- Circular functions, by Taylor series on a reduced argument ----

// For |r| <= pi / 2.
Value sine_series(Value r) {
  return polynomial(square(r), {-1. / 39916800, 1. / 362880, -1. / 5040, 1. / 120, -1. / 6, 1}) * r;
}

// Pi is taken in pieces so short that their products are exact.
Value less_half_turns(Value x, Value half_turns) {
  for (const double piece : {3.140625, 0x1.fcp-11, -0x1.58p-20, 0x1.1p-27}) x = x - half_turns * piece;
  return x - half_turns * (kPi - 3.140625 - 0x1.fcp-11 + 0x1.58p-20 - 0x1.1p-27);
}

Value minus_one_to_the(Value k) { return floor(k * 0.5) * 4 + k * -2 + 1; }

Value sine(Value x) {
  const Value k = rint(x * (1 / kPi));
  return sine_series(less_half_turns(x, k)) * minus_one_to_the(k);
}

Value cosine(Value x) {
  const Value k = rint(x * (1 / kPi) + 0.5);
  return sine_series(less_half_turns(x, k - 0.5)) * minus_one_to_the(k);
}

// Any float, as the same angle within half a turn of 0. Its product with each piece of 1 / (2 pi) is found
// exactly, as two floats, and whole turns are dropped from both. The last pieces are scaled to stay normal.
Value within_one_turn(Value x) {
  const auto fraction = [](Value a) { return a - rint(a); };
  const Value small = x * 0x1p-64;
  Value turns;
  for (const double piece :
       {0x1.45f306p-3, 0x1.b9391p-28, 0x1.529fc2p-54, 0x1.d5f47ep-80, -0x1.65912p-105, 0x1.b6c52cp-131}) {
    const bool scaled = __builtin_fabs(piece) < 0x1p-64;
    const Value a = scaled ? small : x, factor = x.formula->constant(scaled ? piece * 0x1p64 : piece),
                high = a * factor;
    const Value part = fraction(high) + fraction(multiply_add(a, factor, -high));
    turns = fraction(turns ? turns + part : part);
  }
  return turns * (2 * kPi) + small * (-0x1.9b0ef2p-92 * 2 * kPi);
}

Value angle_of(const Arguments& in) {
  return in.call.high_precision ? within_one_turn(widen(in.x)) : widen(in.x);
}

// Above a half, asin a = pi / 2 - 2 asin sqrt((1 - a) / 2).
Value arcsine(Value x) {
  const Value a = abs(x), t = min(a, sqrt(a * -0.5 + 0.5));
  const Value series = polynomial(square(t), {6435. / 557056, 143. / 10240, 231. / 13312, 63. / 2816,
                                              35. / 1152, 5. / 112, 3. / 40, 1. / 6, 1}) *
                       t;
  return with_sign_of(x, where(a > 0.5, series * -2 + kPi / 2, series));
}

// Both are for t from 0 to 1. The series is of half the angle.
Value arctangent_series(Value t) {
  const Value h = t / (sqrt(square(t) + 1) + 1);
  return polynomial(square(h), {-2. / 15, 2. / 13, -2. / 11, 2. / 9, -2. / 7, 2. / 5, -2. / 3, 2}) * h;
}

// Of degree 17, fitted to a relative error of 2e-8.
Value fitted_arctangent(Value t) {
  const Value u = square(t);
  return multiply_add(polynomial(u, {0.00292040547, -0.0163668767, 0.043210309, -0.075520955, 0.106659554,
                                     -0.142110437, 0.199937716, -0.333331525}) *
                          u,
                      t, t);
}

// ---- The error function. Its coefficients are fits of the relative error, which stays below 1e-7 ----

Value rational_erf(Value x) {
  const Value u = square(x);
  return polynomial(u,
                    {2.05392952e-06, 0.000284518854, 0.00374723698, 0.0526913193, 0.189971566, 1.12837915}) *
         x / polynomial(u, {3.81128158e-05, 0.00115818987, 0.0149320548, 0.113929525, 0.501690717, 1});
}

// Above 1, the polynomial is of ln erfc.
Value piecewise_erf(Value x) {
  const Value a = abs(x);
  const Value inner = polynomial(square(x), {7.8536832e-05, -0.000801014656, 0.00518832309, -0.0268538091,
                                             0.112835854, -0.37612626, 0.128379166});
  const Value outer = polynomial(a - 1, {0.000185581521, -0.00182619505, 0.00989094097, -0.0415007249,
                                         -0.84311831, -2.6389668, -1.84960556});
  return where(a > 1, with_sign_of(x, 1 - exp(outer)), multiply_add(inner, x, x));
}

// ---- The gamma function's relatives ----

// Stirling's series needs a large argument, so a small one is raised by this much and then corrected.
constexpr int kRaise = 5;

Value raised(Value z) { return where(z < kRaise, z + kRaise, z); }

Value log_gamma_of_positive(Value z) {
  const Value w = raised(z), inverse = 1 / w;
  const Value series = polynomial(square(inverse), {1. / 1260, -1. / 360, 1. / 12}) * inverse;
  Value product = z;
  for (int step = 1; step < kRaise; ++step) product = product * (z + step);
  return (w - 0.5) * (ln(w) - 1) + (kLnRootTwoPi - 0.5) + series - where(z < kRaise, ln(product), 0);
}

Value digamma_of_positive(Value z) {
  const Value w = raised(z), inverse = 1 / w, inverse_squared = square(inverse);
  const Value series = polynomial(inverse_squared, {-1. / 252, 1. / 120, -1. / 12}) * inverse_squared;
  Value sum = 1 / z;
  for (int step = 1; step < kRaise; ++step) sum = sum + 1 / (z + step);
  return ln(w) + inverse * -0.5 + series - where(z < kRaise, sum, 0);
}

// ---- Powers ----

// Two floats whose sum has twice the digits of one.
struct Doubled {
  Value high, low;
};

// For a whole `k` from -126 to 127.
Value two_to_the(Value k) { return same_bits(convert((k + 127) * 0x1p23, DType::kInt32), DType::kFp32); }

// With a = 2^k m, it is k ln 2 + 2 atanh s, where s = (m - 1) / (m + 1).
Doubled doubled_logarithm(Value a) {
  constexpr double kLn2High = 0x1.62e4p-1;  // Its multiples are exact.
  const Value k = rint(ln(a) * (1 / kLn2)), half = trunc(k * 0.5);
  const Value above = a * two_to_the(-half) * two_to_the(half - k) - 1, below = above + 2;
  const Value s = above / below, twice = s * 2, u = square(s);
  const Value missed = multiply_add(-s, above, above - twice) / below * 2;
  const Value rest = polynomial(u, {2. / 11, 2. / 9, 2. / 7, 2. / 5, 2. / 3}) * u * s + (missed * u + missed);
  const Value whole = k * kLn2High, leading = whole + twice;
  const Value trailing = whole - leading + twice + (rest + k * (kLn2 - kLn2High)), high = leading + trailing;
  return {high, leading - high + trailing};
}

// `plain` serves where the result is no finite, normal number.
Value doubled_power(Value a, Value y, Value plain) {
  const auto [high, low] = doubled_logarithm(a);
  const Value product = high * y, rough = exp(product);
  const Value missed = multiply_add(low, y, multiply_add(high, y, -product));
  return where(abs(ln(a) * y) < 88.7, multiply_add(rough, missed, rough), plain);
}

Value real_power(Value x, Value y, bool doubled) {
  const Value a = abs(x), plain = exp(ln(a) * y);
  const Value magnitude = where(a == 1, 1, doubled ? doubled_power(a, y, plain) : plain);
  const Value finite = min(abs(y), 0x1p30), parity = trunc(finite * 0.5) * -2 + finite;
  const Value sign = where(parity == 0, 1, where(parity == 1, -1, __builtin_nan("")));
  return where(y == 0, 1, where(x < 0, magnitude * sign, magnitude));
}

// By squaring. Only 0, 1 and -1 have a power above the 31st that fits, so six bits of the exponent do.
Value integer_power(Value x, Value y) {
  const auto halved = [](Value a) { return apply(Opcode::kVshr, a, 1); };
  const Value size = max(y, -y);
  Value rest = min(size, size - halved(size) * 2 + 32);
  // A negative power of anything larger than 1 truncates to 0.
  Value result = apply(Opcode::kVshr, y, 31) * min(max(max(x, -x) - 1, 0), 1) + 1;
  for (int bit = 0; bit < 6; ++bit) {
    const Value higher = halved(rest);
    result = result * ((rest - higher * 2) * (x - 1) + 1);
    rest = higher, x = square(x);
  }
  return result;
}

// ---- Activations ----

// x / (1 + exp(exponent)). The fast form multiplies by the hardware's rough reciprocal, if it has one.
Value gate(Value x, Value exponent, bool fast = false) {
  const Value divisor = exp(exponent) + 1;
  return fast && !has_registers() ? x * apply(Opcode::kVrec, divisor) : x / divisor;
}

Value gelu(Value x, bool fast) { return gate(x, (square(x) * x * 0.044715 + x) * -1.5957691216057308, fast); }

Value in_chosen_precision(const Arguments& in) { return in.call.high_precision ? widen(in.x) : in.x; }

}  // namespace

void sine_and_cosine(Array sines, Array cosines, Array source, uint32_t count) {
  Formula formula("SinCos", count);
  const Value angle = within_one_turn(widen(formula.load(source)));
  formula.store(sines, sine(angle));
  formula.store(cosines, cosine(angle));
  formula.run({});
}

namespace formulas {

Value Floor(const Arguments& in) { return floor(widen(in.x)); }
Value Ceil(const Arguments& in) { return convert(widen(in.x), DType::kFp32, Rounding::kCeil); }
Value Round(const Arguments& in) { return rint(widen(in.x)); }
Value Trunc(const Arguments& in) { return trunc(widen(in.x)); }
Value Sign(const Arguments& in) { return where(in.x > 0, 1, where(in.x < 0, -1, 0)); }
Value ClampMax(const Arguments& in) { return min(in.x, in.call.scalar); }
Value ClampMin(const Arguments& in) { return max(in.x, in.call.scalar); }
Value Axpy(const Arguments& in) { return widen(in.x) * in.call.scalar + widen(in.y); }

Value Frac(const Arguments& in) {
  const Value x = widen(in.x);
  return x - trunc(x);
}

Value Fmod(const Arguments& in) {
  const Value x = widen(in.x), y = widen(in.y);
  if (!in.call.high_precision) return x - trunc(x / y) * y;
  // Each round is exact, and takes 23 bits off the quotient. One that was rounded up leaves too little.
  constexpr uint32_t kMostRounds = 11;
  const Value divisor = abs(y), negated = -min(divisor, kLargestFloat);
  Value rest = abs(x);
  for (uint32_t round = 0; round < smaller(in.call.scalar, kMostRounds); ++round)
    rest = multiply_add(trunc(rest / divisor), negated, rest);
  return with_sign_of(x, where(rest < 0, rest + divisor, rest));
}

// Scaled by the larger side, so that no square overflows.
Value Hypot(const Arguments& in) {
  constexpr double kInfinity = __builtin_inf();
  const Value a = abs(widen(in.x)), b = abs(widen(in.y)), longer = max(a, b);
  const Value length = where(longer == 0, 0, sqrt(square(min(a, b) / longer) + 1) * longer);
  return where(a == kInfinity, a, where(b == kInfinity, b, length));
}

Value Xor(const Arguments& in) {
  const Value either = apply(Opcode::kVor, in.x, in.y), both = apply(Opcode::kVand, in.x, in.y);
  return apply(Opcode::kVand, either, apply(Opcode::kVnot, both));
}

Value Log(const Arguments& in) { return ln(in.x); }
Value Log2(const Arguments& in) { return ln(widen(in.x)) * (1 / kLn2); }
Value Log10(const Arguments& in) { return ln(in.x) * (1 / kLn10); }

// The instruction takes the whole part, and as many Taylor terms as the call asks for take the fraction.
Value Exp(const Arguments& in) {
  constexpr int kTermsThatCount = 20;  // Later ones are below a float's precision.
  const int terms = smaller(in.call.scalar, kTermsThatCount);
  if (!terms) return exp(in.x);
  const Value x = clip(widen(in.x), 128), whole = floor(x), fraction = x - whole;
  Value sum = fraction * (1. / terms) + 1;
  for (int term = terms - 1; term; --term) sum = sum * fraction * (1. / term) + 1;
  return exp(whole) * sum;
}

Value Power(const Arguments& in) {
  const Value tensor = in.x ? in.x : in.y;
  const bool integers = is_integer(tensor.dtype());
  const auto operand = [&](Value given) {
    if (!given) return tensor.formula->constant(in.call.scalar, integers ? DType::kInt32 : DType::kFp32);
    if (!integers) return widen(given);
    return given.dtype() == DType::kInt32 ? given : convert(given, DType::kInt32);
  };
  const Value x = operand(in.x), y = operand(in.y);
  return integers ? integer_power(x, y) : real_power(x, y, in.call.high_precision);
}

Value Sin(const Arguments& in) { return sine(angle_of(in)); }
Value Cos(const Arguments& in) { return cosine(angle_of(in)); }
Value Asin(const Arguments& in) { return arcsine(widen(in.x)); }
Value Acos(const Arguments& in) { return kPi / 2 - arcsine(widen(in.x)); }

Value Tan(const Arguments& in) {
  const Value x = widen(in.x);
  return sine(x) / cosine(x);
}

// Above 1, atan a = pi / 2 - atan(1 / a).
Value Atan(const Arguments& in) {
  const Value x = widen(in.x), a = abs(x), t = min(a, 1 / a);
  const Value angle = in.call.high_precision ? fitted_arctangent(t) : arctangent_series(t);
  return with_sign_of(x, where(a > 1, kPi / 2 - angle, angle));
}

Value Sinh(const Arguments& in) {
  const Value x = widen(in.x);
  return exp(x - kLn2) - exp(-kLn2 - x);
}

Value Cosh(const Arguments& in) {
  const Value x = widen(in.x);
  return exp(x - kLn2) + exp(-kLn2 - x);
}

Value Tanh(const Arguments& in) {
  const Value x = widen(in.x), e = exp(clip(x, 10) * 2), plain = (e - 1) / (e + 1);
  if (!in.call.high_precision) return plain;
  return where(abs(x) < 0.3, polynomial(square(x), {62. / 2835, -17. / 315, 2. / 15, -1. / 3, 1}) * x, plain);
}

Value Asinh(const Arguments& in) {
  const Value x = widen(in.x);
  return with_sign_of(x, ln(sqrt(square(x) + 1) + abs(x)));
}

Value Acosh(const Arguments& in) {
  const Value x = widen(in.x);
  return ln(sqrt((x - 1) * (x + 1)) + x);
}

Value Atanh(const Arguments& in) {
  const Value x = widen(in.x);
  return ln((x + 1) / (1 - x)) * 0.5;
}

Value Erf(const Arguments& in) {
  const Value x = clip(widen(in.x), 3.92);
  return in.call.high_precision ? piecewise_erf(x) : rational_erf(x);
}

// The coefficients are a least-squares fit of the relative error, which stays below 1e-7.
Value Erfc(const Arguments& in) {
  const Value x = widen(in.x), t = 2 / (abs(x) + 2);
  const Value tail = polynomial(t, {-0.060108418, 0.28944557, -0.496830168, 0.288517574, -0.0334017621,
                                    0.205361978, 0.242478906, 0.282453916, 0.282082353}) *
                     t * exp(-square(x));
  return where(x < 0, 2 - tail, tail);
}

// Both reflect a negative argument.
Value Lgamma(const Arguments& in) {
  const Value x = widen(in.x), z = abs(x), positive = log_gamma_of_positive(z);
  const Value sine_of_pi_x = sine_series(abs(x - rint(x)) * kPi);
  return where(x < 0, kLnPi - (ln(sine_of_pi_x * z) + positive), positive);
}

Value Digamma(const Arguments& in) {
  const Value x = widen(in.x), positive = digamma_of_positive(abs(x)), r = (x - rint(x)) * kPi;
  const Value cotangent = sine_series(kPi / 2 - abs(r)) / sine_series(r);
  return where(x < 0, positive - 1 / x - cotangent * kPi, positive);
}

Value Sigmoid(const Arguments& in) { return 1 / (exp(-in.x) + 1); }
Value Silu(const Arguments& in) { return gate(in.x, -in.x); }
Value Swish(const Arguments& in) { return gate(in.x, in.x * -in.call.scalar); }
Value Gelu(const Arguments& in) { return gelu(in_chosen_precision(in), in.call.high_performance); }
Value GeGLU(const Arguments& in) { return gelu(widen(in.y), false) * widen(in.x); }
Value ReGlu(const Arguments& in) { return max(widen(in.y), 0) * widen(in.x); }

Value SwiGLU(const Arguments& in) {
  const Value y = widen(in.y);
  return gate(y, y * -in.call.scalar) * widen(in.x);
}

Value FasterGelu(const Arguments& in) {
  const Value x = in_chosen_precision(in);
  return gate(x, x * -1.702, in.call.high_performance);
}

// x (sign(x) p + 1/2), where p is a parabola in |x|, written so that it needs no sign.
Value FasterGeluV2(const Arguments& in) {
  const Value x = in_chosen_precision(in), a = abs(x);
  return (square(min(a, 1.769) - 1.769) * -0.1444 + 0.5) * a + x * 0.5;
}

}  // namespace formulas
}  // namespace npulens::highlevel
