// Small pieces that the validation kernels share.
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

// The rows of a product's base block: as many as L0C holds beside 256 columns. An Ascend 950 takes 256.
#ifndef BASE_M
#define BASE_M 128
#endif

template <typename T>
__aicore__ inline GlobalTensor<T> Global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

template <HardEvent event>
__aicore__ inline void HandOver(int32_t id) {
  SetFlag<event>(id);
  WaitFlag<event>(id);
}

__aicore__ inline uint32_t Least(uint32_t a, uint32_t b) { return a < b ? a : b; }

// One of `parts` near-equal shares of `total`; the first ones take the remainder.
struct Share {
  __aicore__ Share(uint32_t total, uint32_t parts, uint32_t part)
      : first(total / parts * part + Least(part, total % parts)),
        count(total / parts + (part < total % parts)) {}
  uint32_t first, count;
};

// Gives the buffers of a load, compute, store pipeline to their first users, and takes them back at the end.
struct PipelineBuffers {
  __aicore__ explicit PipelineBuffers(uint32_t count) : count(count) {
    for (uint32_t id = 0; id < count; ++id) {
      SetFlag<HardEvent::V_MTE2>(id);
      SetFlag<HardEvent::MTE3_V>(id);
    }
  }
  __aicore__ ~PipelineBuffers() {
    for (uint32_t id = 0; id < count; ++id) {
      WaitFlag<HardEvent::V_MTE2>(id);
      WaitFlag<HardEvent::MTE3_V>(id);
    }
  }

  template <typename Load, typename Compute, typename Store>
  __aicore__ void Run(int32_t id, Load load, Compute compute, Store store) const {
    WaitFlag<HardEvent::V_MTE2>(id);
    load();
    HandOver<HardEvent::MTE2_V>(id);
    WaitFlag<HardEvent::MTE3_V>(id);
    compute();
    SetFlag<HardEvent::V_MTE2>(id);
    HandOver<HardEvent::V_MTE3>(id);
    store();
    SetFlag<HardEvent::MTE3_V>(id);
  }

  uint32_t count;
};
