// The tensor API: Copy and Mmad, on tensors whose layouts say what the basic API takes as parameters.
#pragma once

#if defined(__NPU_ARCH__) && __NPU_ARCH__ != 3510
#error "The tensor API needs --npu-arch=dav-3510."
#endif

#include "kernel_operator.h"
#include "tensor_api/view.h"

namespace AscendC::Te {

enum class RoundMode { DEFAULT, HYBRID };
enum DualDstMode { DUAL_DST_DISABLE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N };
enum class MmadType { NORMAL, MX };

struct CopyL0C2UBTrait {
  constexpr CopyL0C2UBTrait(RoundMode rounding = RoundMode::DEFAULT, bool relu = false, bool split = false,
                            DualDstMode halves = DUAL_DST_DISABLE)
      : roundMode(rounding), enableRelu(relu), enableChannelSplit(split), dualDstCtl(halves) {}
  RoundMode roundMode;
  bool enableRelu, enableChannelSplit;
  DualDstMode dualDstCtl;
};
using CopyL0C2GMTrait = CopyL0C2UBTrait;

struct FixpipeParams {
  constexpr FixpipeParams(uint8_t flag = 0, bool subBlock = false) : unitFlag(flag), subBlockId(subBlock) {}
  uint8_t unitFlag;
  bool subBlockId;
};

template <class T>
struct Img2ColParams : npulens::Filter {
  uint16_t mExtension = 0, kExtension = 0;
  uint8_t padList[PAD_SIZE] = {};
  bool filterSizeW = false, filterSizeH = false, transpose = false, fMatrixCtrl = false;
  T padValue{};
};

struct MmadTrait {
  constexpr MmadTrait(int32_t offset = 0, bool aligned = false, bool fromBiasTable = false,
                      bool noGemv = true, MmadType type = MmadType::NORMAL)
      : fmOffset(offset),
        kDirectionAlign(aligned),
        cmatrixSource(fromBiasTable),
        disableGemv(noGemv),
        mmadType(type) {}
  int32_t fmOffset;
  bool kDirectionAlign, cmatrixSource, disableGemv;
  MmadType mmadType;
};

struct MmadParams {
  MmadParams() = default;
  constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t flag, bool fromZero)
      : m(rows), n(columns), k(depth), unitFlag(flag), cmatrixInitVal(fromZero) {}
  uint16_t m = 0, n = 0, k = 0;
  uint8_t unitFlag = 0;
  bool cmatrixInitVal = false;
};

template <class Trait>
struct DefaultTrait {
  using TraitType = Trait;
  static constexpr Trait value{};
};

#define NPULENS_PATH(Name, From, To) \
  struct Name {                      \
    using Source = Location::From;   \
    using Target = Location::To;     \
  };                                 \
  using Name##TraitDefault = DefaultTrait<CopyL0C2UBTrait>;
NPULENS_PATH(CopyGM2L1, GM, L1)
NPULENS_PATH(CopyGM2UB, GM, UB)
NPULENS_PATH(CopyUB2GM, UB, GM)
NPULENS_PATH(CopyUB2L1, UB, L1)
NPULENS_PATH(CopyL12UB, L1, UB)
NPULENS_PATH(CopyL12L0A, L1, L0A)
NPULENS_PATH(CopyL12L0B, L1, L0B)
NPULENS_PATH(CopyL12L0ScaleA, L1, L0ScaleA)
NPULENS_PATH(CopyL12L0ScaleB, L1, L0ScaleB)
NPULENS_PATH(CopyL12BT, L1, BIAS)
NPULENS_PATH(CopyL12FB, L1, FIXBUF)
NPULENS_PATH(CopyL0C2GM, L0C, GM)
NPULENS_PATH(CopyL0C2UB, L0C, UB)
#undef NPULENS_PATH

struct MmadOperation {};
using MmadTraitDefault = DefaultTrait<MmadTrait>;

// An operation, its settings and its parameters.
template <class Operation, class Trait, class Params>
struct Atom {
  Params params{};

  template <class Given>
  constexpr Atom<Operation, Trait, Given> with(const Given& given) const {
    return {given};
  }
};

template <class Path, class Trait = CopyL0C2UBTraitDefault>
constexpr Atom<Path, Trait, FixpipeParams> MakeCopy(const Path&, const Trait& = {}) {
  return {};
}
template <class Trait = MmadTraitDefault>
constexpr Atom<MmadOperation, Trait, MmadParams> MakeMmad(const MmadOperation&, const Trait& = {}) {
  return {};
}

// Out of L0C, `quant` is one parameter for all columns, or a tensor of them in L1.
template <class Path, class Trait, class Params, class Dst, class Src, class Quant = std::nullptr_t>
void Copy(const Atom<Path, Trait, Params>& atom, const Dst& dst, const Src& src,
          const Quant& quant = nullptr) {
  const npulens::MatrixView target = npulens::te::view_of(dst), source = npulens::te::view_of(src);
  npulens::require_place("The source of this Copy", source.place, Path::Source::kMemory, 1);
  npulens::require_place("The destination of this Copy", target.place, Path::Target::kMemory, 1);
  const Params& params = atom.params;
  if constexpr (std::is_same_v<typename Path::Source, Location::L0C>) {
    using npulens::Scaling;
    constexpr bool is_hybrid = Trait::value.roundMode == RoundMode::HYBRID;
    npulens::ResultMove move{};
    move.relu = Trait::value.enableRelu, move.splits_channels = Trait::value.enableChannelSplit;
    move.split = npulens::Split(Trait::value.dualDstCtl);
    move.unit_flag = params.unitFlag, move.sub_block = params.subBlockId;
    if constexpr (std::is_integral_v<Quant>) move.quant_word = quant;
    if constexpr (std::is_class_v<Quant>)
      npulens::store_matrix(target, source, move, Scaling::kPerColumn, is_hybrid, quant.Data().place);
    else
      npulens::store_matrix(target, source, move,
                            std::is_integral_v<Quant> ? Scaling::kScalar : Scaling::kNone, is_hybrid, {});
  } else if constexpr (std::is_base_of_v<npulens::Filter, Params>) {
    SetLoadDataPaddingValue(params.padValue);
    npulens::load_image(
        target, source, params.padList, params, {params.kExtension, params.mExtension},
        {0, params.transpose, false, params.filterSizeW, params.filterSizeH, params.fMatrixCtrl});
  } else {
    npulens::copy_matrix(target, source);
  }
}

template <class Trait, class Dst, class Left, class Right, class... Bias>
void Mmad(const Atom<MmadOperation, Trait, MmadParams>& atom, const Dst& dst, const Left& fm,
          const Right& filter, const Bias&... bias) {
  using npulens::te::view_of;
  const MmadParams& given = atom.params;
  AscendC::MmadParams params(given.m, given.n, given.k, given.unitFlag, Trait::value.cmatrixSource,
                             given.cmatrixInitVal);
  params.disableGemv = Trait::value.disableGemv;
  const npulens::TypedPlace start[] = {view_of(bias)..., {}};
  npulens::mmad(view_of(dst), view_of(fm), view_of(filter), params, sizeof...(Bias) ? start : nullptr,
                Trait::value.mmadType == MmadType::MX ? npulens::Mode::kMx : npulens::Mode::kNone);
}

}  // namespace AscendC::Te
