// The element-wise instructions that are one operation on floats. vector_arithmetic.h makes the calls from
// this table, and runtime/vector/arithmetic.cpp the values, so it has no include guard.
//
// A row has the call's form, its name, its opcode, its value and the types that it takes. The value is of
// `a` and `b`, the packs of lanes of runtime/vector/pack.h. In the SCALAR form, `b` is the scalar.

NPULENS_ELEMENTWISE(UNARY, Abs, kVabs, magnitude(a), half,
                    float NPULENS_WIDER(int8_t, int16_t, int32_t, int64_t))
NPULENS_ELEMENTWISE(UNARY, Exp, kVexp, exponential(a), half, float)
NPULENS_ELEMENTWISE(UNARY, Ln, kVln, logarithm(a), half, float)
NPULENS_ELEMENTWISE(UNARY, Reciprocal, kVrec, 1 / a, half, float NPULENS_WIDER(NPULENS_INT64S))
NPULENS_ELEMENTWISE(UNARY, Relu, kVrelu, relu(a), half, float, int32_t NPULENS_WIDER(int64_t))
NPULENS_ELEMENTWISE(UNARY, Rsqrt, kVrsqrt, 1 / square_root(a), half, float)
NPULENS_ELEMENTWISE(UNARY, Sqrt, kVsqrt, square_root(a), half, float)

NPULENS_ELEMENTWISE(BINARY, Add, kVadd, a + b, half, float, int16_t,
                    int32_t NPULENS_WIDER(NPULENS_INT8S, NPULENS_UINTS, bfloat16_t, NPULENS_INT64S,
                                          NPULENS_COMPLEX))
NPULENS_ELEMENTWISE(BINARY, Sub, kVsub, a - b, half, float, int16_t,
                    int32_t NPULENS_WIDER(NPULENS_INT8S, NPULENS_UINTS, bfloat16_t, NPULENS_INT64S,
                                          NPULENS_COMPLEX))
NPULENS_ELEMENTWISE(BINARY, Mul, kVmul, (a * b), half, float, int16_t,
                    int32_t NPULENS_WIDER(NPULENS_UINTS, bfloat16_t, NPULENS_INT64S, NPULENS_COMPLEX))
NPULENS_ELEMENTWISE(BINARY, Div, kVdiv, a / b, half,
                    float NPULENS_WIDER(int16_t, int32_t, NPULENS_UINTS, NPULENS_INT64S, NPULENS_COMPLEX))
NPULENS_ELEMENTWISE(BINARY, Max, kVmax, maximum(a, b), half, float, int16_t,
                    int32_t NPULENS_WIDER(NPULENS_INT8S, NPULENS_UINTS, bfloat16_t, NPULENS_INT64S))
NPULENS_ELEMENTWISE(BINARY, Min, kVmin, minimum(a, b), half, float, int16_t,
                    int32_t NPULENS_WIDER(NPULENS_INT8S, NPULENS_UINTS, bfloat16_t, NPULENS_INT64S))

NPULENS_ELEMENTWISE(SCALAR, Adds, kVadds, a + b, half, float, int16_t,
                    int32_t NPULENS_WIDER(NPULENS_INT8S, bfloat16_t, NPULENS_INT64S, NPULENS_COMPLEX))
NPULENS_ELEMENTWISE(SCALAR, Muls, kVmuls, (a * b), half, float, int16_t,
                    int32_t NPULENS_WIDER(bfloat16_t, NPULENS_INT64S, NPULENS_COMPLEX))
NPULENS_ELEMENTWISE(SCALAR, Maxs, kVmaxs, maximum(a, b), half, float, int16_t,
                    int32_t NPULENS_WIDER(NPULENS_INT8S, bfloat16_t, NPULENS_INT64S))
NPULENS_ELEMENTWISE(SCALAR, Mins, kVmins, minimum(a, b), half, float, int16_t,
                    int32_t NPULENS_WIDER(NPULENS_INT8S, bfloat16_t, NPULENS_INT64S))
NPULENS_ELEMENTWISE(SCALAR, LeakyRelu, kVlrelu, Ints(a) < 0 ? a * b : a, half, float)
