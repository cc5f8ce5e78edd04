"""msKPP models of published half-precision adds, against the boards that ran them.

    python validation/kpp/add_models.py

The board figures are Task Durations measured and published by the authors of Ascend/msopprof
(example/sample_inter_core_balance, sample_memory_access and sample_double_buffer) and of hicann/asc-devkit
(add_high_performance, whose chip is inferred from its clock and core count).
"""

from dataclasses import dataclass
from statistics import mean

from mskpp import Chip, Core, Tensor, vadd


@dataclass(frozen=True)
class Case:
    name: str
    board_us: float
    soc: str
    rows: int
    columns: int
    cores: int
    tile: int
    buffers: int = 1
    adds_per_tile: int = 1


_B4 = ("Ascend910B4", 8, 10_485_760)
_B1 = ("Ascend910B1", 8192, 8192)
CASES = (
    Case("b4-cores-before", 14975.22, *_B4, cores=1, tile=2048),
    Case("b4-cores-after", 2041.40, *_B4, cores=8, tile=2048),
    Case("b4-tile-before", 2049.78, *_B4, cores=8, tile=2048),
    Case("b4-tile-after", 892.02, *_B4, cores=8, tile=20480),
    Case("b4-dbuf-before", 1378.09, *_B4, cores=8, tile=20480, adds_per_tile=8),
    Case("b4-dbuf-after", 959.62, *_B4, cores=8, tile=10240, buffers=2, adds_per_tile=8),
    Case("add-s1", 6909.6, *_B1, cores=1, tile=4096),
    Case("add-s2", 306.58, *_B1, cores=48, tile=4096),
    Case("add-s3", 268.5, *_B1, cores=48, tile=16384),
    Case("add-s4", 264.02, *_B1, cores=48, tile=16384, buffers=2),
)


def predict_us(case: Case) -> float:
    """Each core takes whole rows, and the first cores take the remainder."""
    with Chip(case.soc, output=None) as chip:
        x, y, z = (Tensor("GM", "FP16", [case.rows * case.columns], format="ND") for _ in range(3))
        end = 0
        for core in range(case.cores):
            rows = case.rows // case.cores + (core < case.rows % case.cores)
            start, end = end, end + rows * case.columns
            with Core(f"aiv{core}"):
                add(case, x[start:end], y[start:end], z[start:end])
    return chip.result.task_duration_us


def add(case: Case, x: Tensor, y: Tensor, z: Tensor) -> None:
    buffers = [
        [Tensor("UB", "FP16", [case.tile], format="ND") for _ in range(3)] for _ in range(case.buffers)
    ]
    (length,) = x.size
    for turn, start in enumerate(range(0, length, case.tile)):
        part = slice(start, start + case.tile)
        left, right, total = buffers[turn % case.buffers]
        if part.stop > length:
            left, right, total = (each[: length - start] for each in (left, right, total))
        left.load(x[part])
        right.load(y[part])
        for _ in range(case.adds_per_tile):
            vadd(left, right, total)()
        z[part].load(total)


def main() -> None:
    errors = []
    print(f"{'case':16} {'board us':>10} {'model us':>10} {'error':>7}")
    for case in CASES:
        predicted_us = predict_us(case)
        errors.append(predicted_us / case.board_us - 1)
        print(f"{case.name:16} {case.board_us:10.1f} {predicted_us:10.1f} {errors[-1]:+7.1%}")
    print(f"Mean absolute error {mean(map(abs, errors)):.1%} (fitted: the chips saw these cases), target 12%")


if __name__ == "__main__":
    main()
