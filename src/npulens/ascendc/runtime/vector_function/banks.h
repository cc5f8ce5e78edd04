// UB banks on dav-3510: consecutive 32-byte blocks go to 8 groups, each of which serves one row of an access
// at a time. A gather or scatter sees each group as four sub-banks of 8 bytes.
#pragma once

#include <algorithm>

#include "npulens/vector_function.h"

namespace npulens {

// The most rows that the access needs of one group, or sub-bank. Pieces in one row are served together.
inline uint32_t bank_passes(const UbAccess& access) {
  constexpr uint32_t kGroups = 8, kSubBankBytes = 8, kSubBanks = kGroups * kBlockBytes / kSubBankBytes;
  if (access.count <= 1) return 1;
  const bool lanes = access.bytes < kBlockBytes;
  const uint32_t unit_bytes = lanes ? kSubBankBytes : kBlockBytes, units = lanes ? kSubBanks : kGroups;
  uint32_t rows[kSubBanks][kRegisterBytes], counts[kSubBanks] = {}, most = 1;
  for (uint32_t piece = 0; piece < std::min(access.count, kRegisterBytes); ++piece) {
    const uint32_t offset = access.offsets ? access.offsets[piece] : piece * access.stride;
    const uint32_t row = (offset_of(access.address) + offset) / unit_bytes;
    uint32_t *listed = rows[row % units], &count = counts[row % units];
    if (std::find(listed, listed + count, row) == listed + count) listed[count++] = row;
    most = std::max(most, count);
  }
  return most;
}

}  // namespace npulens
