"""Which tile size suits z = x + y, and is a second set of buffers worth it?

python examples/mskpp_tile_sweep.py
"""

from mskpp import Chip, Core, Tensor, vadd

ELEMENTS, CORES = 1 << 22, 8


def add(tile, buffers):
    x, y, z = (Tensor("GM", "FP16", [CORES, ELEMENTS // CORES], format="ND") for _ in range(3))
    for core in range(CORES):
        with Core(f"aiv{core}"):
            # A Tensor is a buffer: it is not loaded again until its readers are done.
            sets = [(Tensor("UB"), Tensor("UB"), Tensor("UB")) for _ in range(buffers)]
            for turn, start in enumerate(range(0, ELEMENTS // CORES, tile)):
                left, right, total = sets[turn % buffers]
                left.load(x[core, start : start + tile])
                right.load(y[core, start : start + tile])
                vadd(left, right, total)()
                z[core, start : start + tile].load(total)


print("Predicted us on Ascend910B1\n tile  single  double")
for tile in (2048, 4096, 8192, 16384):
    times = []
    for buffers in (1, 2):
        with Chip("Ascend910B1", output=None) as chip:
            add(tile, buffers)
        times.append(chip.result.duration_us)
    print(f"{tile:5} {times[0]:7.1f} {times[1]:7.1f}")
