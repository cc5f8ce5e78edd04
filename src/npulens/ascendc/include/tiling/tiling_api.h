// The host side of the high-level API.
#pragma once

#include "tiling/matmul_tilers.h"
#include "tiling/platform/platform_ascendc.h"
