// The C API: calls on plain pointers, each a thin layer over an intrinsic.
#pragma once

#include "c_api/cube.h"
#include "c_api/system.h"
#include "c_api/transfer.h"
#include "c_api/vector.h"

#if __NPU_ARCH__ == 3510
#include "c_api/reg_cast.h"
#include "c_api/reg_compute.h"
#include "c_api/reg_memory.h"
#endif
