// SIMT's functions of half and half2.
#pragma once

#include "simt_api/narrow_functions.h"

#define ASCRT_INF_FP16 half::from_bits(0x7c00)
#define ASCRT_NAN_FP16 half::from_bits(0x7fff)
#define ASCRT_MAX_NORMAL_FP16 half::from_bits(0x7bff)
#define ASCRT_MIN_DENORM_FP16 half::from_bits(1)
#define ASCRT_NEG_ZERO_FP16 half(-0.0f)
#define ASCRT_ZERO_FP16 half(0)
#define ASCRT_ONE_FP16 half(1)

NPULENS_NARROW_FUNCTIONS(half, half2, half, half2)

NPULENS_ROUNDINGS(__bfloat162half, half, bfloat16_t)
NPULENS_SATURATING_ROUNDINGS(__bfloat162half, half, bfloat16_t)
NPULENS_SATURATING_ROUNDINGS(__int2half, half, int)
NPULENS_SATURATING_ROUNDINGS(__uint2half, half, unsigned)
NPULENS_ROUNDING(__float2half_ro, half, float, kOdd, false)
NPULENS_ROUNDING(__float2half_ro_sat, half, float, kOdd, true)
NPULENS_ROUNDING(__float22half2_ro, half2, float2, kOdd, false)
NPULENS_ROUNDING(__float22half2_ro_sat, half2, float2, kOdd, true)
