// Matmul: the typed face of npulens::matmul::Object.
#pragma once

#include "highlevel/matmul/callbacks.h"
#include "highlevel/matmul/object.h"
#include "kernel_operator.h"
#include "npulens/cube.h"

namespace AscendC {

namespace Impl::Detail {

#define NPULENS_POLICY(Name, part, halves)                             \
  template <const auto&, class...>                                     \
  struct Name {                                                        \
    static constexpr auto kTriangle = npulens::matmul::Triangle::part; \
    static constexpr auto kSplit = npulens::Split::halves;             \
  };
NPULENS_POLICY(MatmulPolicy, kNone, kNone)
NPULENS_POLICY(NBuffer33MatmulPolicy, kNone, kNone)
NPULENS_POLICY(TrianUpperMatmulPolicy, kUpper, kNone)
NPULENS_POLICY(TrianLowerMatmulPolicy, kLower, kNone)
#if __NPU_ARCH__ == 3510
NPULENS_POLICY(MatmulWithScalePolicy, kNone, kNone)
NPULENS_POLICY(SplitMMatmulPolicy, kNone, kRows)
NPULENS_POLICY(SplitNMatmulPolicy, kNone, kColumns)
#endif
#undef NPULENS_POLICY

}  // namespace Impl::Detail

}  // namespace AscendC

namespace npulens::matmul {

#if __NPU_ARCH__ == 3510 && ENABLE_CV_COMM_VIA_SSBUF
constexpr bool kUsesSsbuffer = true;
#else
constexpr bool kUsesSsbuffer = false;
#endif

template <class Type>
constexpr MatrixKind kind_of() {
  return {memory_at(Type::pos), Type::format, dtype_of<typename Type::T>(), Type::layout, Type::ibShare};
}

template <class Type>
constexpr MatrixKind kind_of_scales() {
  if constexpr (Type::hasScales)
    return {memory_at(Type::scalePosition), Type::scaleFormat, DType::kUint16, LayoutMode::NONE, false};
  else
    return {};
}

template <class A, class B>
constexpr bool can_multiply() {
  using T = typename A::T;
  using U = typename B::T;
#if __NPU_ARCH__ == 3510
  const bool fp8 = is_one_of<T, fp8_e4m3fn_t, fp8_e5m2_t> && is_one_of<U, fp8_e4m3fn_t, fp8_e5m2_t>;
  const bool fp4 = is_one_of<T, fp4x2_e2m1_t, fp4x2_e1m2_t> && is_one_of<U, fp4x2_e2m1_t, fp4x2_e1m2_t>;
  if (A::hasScales || B::hasScales) return A::hasScales && B::hasScales && (fp8 || fp4);
  return fp8 || (std::is_same_v<T, U> && is_one_of<T, half, bfloat16_t, float, int8_t, hifloat8_t>);
#else
  return !A::hasScales && std::is_same_v<T, U> && is_one_of<T, half, bfloat16_t, float, int8_t, int4b_t>;
#endif
}

constexpr MatmulApiStaticTiling as_static_tiling(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling as_static_tiling(const MatmulConfig& config) {
  MatmulApiStaticTiling tiling;
  tiling.cfg = config;
  return tiling;
}

constexpr Reply reply_for(bool sync, bool waits_later) {
  return sync ? Reply::kAwaited : waits_later ? Reply::kLater : Reply::kNone;
}

}  // namespace npulens::matmul

#define MATMUL_POLICY_DEFAULT_OF(DEFAULT) \
  template <const auto&, class...>        \
  class MATMUL_POLICY = AscendC::Impl::Detail::DEFAULT

namespace AscendC {

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,
          class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
class Matmul : public npulens::matmul::Object {
  using SrcAT = typename A_TYPE::T;
  using SrcBT = typename B_TYPE::T;
  using DstT = typename C_TYPE::T;
  using BiasT = typename BIAS_TYPE::T;
  using Reply = npulens::matmul::Reply;
  using Side = npulens::matmul::Side;
  using Policy = MATMUL_POLICY<MM_CFG, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CB>;
  static_assert(
      npulens::matmul::can_multiply<A_TYPE, B_TYPE>(),
      "A and B of a Matmul are both half, bfloat16_t, float or int8_t; on dav-2201 also int4b_t; on "
      "dav-3510 also hifloat8_t or fp8, and with scales fp8 or fp4.");

  static constexpr npulens::matmul::Kind kKind{npulens::matmul::kind_of<A_TYPE>(),
                                               npulens::matmul::kind_of<B_TYPE>(),
                                               npulens::matmul::kind_of<C_TYPE>(),
                                               npulens::matmul::kind_of<BIAS_TYPE>(),
                                               npulens::matmul::kind_of_scales<A_TYPE>(),
                                               npulens::matmul::kind_of_scales<B_TYPE>(),
                                               npulens::matmul::as_static_tiling(MM_CFG),
                                               B_TYPE::isSparse,
                                               Policy::kTriangle,
                                               Policy::kSplit,
                                               MM_CB::DataCopyOutPtr,
                                               MM_CB::CopyA1Ptr,
                                               MM_CB::CopyB1Ptr,
                                               npulens::matmul::kUsesSsbuffer};

 public:
  Matmul() : Object(kKind) {}

  // `Tensor` is GlobalTensor or LocalTensor throughout.
  template <template <class> class Tensor>
  void SetTensorA(const Tensor<SrcAT>& a, bool isTranspose = false) {
    set(Side::kA, a, isTranspose);
  }
  template <template <class> class Tensor>
  void SetTensorB(const Tensor<SrcBT>& b, bool isTranspose = false) {
    set(Side::kB, b, isTranspose);
  }
  template <template <class> class Tensor>
  void SetTensorScaleA(const Tensor<fp8_e8m0_t>& scales, bool isTranspose = false) {
    set(Side::kScalesA, scales, isTranspose);
  }
  template <template <class> class Tensor>
  void SetTensorScaleB(const Tensor<fp8_e8m0_t>& scales, bool isTranspose = true) {
    set(Side::kScalesB, scales, isTranspose);
  }
  template <template <class> class Tensor>
  void SetBias(const Tensor<BiasT>& bias) {
    set(Side::kBias, bias);
  }
  template <template <class> class Tensor>
  void SetQuantVector(const Tensor<uint64_t>& scales) {
    set(Side::kQuantVector, scales);
  }
  void SetSparseIndex(const GlobalTensor<uint8_t>& index) { problem_.sparse_index = index.place(); }

  template <class T>
  void SetWorkspace(const GlobalTensor<T>& workspace) {
    workspace_ = workspace.place();
  }
  template <class T>
  void SetWorkspace(const T* workspace, int) {
    workspace_ = workspace;
  }
  void SetLocalWorkspace(const LocalTensor<uint8_t>& workspace) {
    npulens::CubeRegisters& registers = npulens::core_state<npulens::CubeRegisters>();
    registers.relay = workspace.place(), registers.relay_bytes = workspace.GetSize();
  }

  template <bool sync = true>
  bool Iterate(bool enPartialSum = false) {
    return iterate(sync, enPartialSum);
  }
  template <bool sync = true, class T>
  bool Iterate(bool enPartialSum, const LocalTensor<T>& l0c) {
    return iterate(sync, enPartialSum, l0c.place());
  }

  template <bool sync = true, template <class> class Tensor>
  void GetTensorC(const Tensor<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false) {
    fetch_tile(sync ? Reply::kAwaited : Reply::kLater, {c.place(), enAtomic, enSequentialWrite});
  }
  template <bool sync = true>
  void GetTensorC(const GlobalTensor<DstT>& gm, const LocalTensor<DstT>& ub, uint8_t enAtomic = 0,
                  bool enSequentialWrite = false) {
    fetch_tile(Reply::kAwaited, {gm.place(), enAtomic, enSequentialWrite}, ub.place());
  }
  template <bool sync = true>
  GlobalTensor<DstT> GetTensorC(uint8_t = 0, bool = false) {
    return global(next_buffered_tile());
  }
  void AsyncGetTensorC(const LocalTensor<DstT>& c) { GetTensorC<false>(c, 0, true); }

  template <bool sync = true, template <class> class Tensor>
  void IterateAll(const Tensor<DstT>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                  bool waitIterateAll = false, bool fakeMsg = false) {
    iterate_all(npulens::matmul::reply_for(sync, waitIterateAll), {c.place(), enAtomic, enSequentialWrite},
                !fakeMsg);
  }

  // The cube-only form takes (c, enPartialSum, enAtomic, ...) where the mix form has (c, batchA, batchB,
  // ...).
  template <bool sync = true, bool waitIterateBatch = false, template <class> class Tensor, class Second>
  void IterateBatch(const Tensor<DstT>& c, Second second, uint32_t third, bool enSequentialWrite,
                    uint32_t strideA = 0, uint32_t strideB = 0, uint32_t /* strideC */ = 0,
                    bool enPartialSum = false, uint8_t enAtomic = 0) {
    npulens::matmul::Batches batches{uint32_t(second), third, strideA, strideB};
    if (std::is_same_v<Second, bool> || !second) {
      batches.a_count = batches_.a_count, batches.b_count = batches_.b_count;
      enPartialSum = second, enAtomic = third;
    }
    iterate_batches(npulens::matmul::reply_for(sync, waitIterateBatch),
                    {c.place(), enAtomic, enSequentialWrite}, batches, 1, enPartialSum);
  }
  template <bool sync = true, bool waitIterateBatch = false>
  void IterateNBatch(uint32_t rounds, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                     uint32_t strideA = 0, uint32_t strideB = 0, uint32_t /* strideC */ = 0) {
    iterate_batches(npulens::matmul::reply_for(sync, waitIterateBatch), {workspace_, 0, enSequentialWrite},
                    {batchA, batchB, strideA, strideB}, rounds, false);
  }
  template <bool sync = true>
  GlobalTensor<DstT> GetBatchTensorC(uint32_t batchA, uint32_t batchB, bool = false) {
    return global(next_batch_round({batchA, batchB}));
  }
  template <bool sync = true>
  void GetBatchTensorC(const LocalTensor<DstT>& c, uint32_t batchA, uint32_t batchB, bool = false) {
    next_batch_round({batchA, batchB}, c.place());
  }
  template <bool sync = true, class... Arguments>
  auto GetBatchC(const Arguments&... arguments) {
    return GetBatchTensorC<sync>(arguments...);
  }

 private:
  template <class Tensor>
  void set(Side side, const Tensor& tensor, bool transposed = false) {
    set_input(side, tensor.place(), npulens::bytes_in<typename Tensor::PrimType>(tensor.GetSize()),
              transposed);
  }
  static GlobalTensor<DstT> global(npulens::Place place) {
    GlobalTensor<DstT> tensor;
    tensor.SetGlobalBuffer(place.as<DstT>());
    return tensor;
  }
};

// The object that a cube core drives itself. A Matmul is one too until REGIST_MATMUL_OBJ has it served.
template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,
          class MM_CB = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
using MatmulImpl = Matmul<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;

}  // namespace AscendC

namespace matmul {
using namespace AscendC;
}

#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) ::npulens::matmul::Service(false).enrol(__VA_ARGS__)
#else
#define NPULENS_SERVE(name, ...)         \
  ::npulens::matmul::Service name(true); \
  if (name.enrol(__VA_ARGS__)) return
#define NPULENS_SERVICE_AT(line) npulens_service_##line
#define NPULENS_SERVE_AT(line, ...) NPULENS_SERVE(NPULENS_SERVICE_AT(line), __VA_ARGS__)
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) NPULENS_SERVE_AT(__LINE__, __VA_ARGS__)
#endif
