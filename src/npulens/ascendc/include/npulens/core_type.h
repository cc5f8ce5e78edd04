// Telling the cube core from the vector cores. Where a file is compiled once for each, pass.h makes these
// tests constant.
#pragma once

#include "npulens/device.h"

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
}

#define ASCEND_IS_AIC (::npulens::running.kind == ::npulens::CoreKind::kCube)
#define ASCEND_IS_AIV (::npulens::running.kind == ::npulens::CoreKind::kVector)
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
