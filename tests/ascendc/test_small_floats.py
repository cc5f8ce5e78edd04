import en_dtypes
import ml_dtypes
import numpy as np
import pytest
from kernels import Kernels

FORMATS = {
    "fp8_e4m3fn_t": (ml_dtypes.float8_e4m3fn, 256),
    "fp8_e5m2_t": (ml_dtypes.float8_e5m2, 256),
    "hifloat8_t": (en_dtypes.hifloat8, 256),
    "fp4x2_e2m1_t": (ml_dtypes.float4_e2m1fn, 16),
    "fp4x2_e1m2_t": (en_dtypes.float4_e1m2, 16),
}
KERNELS = Kernels(
    """
template <class T>
__global__ __vector__ void convert(__gm__ float* values, int count, __gm__ T* codes, __gm__ float* back) {
  for (int i = 0; i < count; ++i) back[i] = codes[i] = T(values[i]);
}
""",
    [f"convert<{name}>" for name in FORMATS],
    ["--npu-arch=dav-3510"],
)


@pytest.mark.parametrize("name", FORMATS)
def test_every_number_and_every_tie_rounds_as_the_reference_does(name):
    reference, codes = FORMATS[name]
    exact = np.arange(codes, dtype=np.uint8).view(reference).astype(np.float32)
    exact = np.unique(exact[np.isfinite(exact)])
    ties = (exact[1:] + exact[:-1]) / 2
    near = [np.nextafter(ties, np.float32(towards)) for towards in (-np.inf, np.inf)]
    values = np.concatenate([exact, ties, *near, exact * np.float32(1.3)])
    outputs = {"codes": (np.uint8, len(values)), "back": (np.float32, len(values))}
    ran = KERNELS.run(f"convert<{name}>", {"x": values, "n": len(values)}, outputs, soc="Ascend950PR_9589")
    np.testing.assert_array_equal(ran["back"], values.astype(reference).astype(np.float32))
    np.testing.assert_array_equal(ran["codes"].view(reference).astype(np.float32), ran["back"])
