// SIMT but for its maths: starting threads from a hybrid kernel, and the older spellings in AscendC::Simt.
#pragma once

#include "basic/debug.h"
#include "simt/atomics.h"
#include "simt/memory.h"

#define LAUNCH_BOUND(threads) __launch_bounds__(threads)
#define __align__(bytes) __attribute__((aligned(bytes)))

using namespace npulens::simt::built_in;

namespace npulens::simt {

template <auto function, class = decltype(function)>
struct Caller;

// The arguments become the parameters' types once, on the scalar unit.
template <auto function, class... Parameters>
struct Caller<function, void (*)(Parameters...)> {
  static void call(dim3 shape, Parameters... arguments) {
    call_function(shape, body_of([=]() mutable { function(arguments...); }));
  }
};

}  // namespace npulens::simt

template <auto function, class... Arguments>
void asc_vf_call(dim3 threads, Arguments&&... arguments) {
  npulens::simt::Caller<function>::call(threads, arguments...);
}

[[noreturn]] inline void __trap() { npulens::fail_launch("The kernel called __trap()."); }

namespace cce {
using ::dim3;
}

namespace AscendC::Simt {

using Dim3 = ::dim3;

template <auto function, class... Arguments>
void VF_CALL(Dim3 threads, Arguments&&... arguments) {
  npulens::simt::Caller<function>::call(threads, arguments...);
}

#define NPULENS_ALONG_AXIS(Name, variable)                \
  template <int32_t axis = 0>                             \
  uint32_t Name() {                                       \
    const dim3& all = npulens::simt::built_in::variable;  \
    return axis == 0 ? all.x : axis == 1 ? all.y : all.z; \
  }
NPULENS_ALONG_AXIS(GetThreadIdx, threadIdx)
NPULENS_ALONG_AXIS(GetThreadNum, blockDim)
#undef NPULENS_ALONG_AXIS

inline uint32_t GetBlockIdx() { return npulens::simt::built_in::blockIdx.x; }
inline uint32_t GetBlockNum() { return npulens::simt::built_in::gridDim.x; }
constexpr int32_t GetWarpSize() { return npulens::simt::kWarpLanes; }

inline void ThreadBarrier() { asc_syncthreads(); }
inline void ThreadFence() { asc_threadfence(); }

inline uint32_t WarpActiveMask() { return asc_activemask(); }
inline uint32_t WarpBallotSync(int32_t predicate) { return asc_ballot(predicate); }
inline int32_t WarpAllSync(int32_t predicate) { return asc_all(predicate); }
inline int32_t WarpAnySync(int32_t predicate) { return asc_any(predicate); }

#define NPULENS_OLDER(Name, function)  \
  template <class T, class... Rest>    \
  T Name(T value, Rest... rest) {      \
    return ::function(value, rest...); \
  }
NPULENS_OLDER(WarpShflSync, asc_shfl)
NPULENS_OLDER(WarpShflUpSync, asc_shfl_up)
NPULENS_OLDER(WarpShflDownSync, asc_shfl_down)
NPULENS_OLDER(WarpShflXorSync, asc_shfl_xor)
NPULENS_OLDER(WarpReduceAddSync, asc_reduce_add)
NPULENS_OLDER(WarpReduceMaxSync, asc_reduce_max)
NPULENS_OLDER(WarpReduceMinSync, asc_reduce_min)
#undef NPULENS_OLDER

#define NPULENS_OLDER(name, Operation)                         \
  template <class T, class... Values>                          \
  T Atomic##Operation(volatile T* address, Values... values) { \
    return ::asc_atomic_##name(address, values...);            \
  }
NPULENS_EACH_ATOMIC(NPULENS_OLDER)
NPULENS_OLDER(cas, Cas)
#undef NPULENS_OLDER

}  // namespace AscendC::Simt
