// A finished tile on its way out of L0C. Nothing here synchronises.
#pragma once

#include "matmul/job.h"

namespace npulens::matmul {

// In bytes from the start of a C matrix with this pitch.
uint64_t offset_in_c(const Job& job, uint32_t pitch, uint32_t row, uint32_t column);
void store_tile(const Job& job, const Tile& tile, const Output& output, Place l0c, Place scales,
                bool unit_flagged);

}  // namespace npulens::matmul
