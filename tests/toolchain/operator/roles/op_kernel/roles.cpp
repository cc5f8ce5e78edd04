#include "kernel_operator_intf.h"
#include "roles_key.h"

template <int MODE>
__global__ __aicore__ void roles(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(Short);
  GET_TILING_DATA(data, tiling);
  if (g_coreType == AscendC::AIC || AscendC::GetBlockIdx()) return;
  AscendC::GlobalTensor<int32_t> out;
  out.SetGlobalBuffer((__gm__ int32_t*)y);
  out.SetValue(0, AscendC::GetSubBlockNum());
  out.SetValue(1, sizeof data);
}
