// Results on their way out of L0C: Fixpipe, the DataCopy that does the same, and their registers.
#pragma once

#include "npulens/cube.h"

namespace AscendC {

#define NPULENS_FIXPIPE(Target)                                                                         \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>                              \
  void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params) {      \
    npulens::fixpipe(npulens::typed_place(dst), npulens::typed_place(src), config.format, params);      \
  }                                                                                                     \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, class S = uint64_t>          \
  void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace,    \
               const FixpipeParamsV220& params) {                                                       \
    static_assert(std::is_same_v<PrimT<S>, uint64_t>, "Quantisation parameters are uint64_t.");         \
    npulens::fixpipe(npulens::typed_place(dst), npulens::typed_place(src), cbufWorkspace.place(),       \
                     config.format, params);                                                            \
  }                                                                                                     \
  template <class T, class U>                                                                           \
  void DataCopy(const Target<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params) { \
    npulens::fixpipe(npulens::typed_place(dst), npulens::typed_place(src), params);                     \
  }
NPULENS_FIXPIPE(GlobalTensor)
NPULENS_FIXPIPE(LocalTensor)
#undef NPULENS_FIXPIPE

// With `isUnitFlag`, a tensor in L0C only asks for the unit flags to be cleared.
template <class T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& quantPre, bool /*isUnitFlag*/ = false) {
  static_assert(!setRelu, "dav-2201 has no per-column ReLU parameters.");
  npulens::write_cube_registers().quant_words = quantPre.place();
}
template <class T>
void SetFixPipeConfig(const LocalTensor<T>& /*reluPre*/, const LocalTensor<T>& quantPre,
                      bool isUnitFlag = false) {
  SetFixPipeConfig(quantPre, isUnitFlag);
}

inline void SetFixpipePreQuantFlag(uint64_t word) { npulens::write_cube_registers().quant_word = word; }

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride) {
  npulens::CubeRegisters& registers = npulens::write_cube_registers();
  registers.nd_count = ndNum;
  registers.nd_source_stride = srcNdStride;
  registers.nd_target_stride = dstNdStride;
}

}  // namespace AscendC
