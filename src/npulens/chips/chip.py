"""Chip: everything that the timing model knows about one SoC. The chip files say what each value means."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from npulens.program import CoreKind, Memory

Source = Literal["documented", "fitted", "assumed"]

Cores = Annotated[int, Meta(gt=0, le=1024)]
Size = Annotated[int, Meta(gt=0, le=1 << 40)]
Rate = Annotated[float, Meta(ge=1e-3, le=1e9)]
Cost = Annotated[float, Meta(ge=0, le=1e9)]


class Peaks(Struct, frozen=True, forbid_unknown_fields=True):
    """What the vendor's profiler divides by in usage rates and rooflines. Path rates are for one core."""

    hbm_tb_per_s: Rate
    l2_tb_per_s: Rate
    gm_to_l1_gib_per_s: Rate
    l1_to_gm_gib_per_s: Rate
    l0c_to_l1_gib_per_s: Rate
    l0c_to_gm_gib_per_s: Rate
    gm_to_ub_gib_per_s: Rate
    ub_to_gm_gib_per_s: Rate
    to_l0a_gib_per_s: Rate
    to_l0b_gib_per_s: Rate
    cube_mte2_gib_per_s: Rate


class Chip(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    arch: str
    sources: dict[str, Source]
    """Where each parameter came from, by its dotted name."""

    clock_mhz: Rate
    cube_cores: Cores
    vector_cores: Cores
    hbm_bytes: Size
    l2_bytes: Size
    ub_bytes: Size
    l1_bytes: Size
    l0a_bytes: Size
    l0b_bytes: Size
    l0c_bytes: Size
    bt_bytes: Size
    fb_bytes: Size
    peaks: Peaks

    def capacity_bytes(self, memory: Memory) -> int:
        size_bytes: int = getattr(
            self, "hbm_bytes" if memory == Memory.GM else f"{memory.name.lower()}_bytes"
        )
        return size_bytes

    def core_count(self, kind: CoreKind) -> int:
        return self.cube_cores if kind == CoreKind.CUBE else self.vector_cores
