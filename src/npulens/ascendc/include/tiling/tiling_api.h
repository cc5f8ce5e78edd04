// The host side of the high-level API.
#pragma once

#include "securec.h"
#include "tiling/function_sizes.h"
#include "tiling/matmul_tilers.h"
#include "tiling/normalisation_tilers.h"
#include "tiling/platform/platform_ascendc.h"
#include "tiling/softmax_tilers.h"
#include "tiling/tensor_tilers.h"
