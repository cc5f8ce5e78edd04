// SIMT's functions of bfloat16_t and bfloat16x2_t.
#pragma once

#include "simt_api/narrow_functions.h"

#define ASCRT_INF_BF16 bfloat16_t::from_bits(0x7f80)
#define ASCRT_NAN_BF16 bfloat16_t::from_bits(0x7fff)
#define ASCRT_MAX_NORMAL_BF16 bfloat16_t::from_bits(0x7f7f)
#define ASCRT_MIN_DENORM_BF16 bfloat16_t::from_bits(1)
#define ASCRT_NEG_ZERO_BF16 bfloat16_t(-0.0f)
#define ASCRT_ZERO_BF16 bfloat16_t(0)
#define ASCRT_ONE_BF16 bfloat16_t(1)

NPULENS_NARROW_FUNCTIONS(bfloat16_t, bfloat16x2_t, bfloat16, bfloat162)

NPULENS_ROUNDINGS(__half2bfloat16, bfloat16_t, half)
