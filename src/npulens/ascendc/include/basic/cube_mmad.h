// Mmad and its modes.
#pragma once

#include "npulens/cube.h"

#if __NPU_ARCH__ == 3510
#include "basic/cube_3510.h"
#include "basic/cube_bit_mode.h"
#endif

namespace AscendC {

template <class T, class U, class S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
          const MmadParams& params) {
  npulens::mmad(npulens::typed_place(dst), npulens::typed_place(fm), npulens::typed_place(filter), params);
}

template <class T, class U, class S, class V>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
          const LocalTensor<V>& bias, const MmadParams& params) {
  const npulens::TypedPlace start = npulens::typed_place(bias);
  npulens::mmad(npulens::typed_place(dst), npulens::typed_place(fm), npulens::typed_place(filter), params,
                &start);
}

template <class T = int32_t, class U = int8_t>
void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<U>& filter,
                    const MmadParams& params) {
  static_assert(std::is_same_v<PrimT<T>, int32_t> && std::is_same_v<PrimT<U>, int8_t>,
                "MmadWithSparse multiplies int8_t into int32_t.");
  npulens::mmad(npulens::typed_place(dst), npulens::typed_place(fm), npulens::typed_place(filter), params,
                nullptr, npulens::Mode::kSparse);
}

// Earlier releases take a bool for each of these two.
inline void SetHF32Mode(bool enable) { npulens::write_cube_registers().hf32 = enable; }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool tiesAway) { npulens::write_cube_registers().hf32_ties_away = tiesAway; }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// The order in which Mmad visits the fractals of its result changes no value.
inline void SetMMColumnMajor() { npulens::set_register(); }
inline void SetMMRowMajor() { npulens::set_register(); }
inline void SetMMLayoutTransform(bool) { npulens::set_register(); }

}  // namespace AscendC
