// A kernel's own copies, which a Matmul calls in place of its usual ones.
#pragma once

#include "basic/tensor.h"

namespace npulens::matmul {

using CopyIn = void (*)(const AscendC::LocalTensor<int8_t>& l1, const void* gm, int row, int column, int rows,
                        int columns, uint64_t user_info, uint64_t user_data);
using CopyOut = void (*)(const void* gm, const AscendC::LocalTensor<int8_t>& l0c, const void* params,
                         uint64_t user_info, uint64_t user_data);

}  // namespace npulens::matmul

namespace AscendC {

struct DataCopyOutParams {
  uint16_t cBurstNum, burstLen, srcStride;
  uint32_t dstStride;
  uint16_t oriNSize;
  bool enUnitFlag;
  uint64_t quantScalar, cbufWorkspaceAddr;
};

template <npulens::matmul::CopyOut out = nullptr, npulens::matmul::CopyIn a = nullptr,
          npulens::matmul::CopyIn b = nullptr>
struct MatmulCallBackFunc {
  static constexpr auto DataCopyOutPtr = out;
  static constexpr auto CopyA1Ptr = a, CopyB1Ptr = b;
};

}  // namespace AscendC
