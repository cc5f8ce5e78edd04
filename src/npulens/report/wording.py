"""Figures and verdicts in words, the same for every kind of report."""

import math
import unicodedata

from npulens.profile import Profile, Source
from npulens.profile.bottleneck import SATURATED, UNEVEN, Balance, Bound, PipeLoad, Verdict
from npulens.profile.roofline import Level, Roof
from npulens.program import KernelKind, Pipe

_ORIGINS = {
    Source.BOARD: "measured on a board",
    Source.SIMULATOR: "predicted by the vendor's simulator",
    Source.MSKPP: "predicted by an msKPP model",
    Source.NPULENS: "predicted",
}
_SHARED_ROOFS = {"GM Read + Write": "HBM", "L2 Read + Write": "L2"}


def printable(text: str) -> str:
    """Someone's text, without the control characters that a terminal would act on."""
    hidden = ("Cc", "Cf", "Cs")
    return "".join(" " if each.isspace() else "?" if unicodedata.category(each) in hidden else each for each in text)


def figure(value: float) -> str:
    """Three significant digits, and every digit before the point."""
    decimals = min(max(2 - math.floor(math.log10(abs(value))), 0), 4) if value else 0
    return f"{value:.{decimals}f}"


def microseconds(time_us: float | None) -> str:
    return "unknown" if time_us is None else f"{time_us:.{3 if 0 < time_us < 1 else 2}f} us"


def size(size_bytes: float) -> str:
    return _scaled(size_bytes, 1024, ("B", "KiB", "MiB", "GiB", "TiB"))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else noun + 's'}"


def _scaled(value: float, step: int, units: tuple[str, ...]) -> str:
    power = min(int(math.log(max(value, 1), step)), len(units) - 1)
    return f"{figure(value / step**power)} {units[power]}"


def origin(profile: Profile) -> str:
    if profile.source is not Source.NPULENS:
        return _ORIGINS[profile.source]
    if profile.expected_error_percent is None:
        return "predicted; the error for this kind of kernel is not measured"
    return f"predicted; kernels of this kind are off the board by {profile.expected_error_percent:.1f}% on average"


def setting(profile: Profile) -> str:
    """Such as `vector kernel, 8 blocks, Ascend910B1 at 1850 MHz`."""
    clock = profile.clock_mhz and f"{profile.clock_mhz:g} MHz"
    parts = (
        profile.kind is not None and f"{profile.kind.name.lower()} kernel",
        profile.block_dim and counted(profile.block_dim, "block"),
        " at ".join(part for part in (profile.soc, clock) if part),
    )
    return ", ".join(part for part in parts if part)


def has_both_kinds(*profiles: Profile) -> bool:
    return len({core.kind for profile in profiles for core in profile.cores}) > 1


def pipe_name(load: PipeLoad, both_kinds: bool) -> str:
    """Among both kinds of core, with the kind that it belongs to."""
    on_both = both_kinds and load.pipe in (Pipe.S, Pipe.MTE2, Pipe.MTE3)
    return f"{load.kind.name.lower()} {load.name}" if on_both else load.name


def bound_name(verdict: Verdict) -> str:
    return f"{verdict.bound.value} bound"


def bound_reason(profile: Profile, verdict: Verdict) -> str:
    busiest, roof = verdict.busiest, verdict.roof
    if busiest is None:
        return "no roof is near" if verdict.bound is Bound.LATENCY else "a roof is reached"
    pipe = pipe_name(busiest, has_both_kinds(profile))
    load = f"{pipe} is busy {busiest.share:.0%} of the time"
    if verdict.bound is not Bound.LATENCY:
        return f"{roof_name(roof)} runs at {roof.share:.0%} of its peak, and {load}" if roof else load
    if busiest.pipe == Pipe.S and busiest.share >= SATURATED / 2:
        return f"{load}, so the other pipes wait for instructions"
    if verdict.cause == "pipeline":
        return f"no pipe is kept busy; the busiest, {pipe}, works {busiest.share:.0%} of the time"
    work = "moves data" if verdict.cause == "memory" else "computes"
    return f"{load}, but the chip {work} well below its peak rate"


def roof_name(roof: Roof) -> str:
    if roof.level is None:
        return f"the {roof.name} unit"
    return _SHARED_ROOFS.get(roof.name, roof.name) if roof.level is not Level.BUFFER else f'"{roof.name}"'


def roof_distance(roof: Roof) -> str:
    units = ("OPS", "kOPS", "MOPS", "GOPS", "TOPS") if roof.level is None else ("B/s", "kB/s", "MB/s", "GB/s", "TB/s")
    achieved, peak = (_scaled(rate, 1000, units) for rate in (roof.achieved_per_s, roof.peak_per_s))
    return f"{figure(100 * roof.share)}% of the nearest roof, {roof_name(roof)}: {achieved} of {peak}"


def balance(profile: Profile, each: Balance) -> str:
    kind = each.kind.name.lower()
    cores = counted(each.count, f"{kind} core")
    if profile.limits and profile.source in (Source.BOARD, Source.NPULENS):
        available = profile.limits.core_count(each.kind)
        cores = f"{each.count} of {available} {kind} cores"
        if each.count > available:
            cores = f"{each.count} {kind} blocks take turns on {available} cores"
    if each.count == 1:
        return f"{cores}, {microseconds(each.slowest_us)}"
    times = f"{cores}, {microseconds(each.fastest_us)} to {microseconds(each.slowest_us)} each"
    if each.excess <= UNEVEN:
        return f"{times}: balanced"
    slowest = f"block {each.slowest.block}" + (f" {each.slowest.name}" if profile.kind is KernelKind.MIX else "")
    return f"{times}: uneven, {slowest} takes {each.slowest_us / each.mean_us - 1:.0%} longer than the mean"
