#include "kernel_operator.h"

using namespace AscendC;

template <class T, bool scales>
__aicore__ inline void Process(GM_ADDR x, GM_ADDR y, GM_ADDR z, const AxpyTiling& tiling) {
  GlobalTensor<T> xGm, yGm, zGm;
  xGm.SetGlobalBuffer((__gm__ T*)x);
  yGm.SetGlobalBuffer((__gm__ T*)y);
  zGm.SetGlobalBuffer((__gm__ T*)z);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> inputs;
  TQue<TPosition::VECOUT, 1> results;
  const uint32_t tile = tiling.tileLength;
  pipe.InitBuffer(inputs, 2, 2 * tile * sizeof(T));
  pipe.InitBuffer(results, 2, tile * sizeof(T));

  const uint32_t first = GetBlockIdx() * tiling.blockLength;
  const uint32_t end =
      tiling.length - first < tiling.blockLength ? tiling.length : first + tiling.blockLength;
  for (uint32_t offset = first; offset < end; offset += tile) {
    const uint32_t count = end - offset < tile ? end - offset : tile;
    const DataCopyExtParams copy{1, uint32_t(count * sizeof(T)), 0, 0, 0};
    LocalTensor<T> in = inputs.AllocTensor<T>();
    DataCopyPad(in, xGm[offset], copy, DataCopyPadExtParams<T>{});
    DataCopyPad(in[tile], yGm[offset], copy, DataCopyPadExtParams<T>{});
    inputs.EnQue(in);

    in = inputs.DeQue<T>();
    LocalTensor<T> out = results.AllocTensor<T>();
    if constexpr (scales) {
      Muls(in, in, T(tiling.alpha), count);
      PipeBarrier<PIPE_V>();
    }
    Add(out, in, in[tile], count);
    results.EnQue(out);
    inputs.FreeTensor(in);

    out = results.DeQue<T>();
    DataCopyPad(zGm[offset], out, copy);
    results.FreeTensor(out);
  }
}

extern "C" __global__ __aicore__ void axpy(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace,
                                           GM_ADDR tiling) {
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(1)) {
    Process<DTYPE_X, false>(x, y, z, data);
  } else if (TILING_KEY_IS(2)) {
    Process<DTYPE_X, true>(x, y, z, data);
  }
}
