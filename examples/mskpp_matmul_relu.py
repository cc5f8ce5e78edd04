"""relu(a @ b): a cube core multiplies blocks, and a vector core finishes each one behind it.

python examples/mskpp_matmul_relu.py      prints a summary, and writes an MSKPP folder with a trace
"""

from itertools import cycle, product

from mskpp import Chip, Core, Tensor, mmad, vconv, vrelu

M, K, N, BLOCK = 512, 1024, 512, 128


def ping_pong(memory, **declared):
    return cycle([Tensor(memory, **declared), Tensor(memory, **declared)])


with Chip("Ascend910B1", summary=True) as chip:
    chip.enable_trace()
    chip.enable_metrics()
    a = Tensor("GM", "BF16", [M, K], format="ND")
    b = Tensor("GM", "BF16", [K, N], format="ND")
    products = Tensor("GM", "FP32", [M, N], format="ND")
    out = Tensor("GM", "BF16", [M, N], format="ND")
    blocks = list(product(*([slice(at, at + BLOCK) for at in range(0, size, BLOCK)] for size in (M, N))))

    with Core("aic0"):
        staging, lefts, rights = ping_pong("L1", format="NZ"), ping_pong("L0A"), ping_pong("L0B")
        sums = ping_pong("L0C", dtype="FP32", size=[BLOCK, BLOCK], format="NZ")
        for (rows, columns), total in zip(blocks, sums, strict=False):
            for k in range(0, K, BLOCK):
                left, right = next(lefts), next(rights)
                for operand, source in ((left, a[rows, k : k + BLOCK]), (right, b[k : k + BLOCK, columns])):
                    staged = next(staging)
                    staged.load(source)
                    operand.load(staged)
                mmad(left, right, total, is_inited=True)()
            products[rows, columns].load(total)

    with Core("aiv0"):
        wide, narrow = Tensor("UB"), Tensor("UB")
        for block in blocks:
            wide.load(products[block])  # Waits for the cube's store of this block, and for no other.
            vrelu(wide, wide)()
            vconv(wide, narrow, "BF16")()
            out[block].load(narrow)
