#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"
#include "pick_tiling.h"

template <typename T, int MODE>
__global__ __aicore__ void pick(GM_ADDR xs, GM_ADDR count, GM_ADDR bias, GM_ADDR y, GM_ADDR workspace,
                                GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(PickTiling);
  GET_TILING_DATA(data, tiling);
  AscendC::SetSysWorkspace(workspace);
  if (!GetSysWorkSpacePtr()) return;
  AscendC::GlobalTensor<T> x, counts, biases, out;
  x.SetGlobalBuffer(AscendC::ListTensorDesc(xs).GetDataPtr<T>(data.which));
  counts.SetGlobalBuffer((__gm__ T*)count);
  biases.SetGlobalBuffer((__gm__ T*)bias);
  out.SetGlobalBuffer((__gm__ T*)y);
  for (int i = 0; i < counts.GetValue(0); ++i)
    out.SetValue(i, x.GetValue(i) + data.extra + (MODE == 7 ? biases.GetValue(0) : 0));
}
