// The element-wise functions whose kernel and host calls all take the usual arguments.
#pragma once

// clang-format off
#define NPULENS_FUNCTIONS_OF_ONE(EACH)                                                              \
  EACH(Acos) EACH(Acosh) EACH(Asin) EACH(Asinh) EACH(Atan) EACH(Atanh) EACH(Ceil) EACH(Cos)         \
  EACH(Cosh) EACH(Digamma) EACH(Erf) EACH(Erfc) EACH(Floor) EACH(Frac) EACH(Lgamma) EACH(Log)       \
  EACH(Log10) EACH(Log2) EACH(Round) EACH(Sigmoid) EACH(Sin) EACH(Sinh) EACH(Tan)                   \
  EACH(Tanh) EACH(Trunc)

#define NPULENS_FUNCTIONS_OF_TWO(EACH) EACH(Fmod) EACH(GeGLU) EACH(ReGlu) EACH(Xor)
// clang-format on
