"""Figures and verdicts in words, the same for every kind of report."""

import math
import unicodedata
from collections.abc import Iterator
from typing import Literal

from npulens.phrases import counted
from npulens.profile import PIPE_NAMES, Counter, HotLine, Profile, Source
from npulens.profile.bottleneck import (
    SATURATED,
    UNEVEN,
    Balance,
    Bound,
    PipeLoad,
    Verdict,
    balances,
    idle_kind,
)
from npulens.profile.critical_path import Cause, PathPart
from npulens.profile.roofline import Level, Roof, hbm_bytes
from npulens.program import CoreKind, Finding, GainBasis, KernelKind, Pipe

_ORIGINS = {
    Source.BOARD: "measured on a board",
    Source.SIMULATOR: "predicted by the vendor's simulator",
    Source.MSKPP: "predicted by an msKPP model",
}
_ON_BOTH_KINDS = (Pipe.S, Pipe.MTE2, Pipe.MTE3)
_CAUSES = {
    Cause.WORKING: "{} working",
    Cause.FLAG: "waiting on flag {}",
    Cause.MUTEX: "waiting on a mutex from {}",
    Cause.BARRIER: "waiting at a barrier on {}",
    Cause.BANDWIDTH: "{} waiting for HBM and L2 bandwidth",
    Cause.BANK_CONFLICT: "UB bank conflicts",
    Cause.QUEUE_FULL: "issuing after a full queue",
    Cause.LAUNCH: "launch",
}
_PIPE_WORDS = {pipe.name: name for pipe, name in PIPE_NAMES.items()} | {"ALL": "all pipes"}
_GAINS = {
    None: "saves {:.0f}%, predicted",
    GainBasis.SIMULATED: "saves {:.0f}%, simulated",
    GainBasis.ESTIMATE: "saves about {:.0f}%, an estimate",
    GainBasis.BOUND: "saves at most {:.0f}%, a bound",
}
_SLOW_START = 1 / 3
_SHARED_ROOFS = {"GM Read + Write": "HBM", "L2 Read + Write": "L2"}


def printable(text: str) -> str:
    """Someone's text, without the control characters that a terminal would act on."""
    hidden = ("Cc", "Cf", "Cs")
    return "".join(
        " " if each.isspace() else "?" if unicodedata.category(each) in hidden else each for each in text
    )


def figure(value: float) -> str:
    """Three significant digits, and every digit before the point."""
    decimals = min(max(2 - math.floor(math.log10(abs(value))), 0), 4) if value else 0
    return f"{value:.{decimals}f}"


def microseconds(time_us: float | None) -> str:
    return "unknown" if time_us is None else f"{time_us:.{3 if 0 < time_us < 1 else 2}f} us"


def size(size_bytes: float) -> str:
    return _scaled(size_bytes, 1024, ("B", "KiB", "MiB", "GiB", "TiB"))


def _scaled(value: float, step: int, units: tuple[str, ...]) -> str:
    power = min(int(math.log(max(value, 1), step)), len(units) - 1)
    return f"{figure(value / step**power)} {units[power]}"


def origin(profile: Profile) -> str:
    if profile.source is not Source.NPULENS:
        return _ORIGINS[profile.source]
    if profile.expected_error_percent is None:
        return "predicted; the error for this kind of kernel is not measured"
    return f"predicted; mean error against boards for this kind: {profile.expected_error_percent:.1f}%"


def cause(part: PathPart) -> str:
    """Such as `waiting on flag MTE2_V`."""
    detail = part.detail.replace("_", " to ") if part.cause is Cause.MUTEX else part.detail
    return _CAUSES[part.cause].format(_PIPE_WORDS.get(detail, detail))


def gain(finding: Finding) -> str:
    """Such as `saves about 28%, an estimate`; empty if the finding has no gain."""
    return "" if finding.gain_percent is None else _GAINS[finding.gain_basis].format(finding.gain_percent)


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


def timed_unit(profile: Profile) -> str:
    """What pipe times and hot lines are the average of. Where blocks take turns, that is not a core."""
    return "block" if any(each.turns > 1 for each in balances(profile)) else "core"


def pipe_name(load: PipeLoad, both_kinds: bool) -> str:
    """Among both kinds of core, with the kind that it belongs to."""
    return _pipe_on(load.kind if both_kinds else None, load.pipe)


def pipe_of_line(line: HotLine, both_kinds: bool) -> str:
    """As in the table of pipes; empty if it is not known."""
    return "" if line.pipe is None else _pipe_on(line.core_kind if both_kinds else None, line.pipe)


def _pipe_on(kind: CoreKind | None, pipe: Pipe) -> str:
    name = PIPE_NAMES.get(pipe, "")
    return f"{kind.name.lower()} {name}" if kind is not None and pipe in _ON_BOTH_KINDS else name


def bound_name(verdict: Verdict) -> str:
    return f"{verdict.bound.value} bound"


def bound_reason(profile: Profile, verdict: Verdict) -> str:
    reasons = [
        *_launch_reasons(profile, verdict),
        *_chip_reasons(profile, verdict),
        *_pipe_reasons(profile, verdict),
    ]
    return "; ".join(reasons) or "no roof is near"


def _chip_reasons(profile: Profile, verdict: Verdict) -> Iterator[str]:
    if verdict.bound is not Bound.LATENCY:
        if verdict.roof:
            yield f"{roof_name(verdict.roof)} runs at {verdict.roof.share:.0%} of its peak"
    elif longest := max(balances(profile), key=lambda each: each.mean_us, default=None):
        available = profile.limits.core_count(longest.kind) if profile.limits else 0
        if longest.count < SATURATED * available:
            kind = f"{longest.kind.name.lower()} " * has_both_kinds(profile)
            yield f"{available - longest.count} of {available} {kind}cores are unused"
        elif longest.excess > 1 - SATURATED:
            yield "the work is spread unevenly over the cores"


def _launch_reasons(profile: Profile, verdict: Verdict) -> Iterator[str]:
    if verdict.bound is Bound.LATENCY and profile.critical_path and profile.duration_us:
        starting_us = sum(part.time_us for part in profile.critical_path.parts if part.cause is Cause.LAUNCH)
        if (share := starting_us / profile.duration_us) > _SLOW_START:
            yield f"starting the task and its blocks takes {share:.0%} of the duration"


def _pipe_reasons(profile: Profile, verdict: Verdict) -> Iterator[str]:
    busiest = verdict.busiest
    if busiest is None:
        return
    whole = "a block's time" if timed_unit(profile) == "block" else "the time"
    pipe, share = pipe_name(busiest, has_both_kinds(profile)), f"{busiest.share:.0%} of {whole}"
    if verdict.bound is not Bound.LATENCY:
        yield f"{pipe} is busy {share}"
    elif not busiest.saturated:
        yield f"even the busiest pipe, {pipe}, works only {share}"
    elif busiest.pipe == Pipe.S:
        yield f"{pipe} is busy {share}, so the other pipes wait for instructions"
    elif busiest.pipe == Pipe.V and (profile.mean(Counter.SIMT_FUNCTION_US) or 0) > busiest.busy_us / 2:
        yield f"{pipe} is busy {share}, with threads that reach neither the memory's peak nor their own"
    else:
        work = "moves data" if busiest.moves_data else "computes"
        yield f"{pipe} is busy {share}, but the chip {work} below its peak rate"


def roof_name(roof: Roof) -> str:
    if roof.level is None:
        return f"the {roof.name} unit"
    return _SHARED_ROOFS.get(roof.name, roof.name) if roof.level is not Level.BUFFER else f'"{roof.name}"'


def rate(per_s: float, unit: Literal["OPS", "B/s"]) -> str:
    return _scaled(per_s, 1000, tuple(prefix + unit for prefix in ("", "k", "M", "G", "T")))


def roof_rates(roof: Roof) -> str:
    """Such as `164 GB/s of 1.80 TB/s`."""
    rates = (roof.achieved_per_s, roof.peak_per_s)
    return " of ".join(rate(each, "OPS" if roof.level is None else "B/s") for each in rates)


def roof_distance(roof: Roof) -> str:
    return f"{figure(100 * roof.share)}% of the nearest roof, {roof_name(roof)}: {roof_rates(roof)}"


def why_no_roof(profile: Profile) -> str:
    if profile.source is Source.MSKPP:
        return "none for a model, so the limit is judged by the pipes"
    if profile.limits is None and profile.soc:
        return (
            f"unknown: npulens has no peaks for {printable(profile.soc)}, so the limit is judged by the pipes"
        )
    if profile.limits is None:
        return "unknown until --soc names the chip, so the limit is judged by the pipes"
    return "unknown: the profile lacks the duration or the bytes moved, so the limit is judged by the pipes"


def traffic(profile: Profile) -> str:
    parts = []
    for counter, verb in ((Counter.GM_READ_BYTES, "read from GM"), (Counter.GM_WRITE_BYTES, "written")):
        if (moved := profile.total(counter)) is not None:
            parts.append(f"{size(moved)} {verb}")
    if (moved := hbm_bytes(profile)) is not None:
        parts.append(f"{size(moved)} through HBM")
    if (percent := profile.l2_hit_percent) is not None:
        parts.append(f"{percent:.0f}% L2 hits")
    return ", ".join(parts)


def vector_shares(profile: Profile) -> str:
    """Empty unless the kernel uses SIMT threads."""
    threads_us, vector_us = profile.mean(Counter.SIMT_FUNCTION_US), profile.mean(Counter.VECTOR_US)
    if not threads_us or not vector_us:
        return ""
    return (
        f"SIMT threads take {threads_us / vector_us:.0%} of the vector time, their waits for memory included."
    )


def failure(profile: Profile) -> str:
    if profile.source is Source.NPULENS:
        return f"{profile.kernel or 'the program'} did not finish."
    return (
        "the profiler recorded no kernel name and no duration. The kernel crashed, timed out or never "
        "started; run the program on its own to see why."
    )


def balance(profile: Profile, each: Balance) -> str:
    kind = "AI" if profile.kind is KernelKind.COUPLED else each.kind.name.lower()
    cores = counted(each.count, f"{kind} core")
    if profile.limits and profile.covers_launch:
        available = profile.limits.core_count(each.kind)
        cores = f"{each.count} of {available} {kind} cores"
        if each.count > available:
            cores = f"{each.count} {kind} blocks take turns on {available} cores"
    if profile.kind is KernelKind.COUPLED and each.count < (profile.block_dim or 0):
        cores = "an average AI core, to which the traffic also refers"
    if each.kind == idle_kind(profile):
        return f"{cores}: idle"
    if each.count == 1:
        return f"{cores}, {microseconds(each.slowest_us)}"
    times = f"{cores}, {microseconds(each.fastest_us)} to {microseconds(each.slowest_us)} each"
    if each.excess <= UNEVEN:
        return f"{times}: balanced"
    slowest = f"block {each.slowest.block}" + (
        f" {each.slowest.name}" if profile.kind is KernelKind.MIX else ""
    )
    return f"{times}: uneven, {slowest} takes {each.slowest_us / each.mean_us - 1:.0%} longer than the mean"
