// Functions of floats and integers. Those of standard C, such as expf and labs, are the host's own.
#pragma once

#include <math.h>
#include <stdlib.h>

#include "simt_api/math_constants.h"
#include "simt_api/math_intrinsics.h"

// Newer C libraries have some of these too, so they are declared as C declares them.
extern "C" {
float rsqrtf(float x) noexcept;
float rcbrtf(float x) noexcept;
float sinpif(float x) noexcept;
float cospif(float x) noexcept;
float tanpif(float x) noexcept;
float erfinvf(float x) noexcept;
float erfcinvf(float x) noexcept;
float erfcxf(float x) noexcept;
float normcdff(float x) noexcept;
float normcdfinvf(float x) noexcept;
float cyl_bessel_i0f(float x) noexcept;
float cyl_bessel_i1f(float x) noexcept;
// The length of a vector, and its reciprocal.
float normf(int n, const float* a) noexcept;
float rnormf(int n, const float* a) noexcept;
float norm3df(float a, float b, float c) noexcept;
float norm4df(float a, float b, float c, float d) noexcept;
float rhypotf(float a, float b) noexcept;
float rnorm3df(float a, float b, float c) noexcept;
float rnorm4df(float a, float b, float c, float d) noexcept;
}

inline float fdividef(float x, float y) { return x / y; }
inline void sincospif(float x, float* sine, float* cosine) { *sine = sinpif(x), *cosine = cospif(x); }

// These are not templates, which would be ambiguous with those of `using namespace std`.
#define NPULENS_EXTREMES(prefix, T)                           \
  constexpr T prefix##max(T x, T y) { return x < y ? y : x; } \
  constexpr T prefix##min(T x, T y) { return y < x ? y : x; }
#define NPULENS_OF_BOTH_SIGNS(T) NPULENS_EXTREMES(, T) NPULENS_EXTREMES(, unsigned T)
NPULENS_OF_BOTH_SIGNS(char)
NPULENS_OF_BOTH_SIGNS(short)
NPULENS_OF_BOTH_SIGNS(int)
NPULENS_OF_BOTH_SIGNS(long)
NPULENS_OF_BOTH_SIGNS(long long)
NPULENS_EXTREMES(u, unsigned)
NPULENS_EXTREMES(ll, long long)
NPULENS_EXTREMES(ull, unsigned long long)
#undef NPULENS_OF_BOTH_SIGNS
#undef NPULENS_EXTREMES

inline float max(float x, float y) { return fmaxf(x, y); }
inline float min(float x, float y) { return fminf(x, y); }
inline double max(double x, double y) { return fmax(x, y); }
inline double min(double x, double y) { return fmin(x, y); }
