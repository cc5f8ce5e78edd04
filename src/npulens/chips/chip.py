"""Chip: everything that the timing model knows about one SoC. The chip files say what each value means."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from npulens.program import CoreKind, Memory

Source = Literal["documented", "fitted", "assumed"]
Profiler = Literal["910B", "910A5"]
"""The vendor's name for a family of chips that have the same counters, and so the same tables."""

Count = Annotated[int, Meta(gt=0, le=1024)]
Size = Annotated[int, Meta(gt=0, le=1 << 40)]
SizeOrNone = Annotated[int, Meta(ge=0, le=1 << 20)]
Rate = Annotated[float, Meta(ge=1e-3, le=1e9)]
Cost = Annotated[float, Meta(ge=0, le=1e9)]
OperationCycles = Annotated[float, Meta(ge=0.1, le=64)]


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
    l0c_to_ub_gib_per_s: Rate | None = None  # Not every chip has these two paths.
    l1_and_ub_gib_per_s: Rate | None = None
    l0b_write_bytes_per_cycle: Rate = 128
    l0c_read_bytes_per_cycle: Rate = 128
    vector_repeats_per_cycle: Rate = 1


class MemorySystem(Struct, frozen=True, forbid_unknown_fields=True):
    hbm_share_of_peak: Rate
    hbm_knee_ns: Cost
    hbm_latency_ns: Cost
    hbm_jitter_ns: Cost
    hbm_write_cost_factor: Cost
    hbm_min_burst_bytes: Cost
    l2_share_of_peak: Rate
    l2_knee_ns: Cost
    l2_write_cost_factor: Cost
    l2_miss_cost_factor: Cost
    l2_read_latency_cycles: Cost
    l2_write_latency_cycles: Cost
    fetch_bytes: Literal[128, 256, 512]
    unaligned_refetch_bytes: Cost
    same_address_ns: Cost
    merges_reads: bool
    same_address_max_cores: Count
    atomic_cost_factor: Cost
    keeps_used_lines: bool = False


class Transfers(Struct, frozen=True, forbid_unknown_fields=True):
    in_flight_requests: Rate
    issue_cycles: Cost
    load_overlap_cycles: Cost
    store_overlap_cycles: Cost
    nd2nz_row_cycles: Cost
    gm_to_ub_bytes_per_cycle: Rate
    gm_to_l1_bytes_per_cycle: Rate
    ub_to_gm_bytes_per_cycle: Rate
    l1_to_gm_bytes_per_cycle: Rate
    l0c_to_gm_bytes_per_cycle: Rate
    l0c_elements_per_cycle: Rate
    to_l0a_bytes_per_cycle: Rate
    to_l0b_bytes_per_cycle: Rate
    to_l1_bytes_per_cycle: Rate
    to_table_bytes_per_cycle: Rate
    to_ub_bytes_per_cycle: Rate
    local_head_cycles: Cost
    local_latency_cycles: Cost
    l0c_to_ub_bytes_per_cycle: Rate | None = None  # Not every chip has these three paths.
    l1_to_ub_bytes_per_cycle: Rate | None = None
    ub_to_l1_bytes_per_cycle: Rate | None = None
    l0c_to_l1_bytes_per_cycle: Rate | None = None  # If it is not as to GM.
    shared_read_bytes_per_cycle: Rate | None = None  # If a cube core and its vector cores share a port.
    l1_bank_span_bytes: Size | None = None  # If L1's bank conflicts are modelled.


class VectorUnit(Struct, frozen=True, forbid_unknown_fields=True):
    latency_cycles: Cost
    min_occupancy_cycles: Cost
    barrier_overlap_cycles: Cost
    queue_wait_cycles: Cost
    start_cycles: Cost
    bank_groups: Count
    bank_span_bytes: Size
    out_of_step_cycles: Cost
    repeat_cycles: dict[str, tuple[Rate, Rate]]
    extra_latency_cycles: dict[str, Cost]


class RegisterUnit(Struct, frozen=True, forbid_unknown_fields=True):
    """The vector unit of a chip that runs vector functions."""

    vector_registers: Count
    mask_registers: Count
    dispatch_width: Count
    window_operations: Annotated[float, Meta(ge=1, le=1024)]
    call_cycles: Cost
    overlap_cycles: Cost
    min_call_cycles: Cost
    loop_entry_cycles: Cost
    barrier_cycles: Cost
    integer_divide_cycles: Cost
    wide_divide_cycles: Cost
    pair_divide_cycles: Cost
    wide_cycles: Cost
    precise_cycles: Cost
    strided_cycles: OperationCycles
    stream_end_cycles: OperationCycles
    gather_result_cycles: OperationCycles
    usual_result_cycles: OperationCycles
    issue_cycles: dict[str, tuple[OperationCycles, OperationCycles, OperationCycles]]
    result_cycles: dict[str, OperationCycles]


class ThreadUnit(Struct, frozen=True, forbid_unknown_fields=True):
    """The vector unit of a chip that runs SIMT threads."""

    schedulers: Count
    start_cycles: Rate
    float_cycles: Cost
    integer_cycles: Cost
    wide_factor: Cost
    divide_cycles: Cost
    float_divide_cycles: Cost
    special_cycles: Cost
    composite_cycles: Cost
    trigonometric_cycles: Cost
    access_cycles: Cost
    dependence_factor: Cost
    overlap_power: Annotated[float, Meta(ge=1, le=16)]
    barrier_cycles: Cost
    near_latency_cycles: Cost
    l2_latency_cycles: Rate
    hbm_latency_cycles: Rate
    ub_pass_cycles: Cost
    load_line_cycles: Cost
    store_line_cycles: Cost
    narrow_store_line_cycles: Cost
    wide_line_factor: Cost
    fetch_line_cycles: Cost
    first_load_cycles: Cost
    eviction_cycles: Cost
    pause_cycles: Cost
    ub_atomic_cycles: Cost
    atomic_cycles: Cost
    reduction_cycles: Cost
    atomic_turnaround_cycles: Cost
    atomic_crowding: Cost


class CubeUnit(Struct, frozen=True, forbid_unknown_fields=True):
    head_cycles: Cost
    latency_cycles: Cost
    fractal_cycles: dict[str, Rate]


class ScalarUnit(Struct, frozen=True, forbid_unknown_fields=True):
    queue_depth: Count
    call_cycles: Cost
    sync_call_cycles: Cost
    queue_call_cycles: Cost
    element_cycles: Cost
    loop_turn_cycles: Cost
    library_call_cycles: Cost
    dcache_bytes: Annotated[int, Meta(ge=64, le=1 << 20)]
    l2_fetch_cycles: Cost
    core_start_fetches: Cost
    pipe_setup_fetches: Cost


class Control(Struct, frozen=True, forbid_unknown_fields=True):
    launch_ns: Cost
    mix_launch_extra_ns: Cost
    block_dispatch_ns: Cost
    flag_cycles: Cost
    cross_core_cycles: Cost
    block_turnover_ns: Cost = 0


class Chip(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    arch: str
    sources: dict[str, Source]
    """Where each parameter came from, by its dotted name."""

    clock_mhz: Rate
    cube_cores: Count
    vector_cores: Count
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
    memory: MemorySystem
    transfer: Transfers
    vector: VectorUnit
    cube: CubeUnit
    scalar: ScalarUnit
    control: Control
    registers: RegisterUnit | None = None
    threads: ThreadUnit | None = None
    coupled: bool = False
    profiler: Profiler = "910B"
    orders_vector_pipe: bool = False
    ub_reserved_bytes: SizeOrNone = 0
    l0a_mx_bytes: SizeOrNone = 0
    l0b_mx_bytes: SizeOrNone = 0
    ssbuf_bytes: SizeOrNone = 0

    def capacity_bytes(self, memory: Memory) -> int:
        size_bytes: int = getattr(
            self, "hbm_bytes" if memory == Memory.GM else f"{memory.name.lower()}_bytes"
        )
        return size_bytes

    def core_count(self, kind: CoreKind) -> int:
        return self.cube_cores if kind == CoreKind.CUBE else self.vector_cores
