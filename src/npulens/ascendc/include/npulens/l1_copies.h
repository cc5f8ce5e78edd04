// Two copies that only the intrinsics and the C API have. Lengths and strides are in blocks.
#pragma once

#include "npulens/cube.h"

namespace npulens {

// From GM into L1. Modes 1 to 5 pad each 1, 2, 4, 8 or 16 bytes to a block, with the 3D load's padding value.
// Modes 6 to 8 keep the first 4, 8 or 16 bytes of each block. The side that is not in blocks is contiguous,
// so its stride is not used.
void copy_channels(Place target, Place source, DType dtype, uint32_t mode, uint32_t bursts, uint32_t length,
                   uint64_t source_stride, uint64_t target_stride);

// From L1 into L0C, where floats may become 16 bits wide. The length is the source's.
void copy_to_accumulators(TypedPlace target, TypedPlace source, const AscendC::DataCopyParams& params);

}  // namespace npulens
