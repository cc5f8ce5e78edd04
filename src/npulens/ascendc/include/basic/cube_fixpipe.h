// Results on their way out of L0C: Fixpipe, the DataCopy that does the same, and their registers.
#pragma once

#include "npulens/cube.h"

#if __NPU_ARCH__ == 3510
#include "basic/cube_fixpipe_3510.h"
#endif

namespace npulens {

template <const AscendC::FixpipeConfig& config, class T>
ResultMove result_move(const AscendC::FixpipeParamsV220& params) {
  return result_move(config.format, params, dtype_of<AscendC::PrimT<T>>());
}

}  // namespace npulens

namespace AscendC {

#define NPULENS_FIXPIPE(Target)                                                                              \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, class Params = FixpipeParamsV220> \
  void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const Params& params) {                      \
    npulens::fixpipe(npulens::typed_place(dst), npulens::typed_place(src),                                   \
                     npulens::result_move<config, T>(params));                                               \
  }                                                                                                          \
  template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR, class S = uint64_t,               \
            class Params = FixpipeParamsV220>                                                                \
  void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& cbufWorkspace,         \
               const Params& params) {                                                                       \
    static_assert(std::is_same_v<PrimT<S>, uint64_t>, "Quantisation parameters are uint64_t.");              \
    npulens::fixpipe(npulens::typed_place(dst), npulens::typed_place(src), cbufWorkspace.place(),            \
                     npulens::result_move<config, T>(params));                                               \
  }                                                                                                          \
  template <class T, class U>                                                                                \
  void DataCopy(const Target<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params) {      \
    npulens::fixpipe(npulens::typed_place(dst), npulens::typed_place(src),                                   \
                     npulens::result_move(params, npulens::dtype_of<PrimT<T>>()));                           \
  }
NPULENS_FIXPIPE(GlobalTensor)
NPULENS_FIXPIPE(LocalTensor)
#undef NPULENS_FIXPIPE

// With `isUnitFlag`, a tensor in L0C only asks for the unit flags to be cleared.
template <class T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& quantPre, bool /*isUnitFlag*/ = false) {
  static_assert(!setRelu, "There are no per-column ReLU parameters.");
  npulens::write_cube_registers().quant_words = quantPre.place();
}
template <class T>
void SetFixPipeConfig(const LocalTensor<T>& /*reluPre*/, const LocalTensor<T>& quantPre,
                      bool isUnitFlag = false) {
  SetFixPipeConfig(quantPre, isUnitFlag);
}

inline void SetFixpipePreQuantFlag(uint64_t word) { npulens::write_cube_registers().quant_word = word; }

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint32_t dstNdStride) {
  npulens::CubeRegisters& registers = npulens::write_cube_registers();
  registers.nd_count = ndNum;
  registers.nd_source_stride = srcNdStride;
  registers.nd_target_stride = dstNdStride;
}

}  // namespace AscendC
