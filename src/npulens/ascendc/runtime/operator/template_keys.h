// What ASCENDC_TPL_SEL says of the kernel for one tiling key.
#pragma once

#include <cstdint>

namespace npulens::op {

struct Variant {
  const char* task_type = "";  // As KERNEL_TASK_TYPE names it.
  const char* structure = "";  // Of the tiling data.
};

// Empty unless GET_TPL_TILING_KEY made the key.
Variant variant_of(uint64_t key);

}  // namespace npulens::op
