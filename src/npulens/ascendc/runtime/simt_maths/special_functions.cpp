// The functions of floats that the C library lacks. Each is worked out in doubles.
#include <initializer_list>

#include "simt_api/math_functions.h"
#include "simt_api/narrow_functions.h"

namespace {

// Exact at whole numbers, where sin(M_PI * x) is not.
double sine_of_half_turns(double x) {
  const double r = remainder(x, 2), folded = fabs(r) > 0.5 ? copysign(1, r) - r : r;
  return folded ? sin(M_PI * folded) : copysign(0, x);
}

double cosine_of_half_turns(double x) { return sine_of_half_turns(0.5 - fabs(remainder(x, 2))); }

double scaled_erfc(double x) {
  constexpr double kAsymptotic = 25;
  if (!(x > kAsymptotic)) return exp(x * x) * erfc(x);
  const double u = 0.5 / (x * x);
  return (1 - u + 3 * u * u) * (M_2_SQRTPI / 2) / x;
}

// By Newton's method on ln erfc, which is concave, from a start above the root.
double inverse_erfc(double y) {
  if (y > 1) return -inverse_erfc(2 - y);
  double x = sqrt(fabs(log(y)));
  if (!isfinite(x)) return x;
  for (int step = 0; step < 8; ++step) x += log(erfc(x) / y) * scaled_erfc(x) / M_2_SQRTPI;
  return x;
}

// The power series, whose terms all have one sign.
double modified_bessel(int order, double x) {
  constexpr double kPastEveryFloat = 100;
  double term = order ? x / 2 : 1, sum = term;
  if (!(fabs(x) < kPastEveryFloat)) return order ? x * INFINITY : fabs(x) * INFINITY;
  for (int k = 1; fabs(term) > fabs(sum) * 0x1p-40; ++k) sum += term *= x * x / (4 * k * (k + order));
  return sum;
}

// An infinite member outweighs a NaN.
double length_of(const float* members, int count) {
  double sum = 0;
  for (int index = 0; index == 0 || index < count; ++index) {
    if (isinf(members[index])) return INFINITY;
    sum += double(members[index]) * members[index];
  }
  return sqrt(sum);
}

double length_of(std::initializer_list<float> members) { return length_of(members.begin(), members.size()); }

}  // namespace

float rsqrtf(float x) noexcept { return 1 / sqrt(double(x)); }
float rcbrtf(float x) noexcept { return 1 / cbrt(double(x)); }
float sinpif(float x) noexcept { return sine_of_half_turns(x); }
float cospif(float x) noexcept { return cosine_of_half_turns(x); }
float tanpif(float x) noexcept { return sine_of_half_turns(x) / cosine_of_half_turns(x); }

float erfcxf(float x) noexcept { return scaled_erfc(x); }
float erfcinvf(float x) noexcept { return inverse_erfc(x); }
float erfinvf(float x) noexcept {
  return fabs(x) < 1e-4 ? x / M_2_SQRTPI : copysign(inverse_erfc(1.0 - fabs(x)), x);
}
float normcdff(float x) noexcept { return erfc(x * -M_SQRT1_2) / 2; }
float normcdfinvf(float x) noexcept { return 0 - M_SQRT2 * inverse_erfc(2.0 * x); }

float cyl_bessel_i0f(float x) noexcept { return modified_bessel(0, x); }
float cyl_bessel_i1f(float x) noexcept { return modified_bessel(1, x); }

float normf(int n, const float* a) noexcept { return length_of(a, n); }
float rnormf(int n, const float* a) noexcept { return 1 / length_of(a, n); }
float norm3df(float a, float b, float c) noexcept { return length_of({a, b, c}); }
float norm4df(float a, float b, float c, float d) noexcept { return length_of({a, b, c, d}); }
float rhypotf(float a, float b) noexcept { return 1 / length_of({a, b}); }
float rnorm3df(float a, float b, float c) noexcept { return 1 / length_of({a, b, c}); }
float rnorm4df(float a, float b, float c, float d) noexcept { return 1 / length_of({a, b, c, d}); }

double npulens::simt::fused_multiply_add(float x, float y, float z) {
  const double product = double(x) * y, sum = product + z;
  const double lost = fabs(product) > fabs(z) ? product - sum + z : z - sum + product;
  const bool is_odd = __builtin_bit_cast(uint64_t, sum) & 1;
  return !lost || is_odd || !isfinite(sum) ? sum : nextafter(sum, copysign(INFINITY, lost));
}
