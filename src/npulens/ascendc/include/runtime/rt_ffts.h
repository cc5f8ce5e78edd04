// The address that a host passes to SetSyncBaseAddr. Cross-core flags need none here, so it is only not null.
#pragma once

#include <stdint.h>

typedef int32_t rtError_t;
static const rtError_t RT_ERROR_NONE = 0;

inline rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* length) {
  *address = *length = 4096;
  return RT_ERROR_NONE;
}
