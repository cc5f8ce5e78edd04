"""Random matrices whose products are exact, the bytes that a kernel takes them in, and Matmul tilings."""

import numpy as np
from ml_dtypes import float4_e2m1fn

FIELDS = """usedCoreNum M N Ka Kb singleCoreM singleCoreN singleCoreK baseM baseN baseK depthA1 depthB1 stepM
stepN isBias transLength iterateOrder shareMode shareL1Size shareL0CSize shareUbSize batchM batchN
singleBatchM singleBatchN stepKa stepKb depthAL1CacheUB depthBL1CacheUB dbL0A dbL0B dbL0C AB AS AN AG AD
BB BS BN BG BD CB CS CN CG CD BatchNum mxTypePara"""
TILING = np.dtype([(name, np.int32) for name in FIELDS.split()])

RANDOM = np.random.default_rng(5)


def matrix(*shape, dtype=np.float16):
    return RANDOM.integers(-3, 4, shape).astype(np.float32).astype(dtype)


def exact(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def stored(values):
    """Row-major, with two four-bit values to a byte."""
    values = np.ascontiguousarray(values)
    if values.dtype != float4_e2m1fn:
        return values
    codes = values.view(np.uint8)
    return codes[:, ::2] | codes[:, 1::2] << 4


def mx_scales(rows, k):
    """Powers of two, in pairs along K."""
    return RANDOM.integers(125, 130, (rows, -(-k // 64) * 2), dtype=np.uint8)


def scaled_by(values, scales):
    factors = np.repeat(2.0 ** (scales.astype(int) - 127), 32, axis=1)
    return values.astype(np.float64) * factors[:, : values.shape[1]]


def tiling(m, n, k, base=(32, 64, 64), **fields):
    values = {"M": m, "N": n, "Ka": k, "Kb": k, "singleCoreM": m, "singleCoreN": n, "singleCoreK": k}
    values |= dict(zip(("baseM", "baseN", "baseK"), base, strict=True))
    values |= {
        "stepM": 1,
        "stepN": 1,
        "stepKa": 1,
        "stepKb": 1,
        "depthA1": 2,
        "depthB1": 2,
        "dbL0A": 2,
        "dbL0B": 2,
    } | fields
    return np.array(tuple(values.get(name, 0) for name in TILING.names), TILING)
