"""Rules about SIMT threads: how they are launched, how their warps meet memory, and how they branch."""

from collections.abc import Iterator

import numpy as np

from npulens.advice.case import Case
from npulens.advice.edits.threads import regridded, with_fewer_passes, with_sites
from npulens.advice.rule import Gain, Rule, Suggestion
from npulens.phrases import amount, counted
from npulens.program import GainBasis, Memory, Priority, Program, Stack
from npulens.program.thread_work import Chosen, ThreadWork, Values
from npulens.program.threads import DCACHE_LINE_BYTES, WARP_LANES, WIDEST_ACCESS_BYTES, CacheHint, ThreadOp
from npulens.sim.thread_memory import WORD_BYTES, bandwidth_cycles, traffic_of

_WASTEFUL = 2
"""Times the fewest passes that an access needs. An unaligned start alone stays under it, for whole lines."""
_DIVERGENT_SHARE = 0.7
_NEARLY_FITS = 1.1
_USUAL_THREADS = 1024
_LEAST_STAGED_BYTES = 64 << 10
"""For each core: less does not fill a pipeline of tiles."""
_WORTH_REWRITING_PERCENT = 10
_MOST_COUNTER_BYTES = 64 << 10
_RECIPROCAL_INSTRUCTIONS = 3
_UNROLLED_TURNS = 4
_LINES_NAMED = 3
_ACCESSES = (ThreadOp.LOAD, ThreadOp.STORE)


def block_count(case: Case) -> Iterator[Suggestion]:
    work, cores = case.threads.work, case.chip.vector_cores
    if not case.has_only_threads or len(work.calls) != len(case.program.cores) or not len(work.sites):
        return
    launched, threads = case.trial.whole.program.block_dim, int(work.blocks["thread_count"].max())
    # More threads can share out a stream, but not a thread's loop over data that others read too.
    # Nor can they share out a search, whose every load needs the one before.
    is_streamed = _is_new(work) & (~_wasteful(work, Memory.GM) | (work.sites["unrolled_turns"] > 0))
    is_divisible = work.are(ThreadOp.STORE, ThreadOp.REDUCTION, ThreadOp.ATOMIC) | is_streamed
    is_divisible &= (work.sites["memory"] == Memory.GM) & (work.sites["size_bytes"] > 0)
    elements = max(work.totals[is_divisible].max(initial=0), len(work.calls) * threads)
    fewest = threads if work.are(ThreadOp.BARRIER).any() else 1  # Threads that work together stay together.
    gains = {}
    for blocks in (cores, cores // 2, cores // 4):
        each = min(max(threads, _USUAL_THREADS), WARP_LANES * int(np.ceil(elements / blocks / WARP_LANES)))
        if blocks and each >= fewest and (blocks, each) != (launched, threads):
            gains[blocks, each] = case.trial.price(regridded(work, blocks, each), estimate=True)
    if not gains:
        return
    (blocks, each), gain = max(gains.items(), key=lambda item: item[1].percent)
    yield Suggestion(
        gain,
        f"The launch has {counted(launched, 'block')} of {threads} threads. "
        f"{case.chip.name} runs one block on each of its {cores} vector cores, and pays to start each.",
        f"Launch {blocks} blocks of {each} threads, which loop over the work in steps of the whole grid.",
        (case.program.stack_of(int(work.calls[0])),),
    )


def uncoalesced(case: Case) -> Iterator[Suggestion]:
    work = case.threads.work
    sites, chosen = work.sites, _wasteful(work, Memory.GM)
    if chosen.any():
        edited = with_sites(work, chosen, **_coalesced(work))
        worst = sites[_costliest(case, chosen)[0]]
        yield Suggestion(
            case.trial.bound(edited),
            f"A warp's {_verb(worst)} touches {worst['passes'] / worst['issues']:.1f} lines of GM, where "
            f"{worst['least_passes'] / worst['issues']:.1f} would hold its data.",
            "Put neighbouring threads on neighbouring elements, or load whole rows and reorder them in UB.",
            _stacks(case, chosen),
        )


def sub_bank_conflict(case: Case) -> Iterator[Suggestion]:
    work = case.threads.work
    if (chosen := _wasteful(work, Memory.UB)).any():
        worst = work.sites[_costliest(case, chosen)[0]]
        yield Suggestion(
            _estimate(case, with_sites(work, chosen, passes=work.sites["least_passes"])),
            f"A warp's {_verb(worst)} takes {worst['passes'] / worst['issues']:.0f} turns in UB, since "
            "its lanes use different rows of one 8-byte sub-bank.",
            "Put neighbouring threads on neighbouring elements, or make the stride between them an odd "
            "multiple of 8 bytes, as by padding rows of 32 floats to 34.",
            _stacks(case, chosen),
            is_notable=True,
        )


def narrow_access(case: Case) -> Iterator[Suggestion]:
    work = case.threads.work
    sites, chosen = work.sites, _streams(work) & (work.sites["size_bytes"] < WORD_BYTES)
    if not chosen.any():
        return
    worst = _costliest(case, chosen)[0]
    size_bytes = int(sites["size_bytes"][worst])
    factor = WORD_BYTES // size_bytes
    same_loop = np.isclose(work.totals, work.totals[worst], rtol=0.1)
    widened = same_loop & work.are(*_ACCESSES)
    edited = with_sites(
        work,
        widened,
        size_bytes=sites["size_bytes"] * factor,
        width_bytes=np.minimum(sites["width_bytes"] * factor, WIDEST_ACCESS_BYTES),
        passes=sites["passes"] * np.where(chosen, 1, factor),
        fetches=sites["fetches"] * factor,
    )
    yield Suggestion(
        _estimate(case, with_fewer_passes(edited, same_loop, factor)),
        f"Each thread moves {amount(size_bytes)} at a time, so a warp's access fills only "
        f"{WARP_LANES * size_bytes} bytes of a {DCACHE_LINE_BYTES}-byte line.",
        f"Let each thread take {factor} elements at once, with a short vector type such as "
        f"{'half2' if factor == 2 else 'uchar4'}.",
        _stacks(case, chosen),
    )


def unaligned_struct(case: Case) -> Iterator[Suggestion]:
    work = case.threads.work
    sites, size_bytes = work.sites, work.sites["size_bytes"].astype(np.int64)
    widest = np.clip(size_bytes & -size_bytes, 1, WIDEST_ACCESS_BYTES)
    if (chosen := work.are(*_ACCESSES) & (sites["width_bytes"] < widest)).any():
        share, worst = sites["width_bytes"] / widest, _costliest(case, chosen)[0]
        pieces = size_bytes[worst] // sites["width_bytes"][worst]
        edited = with_sites(
            work,
            chosen,
            width_bytes=widest,
            passes=sites["passes"] * share,
            least_passes=sites["least_passes"] * share,
        )
        yield Suggestion(
            _estimate(case, edited),
            f"An object of {size_bytes[worst]} bytes is aligned to only {sites['width_bytes'][worst]}, so "
            f"its {_verb(sites[worst])} takes {pieces} instructions.",
            f"Declare its type alignas({widest[worst]}).",
            _stacks(case, chosen),
        )


def cache_hint(case: Case) -> Iterator[Suggestion]:
    work = case.threads.work
    sites, dcache_bytes = work.sites, int(work.blocks["dcache_bytes"].min())
    reused = sites["refetches"] > sites["fetches"] / 4
    table_bytes = sites["new_lines"][reused].sum() * DCACHE_LINE_BYTES
    streams = _streams(work) & (sites["hint"] != CacheHint.BYPASS) & ~reused
    if reused.any() and streams.any() and table_bytes <= dcache_bytes * _NEARLY_FITS:
        kept = 1 - sites["refetches"] / np.maximum(sites["fetches"], 1)
        yield Suggestion(
            case.trial.bound(
                with_sites(work, reused, fetches=sites["fetches"] * kept, waits=sites["waits"] * kept)
            ),
            f"This reads {amount(table_bytes)} again and again, but data that is used once pushes it out "
            f"of the data cache of {amount(dcache_bytes)}.",
            "Read it with asc_ldca, and the other data with asc_ldcg and asc_stcg. Or reserve less UB.",
            _stacks(case, reused)[:1] + _stacks(case, streams),
        )


def divergence(case: Case) -> Iterator[Suggestion]:
    work = case.threads.work
    sites, lanes = work.sites, min(int(work.blocks["thread_count"].max()), WARP_LANES)
    share = sites["lanes"] / sites["issues"] / lanes
    if (chosen := (share < _DIVERGENT_SHARE) & ~work.are(ThreadOp.BARRIER)).any():
        active = share[_costliest(case, chosen)[0]] * lanes
        fewer = {
            column: sites[column] * share for column in ("issues", "longest_issues", "waits", "overlapped")
        }
        if work.are(ThreadOp.BRANCH)[chosen].any():  # A warp that shares a row also shares its lines.
            fewer = _coalesced(work) | fewer
        yield Suggestion(
            case.trial.bound(with_sites(work, chosen, **fewer)),
            f"On average a warp runs here with {active:.0f} of its {lanes} lanes "
            "active. The others have taken another branch or left the loop, and wait.",
            "Give a warp's lanes the same path and trip count, as by giving each uneven row a whole warp.",
            _stacks(case, chosen),
        )


def stage_through_ub(case: Case) -> Iterator[Suggestion]:
    work, chip, run = case.threads.work, case.chip, case.trial.sample
    sites, chosen = work.sites, _streams(work) & (work.sites["refetches"] == 0)
    chosen &= work.are(ThreadOp.STORE) | (
        sites["fetches"] * DCACHE_LINE_BYTES >= sites["lanes"] * sites["size_bytes"] / 2
    )
    cores = min(len(case.program.cores), chip.vector_cores)
    moved = work.scaled(chosen * sites["lanes"] * sites["size_bytes"])
    if moved.sum() / cores < _LEAST_STAGED_BYTES:
        return
    in_ub = _estimate(case, with_sites(work, chosen, memory=Memory.UB, fetches=0, waits=0, new_lines=0))
    loaded_bytes = moved[work.are(ThreadOp.LOAD)[work.site]].sum()
    copy_cycles = max(
        bandwidth_cycles(work, chip, traffic_of(work, chip, is_warm=False)).sum() / cores,
        loaded_bytes / cores / chip.transfer.gm_to_ub_bytes_per_cycle,
        (moved.sum() - loaded_bytes) / cores / chip.transfer.ub_to_gm_bytes_per_cycle,
    )
    # The first tile's load and the last one's store overlap nothing.
    ends_cycles = 2 * chip.memory.hbm_latency_ns * chip.clock_mhz / 1000
    duration_cycles = run.schedule.duration_cycles
    percent = min(in_ub.percent, 100 * (run.work_cycles - copy_cycles) / duration_cycles)
    percent -= 100 * ends_cycles / duration_cycles
    if percent >= _WORTH_REWRITING_PERCENT:
        yield Suggestion(
            Gain(percent, GainBasis.BOUND),
            f"Threads stream {amount(moved.sum() * case.trial.shortening)} of GM, and wait for each load.",
            "In a hybrid kernel, copy double-buffered tiles through UB, and call the threads on those.",
            _stacks(case, chosen),
        )


def unroll_loads(case: Case) -> Iterator[Suggestion]:
    work = case.threads.work
    sites = work.sites
    chosen = work.are(ThreadOp.LOAD, memory=Memory.GM) & (sites["unrolled_turns"] == 1)
    chosen &= sites["issues"] >= _UNROLLED_TURNS * sites["entries"]
    if (waiting := chosen & (sites["waits"] > sites["issues"] / 2)).any():
        batches = sites["issues"] / _UNROLLED_TURNS
        edited = with_sites(
            work, chosen, waits=np.minimum(sites["waits"], batches), overlapped=sites["issues"] - batches
        )
        yield Suggestion(
            case.trial.bound(edited),
            "A warp waits for GM in every turn of this loop, though no load needs the turn before.",
            f"Put `#pragma unroll {_UNROLLED_TURNS}` ahead of it, or load that many values before using any.",
            _stacks(case, waiting),
        )


def fixed_divisor(case: Case) -> Iterator[Suggestion]:
    work = case.threads.work
    if (chosen := work.are(ThreadOp.INTEGER_DIVIDE) & (work.sites["has_fixed_divisor"] != 0)).any():
        yield Suggestion(
            _estimate(
                case,
                with_sites(work, chosen, thread_op=ThreadOp.INTEGER, instructions=_RECIPROCAL_INSTRUCTIONS),
            ),
            "Every thread divides by the same integer, which the compiler does not know.",
            "Make it a constant, or work out its multiplier and shift once and divide with __umulhi.",
            _stacks(case, chosen),
        )


def contended_atomics(case: Case) -> Iterator[Suggestion]:
    work = case.threads.work
    sites, blocks = work.sites, case.trial.whole.program.block_dim
    # A block that adds its totals once comes to each line with one warp, whose lanes may all be on it.
    lanes_per_line = sites["lanes"] / np.maximum(sites["passes"], 1)
    chosen = np.minimum(sites["hottest_line"], work.totals) > blocks * np.maximum(np.ceil(lanes_per_line), 1)
    lines = sites["contended_lines"][chosen].sum()
    if chosen.any() and lines * DCACHE_LINE_BYTES <= _MOST_COUNTER_BYTES:
        edited = with_sites(
            work, chosen, memory=Memory.UB, thread_op=ThreadOp.REDUCTION, hottest_line=blocks, new_lines=0
        )
        yield Suggestion(
            _estimate(case, edited),
            f"Up to {sites['hottest_line'].max():,.0f} atomics take turns on one line of GM.",
            "Accumulate in UB, and let each block add its totals to GM once. Where you can, use 32-bit "
            "values and ignore the result.",
            _stacks(case, chosen),
        )


def _wasteful(work: ThreadWork, memory: Memory) -> Chosen:
    wastes: Chosen = work.sites["passes"] > _WASTEFUL * work.sites["least_passes"]
    return work.are(*_ACCESSES, memory=memory) & wastes


def _coalesced(work: ThreadWork) -> dict[str, Values]:
    """The columns of sites whose neighbouring lanes use neighbouring objects."""
    sites = work.sites
    lines = sites["least_passes"] * sites["width_bytes"] / np.maximum(sites["size_bytes"], 1)
    fetches = np.minimum(sites["fetches"], lines)
    # Lines that came 32 at a time now come one by one, and the warp waits for each.
    waits = np.maximum(
        sites["waits"], np.minimum(fetches / np.maximum(lines / sites["issues"], 1), _batches(work))
    )
    return {"passes": sites["least_passes"], "fetches": fetches, "waits": waits}


def _batches(work: ThreadWork) -> Values:
    found: Values = work.sites["issues"] - work.sites["overlapped"]
    return found


def _is_new(work: ThreadWork) -> Chosen:
    """Sites whose data is mostly touched for the first time."""
    sites = work.sites
    is_new: Chosen = sites["new_lines"] * DCACHE_LINE_BYTES >= work.totals * sites["size_bytes"] / 2
    return is_new


def _streams(work: ThreadWork) -> Chosen:
    """Accesses to GM by whole warps, whose lanes are on neighbouring objects."""
    sites = work.sites
    is_full = sites["lanes"] >= _DIVERGENT_SHARE * WARP_LANES * sites["issues"]
    is_stream: Chosen = is_full & (_is_new(work) | work.are(ThreadOp.STORE)) & ~_wasteful(work, Memory.GM)
    return work.are(*_ACCESSES, memory=Memory.GM) & is_stream


def _estimate(case: Case, edited: Program) -> Gain:
    return case.trial.price(edited, estimate=True)


def _costliest(case: Case, chosen: Chosen) -> list[int]:
    return [int(site) for site in np.argsort(-case.threads.site_cycles, kind="stable") if chosen[site]]


def _stacks(case: Case, chosen: Chosen) -> tuple[Stack, ...]:
    stacks = (
        case.program.stacks[case.program.thread_sites["stack"][site]] for site in _costliest(case, chosen)
    )
    return tuple({stack.line: stack for stack in stacks}.values())[:_LINES_NAMED]


def _verb(site: np.void) -> str:
    return ThreadOp(site["thread_op"]).name.lower()


RULES = (
    Rule("block-count", Priority.HIGH, block_count),
    Rule("uncoalesced", Priority.HIGH, uncoalesced),
    Rule("bank-conflict", Priority.HIGH, sub_bank_conflict),
    Rule("narrow-access", Priority.MEDIUM, narrow_access),
    Rule("unaligned-struct", Priority.MEDIUM, unaligned_struct),
    Rule("cache-hint", Priority.MEDIUM, cache_hint),
    Rule("divergence", Priority.HIGH, divergence),
    Rule("stage-through-ub", Priority.HIGH, stage_through_ub),
    Rule("unroll-loads", None, unroll_loads),
    Rule("fixed-divisor", None, fixed_divisor),
    Rule("contended-atomics", None, contended_atomics),
)
