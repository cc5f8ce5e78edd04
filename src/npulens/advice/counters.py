"""Rules for a profile that has only counters, as a board's has.

There is no program to try a fix on, so each gain is a bound: the time that the symptom accounts for.
"""

from collections.abc import Iterator

from npulens.advice.rule import Gain, Rule, Suggestion
from npulens.advice.transfer import LARGE_TRANSFER_BYTES
from npulens.phrases import amount
from npulens.profile import BUSY, Counter, Profile, Source
from npulens.profile.bottleneck import SATURATED, UNEVEN, Balance, PipeLoad, balances, idle_kind, pipe_loads
from npulens.profile.roofline import Level, hbm_bytes, roofline_of
from npulens.program import GainBasis, Pipe, Priority

_NOTABLE_CONFLICT_SHARE = 0.1
_FEW_HITS_PERCENT = 10
_LEAST_TILES = 2
_SHORTEST_BLOCK_US = 5
"""Under this, more blocks cost about as much to start as they take over."""


def double_buffer(profile: Profile) -> Iterator[Suggestion]:
    working = [load for load in _loads(profile) if load.pipe != Pipe.S and round(load.share or 0, 2)]
    busiest = max(_loads(profile), key=lambda load: load.busy_us, default=None)
    loads_made = profile.mean(Counter.MTE2_INSTRUCTIONS)
    if (
        len(working) < 2
        or not busiest
        or busiest.saturated
        or (loads_made is not None and loads_made <= _LEAST_TILES)
    ):
        return
    shares = ", ".join(f"{load.name} {load.share:.0%}" for load in working)
    yield Suggestion(
        _bound(profile, min(sum(load.busy_us for load in working), _core_us(profile)) - busiest.busy_us),
        f"No pipe is busy all the time ({shares}), so they probably take turns.",
        "Give each queue two buffers, and replace PipeBarrier<PIPE_ALL> with flags.",
    )


def small_transfer(profile: Profile) -> Iterator[Suggestion]:
    main = _main_side(profile)
    if not main or not profile.limits:
        return
    moved = profile.mean(Counter.GM_TO_UB_BYTES, main.kind) or profile.mean(Counter.GM_TO_L1_BYTES, main.kind)
    count, busy_us = (profile.mean(each, main.kind) for each in (Counter.MTE2_INSTRUCTIONS, BUSY[Pipe.MTE2]))
    if moved and count and busy_us and count > _LEAST_TILES and moved / count < LARGE_TRANSFER_BYTES:
        at_peak_us = moved / (profile.limits.peaks.gm_to_l1_gib_per_s * 2**30) * 1e6
        yield Suggestion(
            _bound(profile, busy_us - at_peak_us, keeps_traffic=True),
            f"MTE2 moves {amount(moved / count)} per instruction on average, and is busy for "
            f"{busy_us / _core_us(profile):.0%} of the time.",
            f"Use larger tiles: {amount(LARGE_TRANSFER_BYTES)} or more in each transfer, if the buffers "
            "allow.",
        )


def bank_conflict(profile: Profile) -> Iterator[Suggestion]:
    lost_us, vector_us = profile.mean(Counter.CONFLICT_US), profile.mean(Counter.VECTOR_US)
    if lost_us and vector_us and lost_us >= _NOTABLE_CONFLICT_SHARE * vector_us:
        yield Suggestion(
            _bound(profile, min(lost_us, _beyond_other_pipes(profile, Pipe.V))),
            f"UB conflicts take {lost_us / vector_us:.0%} of the vector time.",
            "Put the two sources of a call 256 bytes out of step, and avoid block strides that are "
            "multiples of 4.",
        )


def core_imbalance(profile: Profile) -> Iterator[Suggestion]:
    main = _main_side(profile)
    if (
        main
        and main.slowest_us >= _SHORTEST_BLOCK_US
        and main.excess > UNEVEN
        and profile.limits
        and main.count <= profile.limits.core_count(main.kind)
    ):
        yield Suggestion(
            _bound(profile, main.slowest_us - main.mean_us),
            f"Block {main.slowest.block} takes {main.slowest_us:.2f} us, and the mean is "
            f"{main.mean_us:.2f} us.",
            "Deal the tiles evenly, with the remainder spread over the first blocks.",
        )


def idle_cores(profile: Profile) -> Iterator[Suggestion]:
    main = _main_side(profile)
    if (
        not main
        or not profile.limits
        or profile.source is not Source.BOARD
        or main.mean_us < _SHORTEST_BLOCK_US
    ):
        return
    if (profile.block_dim or 0) <= main.count < (room := profile.limits.core_count(main.kind)):
        yield Suggestion(
            _bound(profile, main.mean_us * (1 - main.count / room), keeps_traffic=True),
            f"The launch uses {main.count} of {room} {main.kind.name.lower()} cores.",
            "Split the work over more blocks.",
        )


def scalar_bound(profile: Profile) -> Iterator[Suggestion]:
    scalar = next((load for load in _loads(profile) if load.pipe == Pipe.S), None)
    if (
        scalar
        and scalar.saturated
        and not any(load.saturated for load in _loads(profile) if load.pipe != Pipe.S)
    ):
        yield Suggestion(
            _bound(profile, min(scalar.busy_us, _beyond_other_pipes(profile, Pipe.S))),
            f"The scalar unit is busy for {scalar.share:.0%} of the time, and no other pipe for "
            f"{SATURATED:.0%}.",
            "Replace GetValue and SetValue loops with vector calls, give each call more work, and create "
            "the TPipe outside the kernel's class.",
        )


def l2_bypass(profile: Profile) -> Iterator[Suggestion]:
    read, written = profile.total(Counter.GM_READ_BYTES), profile.total(Counter.GM_WRITE_BYTES)
    hit, evicted = profile.total(Counter.L2_READ_HIT_BYTES), profile.total(Counter.L2_EVICTED_BYTES)
    if (
        not (read and written and evicted and profile.limits)
        or hit is None
        or 100 * hit > _FEW_HITS_PERCENT * read
    ):
        return
    if read + written > profile.limits.l2_bytes:
        spared_share = min(evicted, profile.limits.l2_bytes) / (hbm_bytes(profile) or read + written)
        yield Suggestion(
            # A write costs HBM up to two reads.
            _bound(profile, _core_us(profile) * min(2 * spared_share, 1)),
            f"{amount(read)} is read with hardly an L2 hit, and pushes {amount(evicted)} of results out to "
            "HBM.",
            "Call SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE) on inputs that are read once.",
        )


def _main_side(profile: Profile) -> Balance | None:
    """The kind of core that takes longest."""
    sides = [side for side in balances(profile) if side.kind != idle_kind(profile)]
    return max(sides, key=lambda side: side.mean_us, default=None)


def _core_us(profile: Profile) -> float:
    main = _main_side(profile)
    return (main and main.mean_us) or profile.duration_us or 1.0


def _loads(profile: Profile) -> list[PipeLoad]:
    main = _main_side(profile)
    return [
        load
        for load in pipe_loads(profile)
        if load.share is not None and (not main or load.kind == main.kind)
    ]


def _beyond_other_pipes(profile: Profile, pipe: Pipe) -> float:
    others = (load.busy_us for load in _loads(profile) if load.pipe not in (pipe, Pipe.S))
    return _core_us(profile) - max(others, default=0)


def _bound(profile: Profile, core_us: float, keeps_traffic: bool = False) -> Gain:
    """From the time that a core could save. The same traffic cannot pass the roof of HBM or L2."""
    main, share = _main_side(profile), 1.0
    if keeps_traffic and (roofline := roofline_of(profile)):
        share -= max((roof.share for roof in roofline.paths if roof.level is Level.GLOBAL), default=0)
    rounds = max(1, main.count / profile.limits.core_count(main.kind)) if main and profile.limits else 1
    return Gain(
        100 * min(core_us * rounds / (profile.duration_us or _core_us(profile)), share), GainBasis.BOUND
    )


RULES = (
    Rule("double-buffer", Priority.MEDIUM, double_buffer),
    Rule("small-transfer", Priority.HIGH, small_transfer),
    Rule("bank-conflict", Priority.HIGH, bank_conflict),
    Rule("core-imbalance", Priority.MEDIUM, core_imbalance),
    Rule("idle-cores", None, idle_cores),
    Rule("scalar-bound", None, scalar_bound),
    Rule("l2-bypass", Priority.HIGH, l2_bypass),
)
