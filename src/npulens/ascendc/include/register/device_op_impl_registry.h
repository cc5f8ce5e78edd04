// Tiling that a board may run on its AI CPU. Here it runs on the host, like any other.
#pragma once

#include "register/op_def_registry.h"

#define DEVICE_IMPL_OP_OPTILING(type) IMPL_OP(type)
