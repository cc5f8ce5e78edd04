// x / (1 + exp(-1.5958 (x + 0.044715 x^3))) on floats in UB. `count` is a multiple of 64.
#pragma once

#include "device.h"

constexpr float kGeluCubic = 0.044715f, kGeluScale = -1.5958f;

__aicore__ inline void GeluByCalls(const LocalTensor<float>& y, const LocalTensor<float>& x, uint32_t count) {
  Mul(y, x, x, count);
  Mul(y, y, x, count);
  Muls(y, y, kGeluCubic, count);
  Add(y, x, y, count);
  Muls(y, y, kGeluScale, count);
  Exp(y, y, count);
  Adds(y, y, 1.0f, count);
  Div(y, x, y, count);
}

#if __NPU_ARCH__ == 3510
__simd_vf__ inline void GeluLoop(__ubuf__ float* target, __ubuf__ float* source, uint16_t turns) {
  Reg::MaskReg all = Reg::CreateMask<float>();
  Reg::RegTensor<float> x, y;
  for (uint16_t turn = 0; turn < turns; ++turn) {
    Reg::LoadAlign(x, source + 64 * turn);
    Reg::Mul(y, x, x, all);
    Reg::Mul(y, y, x, all);
    Reg::Muls(y, y, kGeluCubic, all);
    Reg::Add(y, x, y, all);
    Reg::Muls(y, y, kGeluScale, all);
    Reg::Exp(y, y, all);
    Reg::Adds(y, y, 1.0f, all);
    Reg::Div(y, x, y, all);
    Reg::StoreAlign(target + 64 * turn, y, all);
  }
}
#endif

// In registers, on a chip that has them. `y` may then be `x`.
__aicore__ inline void FusedGelu(const LocalTensor<float>& y, const LocalTensor<float>& x, uint32_t count) {
#if __NPU_ARCH__ == 3510
  asc_vf_call<GeluLoop>((__ubuf__ float*)y.GetPhyAddr(), (__ubuf__ float*)x.GetPhyAddr(),
                        uint16_t(count / 64));
#else
  GeluByCalls(y, x, count);
#endif
}
