// The names that the calls had as AscendC::MicroAPI, which most published kernels use.
#pragma once

#include "reg/arithmetic.h"
#include "reg/cast.h"
#include "reg/lanes.h"
#include "reg/masks.h"
#include "reg/unaligned.h"

namespace npulens::reg {

// Calls on tensors have some of the same names.
template <class... Arguments>
using IfAnyRegister =
    std::enable_if_t<((kIsVector<std::decay_t<Arguments>> ||
                       is_one_of<std::decay_t<Arguments>, AscendC::Reg::MaskReg, AscendC::Reg::UnalignReg>) ||
                      ...),
                     int>;

template <class First, class...>
constexpr bool kStartsWithPointer = std::is_pointer_v<std::decay_t<First>>;

}  // namespace npulens::reg

namespace AscendC::Reg {

// Template arguments are up to three types and then modes, and a pack cannot hold both.
#define NPULENS_FORWARD(name, load, store, parameters, ...)              \
  template <NPULENS_UNWRAP parameters auto... modes, class... Arguments, \
            npulens::reg::IfAnyRegister<Arguments...> = 0>               \
  NPULENS_INLINE void name(Arguments&&... arguments) {                   \
    if constexpr (npulens::reg::kStartsWithPointer<Arguments...>)        \
      Reg::store<__VA_ARGS__ modes...>(arguments...);                    \
    else                                                                 \
      Reg::load<__VA_ARGS__ modes...>(arguments...);                     \
  }
#define NPULENS_BY_DIRECTION(name, load, store)                    \
  NPULENS_FORWARD(name, load, store, (), )                         \
  NPULENS_FORWARD(name, load, store, (class T, ), T, )             \
  NPULENS_FORWARD(name, load, store, (class T, class U, ), T, U, ) \
  NPULENS_FORWARD(name, load, store, (class T, class U, class V, ), T, U, V, )
#define NPULENS_RENAMED(name, call) NPULENS_BY_DIRECTION(name, call, call)

NPULENS_BY_DIRECTION(DataCopy, LoadAlign, StoreAlign)
NPULENS_BY_DIRECTION(DataCopyUnAlign, LoadUnAlign, StoreUnAlign)
NPULENS_RENAMED(DataCopyUnAlignPre, LoadUnAlignPre)
NPULENS_RENAMED(DataCopyUnAlignPost, StoreUnAlignPost)
NPULENS_RENAMED(DataCopyGather, Gather)
NPULENS_RENAMED(DataCopyGatherB, GatherB)
NPULENS_RENAMED(DataCopyScatter, Scatter)
NPULENS_RENAMED(Copy, Move)
NPULENS_RENAMED(CompareScalar, Compares)
NPULENS_RENAMED(GatherMask, Squeeze)
NPULENS_RENAMED(PrefixSum, Unsqueeze)
NPULENS_RENAMED(AddCarryOut, Add)
NPULENS_RENAMED(AddCarryOuts, AddC)
NPULENS_RENAMED(SubCarryOut, Sub)
NPULENS_RENAMED(SubCarryOuts, SubC)
NPULENS_RENAMED(FusedAbsSub, AbsSub)
NPULENS_RENAMED(FusedExpSub, ExpSub)
NPULENS_RENAMED(FusedMulDstAdd, MulDstAdd)
NPULENS_RENAMED(FusedMulsCast, MulsCast)
NPULENS_RENAMED(MaskAnd, And)
NPULENS_RENAMED(MaskOr, Or)
NPULENS_RENAMED(MaskXor, Xor)
NPULENS_RENAMED(MaskNot, Not)
NPULENS_RENAMED(MaskMov, Move)
NPULENS_RENAMED(MaskSel, Select)
NPULENS_RENAMED(MaskPack, Pack)
NPULENS_RENAMED(MaskUnPack, UnPack)
NPULENS_RENAMED(MaskInterleave, Interleave)
NPULENS_RENAMED(MaskDeInterleave, DeInterleave)

#undef NPULENS_RENAMED
#undef NPULENS_BY_DIRECTION
#undef NPULENS_FORWARD

}  // namespace AscendC::Reg
