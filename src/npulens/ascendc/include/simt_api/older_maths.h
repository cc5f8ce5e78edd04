// The older spellings of SIMT's maths, in AscendC::Simt. Narrow floats are computed as floats.
#pragma once

#include "basic/vector_cast.h"
#include "simt_api/math_functions.h"

namespace AscendC::Simt {

// The result has the type of the first argument or, with `auto`, that of the function.
#define NPULENS_OLDER_AS(Result, Name, function) \
  template <class T, class... Rest>              \
  Result Name(T x, Rest... rest) {               \
    return ::function(x, rest...);               \
  }
#define NPULENS_OLDER(Name, function) NPULENS_OLDER_AS(T, Name, function)
// clang-format off
NPULENS_OLDER(Ceil, ceilf) NPULENS_OLDER(Floor, floorf) NPULENS_OLDER(Rint, rintf) NPULENS_OLDER(Round, roundf)
NPULENS_OLDER(Trunc, truncf) NPULENS_OLDER(NearByInt, nearbyintf) NPULENS_OLDER(Modf, modff)
NPULENS_OLDER(Max, max) NPULENS_OLDER(Min, min) NPULENS_OLDER(Fdim, fdimf) NPULENS_OLDER(Mod, fmodf)
NPULENS_OLDER(Remainder, remainderf) NPULENS_OLDER(RemQuo, remquof) NPULENS_OLDER(CopySign, copysignf)
NPULENS_OLDER(NextAfter, nextafterf) NPULENS_OLDER(ScaLbn, scalblnf) NPULENS_OLDER(Frexp, frexpf)
NPULENS_OLDER(Ldexp, ldexpf) NPULENS_OLDER(Logb, logbf) NPULENS_OLDER(Pow, powf)
NPULENS_OLDER(Exp, expf) NPULENS_OLDER(Exp2, exp2f) NPULENS_OLDER(Exp10, exp10f) NPULENS_OLDER(Expm1, expm1f)
NPULENS_OLDER(Log, logf) NPULENS_OLDER(Log2, log2f) NPULENS_OLDER(Log10, log10f) NPULENS_OLDER(Log1p, log1pf)
NPULENS_OLDER(Sqrt, sqrtf) NPULENS_OLDER(Rsqrt, rsqrtf) NPULENS_OLDER(Cbrt, cbrtf) NPULENS_OLDER(Rcbrt, rcbrtf)
NPULENS_OLDER(Hypot, hypotf) NPULENS_OLDER(Norm3d, norm3df) NPULENS_OLDER(Norm4d, norm4df)
NPULENS_OLDER(Rhypot, rhypotf) NPULENS_OLDER(Rnorm3d, rnorm3df) NPULENS_OLDER(Rnorm4d, rnorm4df)
NPULENS_OLDER(Sin, sinf) NPULENS_OLDER(Cos, cosf) NPULENS_OLDER(Tan, tanf) NPULENS_OLDER(Atan2, atan2f)
NPULENS_OLDER(Sinpi, sinpif) NPULENS_OLDER(Cospi, cospif) NPULENS_OLDER(Tanpi, tanpif)
NPULENS_OLDER(Sinh, sinhf) NPULENS_OLDER(Cosh, coshf) NPULENS_OLDER(Tanh, tanhf)
NPULENS_OLDER(Asin, asinf) NPULENS_OLDER(Acos, acosf) NPULENS_OLDER(Atan, atanf)
NPULENS_OLDER(Asinh, asinhf) NPULENS_OLDER(Acosh, acoshf) NPULENS_OLDER(Atanh, atanhf)
NPULENS_OLDER(Erf, erff) NPULENS_OLDER(Erfc, erfcf) NPULENS_OLDER(Erfinv, erfinvf) NPULENS_OLDER(Erfcx, erfcxf)
NPULENS_OLDER(Erfcinv, erfcinvf) NPULENS_OLDER(Normcdf, normcdff) NPULENS_OLDER(Tgamma, tgammaf)
NPULENS_OLDER(Lgamma, lgammaf) NPULENS_OLDER(CylBesselI0, cyl_bessel_i0f) NPULENS_OLDER(CylBesselI1, cyl_bessel_i1f)
NPULENS_OLDER(J0, j0f) NPULENS_OLDER(J1, j1f) NPULENS_OLDER(Y0, y0f) NPULENS_OLDER(Y1, y1f)
NPULENS_OLDER(Brev, __brev) NPULENS_OLDER(BytePerm, __byte_perm)
NPULENS_OLDER_AS(auto, Jn, jnf) NPULENS_OLDER_AS(auto, Yn, ynf) NPULENS_OLDER_AS(auto, Ilogb, ilogbf)
NPULENS_OLDER_AS(auto, Norm, normf) NPULENS_OLDER_AS(auto, Rnorm, rnormf)
NPULENS_OLDER_AS(auto, Clz, __clz) NPULENS_OLDER_AS(auto, Ffs, __ffs) NPULENS_OLDER_AS(auto, Popc, __popc)
NPULENS_OLDER_AS(auto, IsFinite, isfinite) NPULENS_OLDER_AS(auto, IsInf, isinf) NPULENS_OLDER_AS(auto, IsNan, isnan)
// clang-format on
#undef NPULENS_OLDER
#undef NPULENS_OLDER_AS

                                                                                            template <class T>
                                                                                            T Abs(T x) {
  if constexpr (std::is_integral_v<T>) return x < 0 ? -x : x;
  return fabsf(x);
}

template <class T>
T Fma(T x, T y, T z) {
  return fmaf(x, y, z);
}

template <class T>
void Sincos(T x, T& sine, T& cosine) {
  sine = Sin(x), cosine = Cos(x);
}

template <class T>
void Sincospi(T x, T& sine, T& cosine) {
  sine = Sinpi(x), cosine = Cospi(x);
}

template <class T>
T Sad(T x, T y, T z) {
  return z + (x < y ? y - x : x - y);
}

template <class T>
T MulHi(T x, T y) {
  return std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>(x) * y >> sizeof(T) * 8;
}

// Division by a number whose multiplier and shift are known.
template <class T>
T UintDiv(T dividend, T magic, T shift) {
  return (__uint128_t(MulHi(dividend, magic)) + dividend) >> shift;
}

enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };

template <class To, class From, RoundMode mode, SatMode saturation = SatMode::NO_SAT>
To Cast(From x) {
  return npulens::simt::convert<To>(x, npulens::Rounding(mode), saturation == SatMode::SAT);
}

}  // namespace AscendC::Simt

namespace AscendC {

// What UintDiv needs for a divisor.
template <class T>
void GetUintDivMagicAndShift(T& magic, T& shift, std::remove_cv_t<T> divisor) {
  if (!divisor) npulens::fault("bad-argument", "GetUintDivMagicAndShift needs a divisor above 0.");
  __uint128_t power = 1;
  for (shift = 0; power < divisor; ++shift) power *= 2;
  magic = ((power - divisor) << sizeof(T) * 8) / divisor + 1;
}

}  // namespace AscendC
