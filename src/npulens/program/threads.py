"""What SIMT threads executed. A SIMT_VF instruction's `m` is a row of THREAD_BLOCK.

A *site* is one operation in the source. Each block has an exact count of the threads that passed each site.
How those threads fell into warps, lines and banks is measured on a sample, and holds for the whole launch:
a site with `lanes` 3200, `issues` 200 and `passes` 800 runs with half of each warp idle, and touches four
lines each time. A block that counts 1600 there is taken to have issued it 100 times.
"""

from enum import Enum, IntEnum

from npulens.program.layout import row

WARP_LANES = 32
DCACHE_LINE_BYTES = 128
WIDEST_ACCESS_BYTES = 8


class ThreadOp(IntEnum):
    INTEGER = 0
    WIDE_INTEGER = 1  # 64 bits.
    FLOAT = 2
    INTEGER_DIVIDE = 3
    WIDE_DIVIDE = 4
    FLOAT_DIVIDE = 5
    SPECIAL = 6  # An exponential, a logarithm or a root.
    COMPOSITE = 7  # A remainder of floats, which takes a long division.
    TRIGONOMETRIC = 8  # The long reduction of a large angle.
    BRANCH = 9
    WARP = 10  # A shuffle, a vote or a reduction.
    BARRIER = 11
    FENCE = 12
    PAUSE = 13  # asc_nop.
    FLUSH_LINE = 14  # Of the data cache.
    FLUSH_CACHE = 15
    LOAD = 16
    STORE = 17
    ATOMIC = 18
    REDUCTION = 19  # A 32-bit atomic whose result is not used.


class CacheHint(IntEnum):
    NONE = 0
    BYPASS = 1  # asc_ldcg, asc_stcg, and what is volatile.
    KEEP = 2  # asc_ldca.


THREAD_SITE = row(
    ("thread_op", "u1"),
    ("memory", "u1"),  # Of an access, as are the next three.
    ("hint", "u1"),
    ("width_bytes", "u1"),  # Of each instruction. An object larger than its alignment takes several.
    ("size_bytes", "u4"),
    ("instructions", "u4"),  # For each pass through the site.
    ("operations", "u4"),  # A fused multiply-add is two.
    ("stack", "u4"),
    ("round", "u4"),  # Loads that share this number do not depend on each other, and wait together.
    ("has_fixed_divisor", "u2"),  # It is the same in every thread.
    ("unrolled_turns", "u2"),  # Of its loop, whose loads go out together. 0 if no unrolling can do that.
    # Of the sample.
    ("phase", "u8"),  # The barrier that comes before it: its row, counted from 1.
    ("lanes", "f8"),  # Passes by threads.
    ("issues", "f8"),  # Passes by warps,
    ("longest_issues", "f8"),  # and by the busiest warp of each block.
    ("passes", "f8"),  # Turns of the memory: lines in GM, conflicting rows in UB, requests of an atomic.
    ("least_passes", "f8"),  # If neighbouring threads had used neighbouring objects.
    ("fetches", "f8"),  # Lines that missed the data cache,
    ("refetches", "f8"),  # and those of them that the block had fetched before.
    ("waits", "f8"),  # Issues that had to wait for a line,
    ("overlapped", "f8"),  # and those that went out with an earlier turn's, and so wait for nothing.
    ("entries", "f8"),  # Issues in the first turn of a loop, or outside any.
    # Of the whole launch.
    ("new_lines", "f8"),  # Lines of GM that nothing had touched before.
    ("contended_lines", "f8"),  # Lines that its atomics touched,
    ("hottest_line", "f8"),  # and the most atomics on one of them.
)

THREAD_COUNT = row(("count", "u8"), ("site", "u8"))
"""How many times the threads of a block passed one site."""

THREAD_BLOCK = row(
    ("thread_count", "u4"),
    ("is_kernel", "u4"),  # Or else a call from a hybrid kernel.
    ("dcache_bytes", "u4"),
    ("first_count", "u4"),  # Its rows of THREAD_COUNT.
    ("site_count", "u4"),
    ("is_loose", "u4"),  # Its operands in GM cannot show a race: they are rough, or atomics order them.
)

ENUMS: dict[str, type[Enum]] = {"thread_op": ThreadOp, "hint": CacheHint}
ROWS = {"ThreadSiteRow": THREAD_SITE, "ThreadCountRow": THREAD_COUNT, "ThreadBlockRow": THREAD_BLOCK}
TABLES = {"thread_sites": THREAD_SITE, "thread_counts": THREAD_COUNT, "thread_blocks": THREAD_BLOCK}
"""By field of Program."""
