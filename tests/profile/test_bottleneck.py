import pytest

from npulens.chips import load_chip
from npulens.profile import Core, Counter, Limits, Profile, Source
from npulens.profile.bottleneck import Bound, balances, idle_kind, launch_us, verdict_of
from npulens.profile.roofline import hbm_bytes
from npulens.program import CoreKind

LIMITS = Limits.of(load_chip("Ascend910B1"))


def core(block=0, kind=CoreKind.VECTOR, **counters):
    counters = {"time_us": 1000, "scalar_us": 10, "mte2_us": 10} | counters
    return Core(block, kind, 0, {Counter[name.upper()]: value for name, value in counters.items()})


def launch(*cores, limits=LIMITS, duration_us=1000):
    return Profile("k", Source.BOARD, duration_us=duration_us, cores=cores, limits=limits)


def streaming(read_bytes, mte2_us):
    each = {"l2_read_miss_bytes": read_bytes / 48, "l2_write_miss_bytes": 0, "mte2_us": mte2_us}
    return launch(*(core(block, **each) for block in range(48)))


def test_near_the_hbm_roof_is_memory_bound():
    verdict = verdict_of(streaming(1.62e9, mte2_us=990))
    assert (verdict.bound, verdict.roof.name) == (Bound.MEMORY, "GM Read + Write")
    assert verdict.roof.share == pytest.approx(1.62 / 1.8)


@pytest.mark.parametrize(("mte2_us", "cause"), [(990, "memory"), (500, "pipeline")])
def test_far_from_every_roof_is_latency_bound(mte2_us, cause):
    verdict = verdict_of(streaming(0.45e9, mte2_us))
    assert (verdict.bound, verdict.cause) == (Bound.LATENCY, cause)
    assert verdict.roof.share == pytest.approx(0.25)


def test_a_cube_that_steps_in_nine_cycles_of_ten_is_compute_bound():
    steps = 0.9 * 1850 * 1000
    counters = {
        "cube_operations": steps * 8192,
        "l0b_read_bytes": steps * 512,
        "gm_read_bytes": 1e6,
        "cube_us": 950,
    }
    verdict = verdict_of(launch(*(core(block, CoreKind.CUBE, **counters) for block in range(24))))
    assert (verdict.bound, verdict.roof.share) == (Bound.COMPUTE, pytest.approx(0.9))


@pytest.mark.parametrize(
    ("busy", "bound"), [("mte2_us", Bound.MEMORY), ("vector_us", Bound.COMPUTE), ("scalar_us", Bound.LATENCY)]
)
def test_without_the_chip_the_pipes_decide(busy, bound):
    verdict = verdict_of(launch(core(**{busy: 900}), limits=None))
    assert (verdict.bound, verdict.roof) == (bound, None)


def test_a_quiet_pipe_says_nothing_of_those_that_were_not_measured():
    only_vector = Core(0, CoreKind.VECTOR, 0, {Counter.TIME_US: 1000, Counter.VECTOR_US: 100})
    assert verdict_of(launch(only_vector, limits=None)) is None


def test_writes_that_fit_in_l2_do_not_reach_hbm():
    assert hbm_bytes(launch(core(l2_read_miss_bytes=2048, l2_write_miss_bytes=1024))) == 2048
    twice = {"l2_read_miss_bytes": LIMITS.l2_bytes, "l2_write_miss_bytes": LIMITS.l2_bytes}
    assert hbm_bytes(launch(core(**twice))) == 1.5 * LIMITS.l2_bytes


def test_balance_names_the_slowest_core():
    profile = launch(core(0, time_us=10), core(1, time_us=40), core(2, time_us=10), duration_us=43)
    (balance,) = balances(profile)
    assert (balance.slowest.block, balance.mean_us, balance.excess) == (1, 20, 0.5)
    assert launch_us(profile) == 3


def test_blocks_that_queue_for_cores_are_not_launch_cost():
    assert launch_us(launch(*(core(block, time_us=10) for block in range(96)), duration_us=22)) is None


def test_a_side_with_only_scalar_work_is_idle():
    cube = core(0, CoreKind.CUBE, scalar_us=5, mte2_us=0.002)
    assert idle_kind(launch(cube, core(vector_us=500))) is CoreKind.CUBE
    assert idle_kind(launch(core(0, CoreKind.CUBE, cube_us=100), core(vector_us=500))) is None
