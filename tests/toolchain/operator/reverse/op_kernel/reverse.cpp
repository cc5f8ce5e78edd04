#include "kernel_operator.h"
#include "simt_api/asc_simt.h"

__simt_vf__ inline void mirror(__gm__ DTYPE_X* x, __gm__ DTYPE_Y* y) {
  extern __ubuf__ DTYPE_X staged[];
  staged[threadIdx.x] = x[threadIdx.x];
  asc_syncthreads();
  y[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

extern "C" __global__ __vector__ void reverse(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  asc_vf_call<mirror>(dim3(*(__gm__ uint32_t*)tiling), (__gm__ DTYPE_X*)x, (__gm__ DTYPE_Y*)y);
}
