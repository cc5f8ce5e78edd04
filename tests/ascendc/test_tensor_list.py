"""Reading a list of tensors from its description in GM."""

import numpy as np
from kernels import Kernels

KERNELS = Kernels("""
#include "kernel_operator_list_tensor_intf.h"
using namespace AscendC;

__global__ __vector__ void describe(GM_ADDR words, int index, uint64_t* found) {
  const ListTensorDesc list(words);
  uint64_t shape[8];
  TensorDesc<float> tensor;
  tensor.SetShapeAddr(shape);
  list.GetDesc(tensor, index);
  found[0] = list.GetSize(), found[1] = tensor.GetIndex(), found[2] = uint64_t(tensor.GetDataPtr());
  found[3] = tensor.GetDataObj().GetSize(), found[4] = tensor.GetShape(tensor.GetDim() - 1);
}
""")
WORDS = np.uint64([8 * 9, 1, 40, 1 << 32, 0, 2 << 32 | 3, 2, 3, 7, 0x1000, 0x2000, 0x3000])


def describe(index, **options):
    return KERNELS.run("describe", {"words": WORDS, "index": index}, {"found": (np.uint64, 5)}, **options)


def test_tensors_may_differ_in_their_dimensions():
    assert describe(0)["found"].tolist() == [3, 0, 0x1000, 40, 40]
    assert describe(2)["found"].tolist() == [3, 2, 0x3000, 42, 7]


def test_an_index_past_the_end_is_a_fault():
    assert "tensor 3 of a list that holds 3" in describe(3, may_fault=True).fault.message
