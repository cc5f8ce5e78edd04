"""Put probes into SIMT functions, so that the runtime sees what each thread computes and touches.

    z[i] = a * x[i] + 1;

becomes, in effect,

    access(site 2, z[i]) = computed(site 1, a * access(site 0, x[i]) + 1);

Each probe hands its argument on, and learns its type from the compiler. See `npulens/probes.h`. They are
placed in the source because there the alignment of a type is still known, and no optimiser has yet made one
compiler's count differ from another's.
"""

import re
from collections.abc import Set

from npulens.toolchain.edits import Edit, before
from npulens.toolchain.outline import DeviceFunction, read_recursively
from npulens.toolchain.preprocessed import Preprocessed, sections
from npulens.toolchain.probes.expressions import Reader
from npulens.toolchain.probes.names import callees_first, names_of
from npulens.toolchain.probes.placement import TABLE, Placement, Site


def probes(source: Preprocessed, functions: list[DeviceFunction], bare: Set[str] = frozenset()) -> list[Edit]:
    """For functions that threads run, but not on the `bare` lines. These edits go after any others."""
    if not functions:
        return []
    placement = Placement(Reader(source), names_of(source, functions))
    for function in callees_first(source, functions):
        with read_recursively(source, function):
            placement.function(function)
    if not placement.sites:
        return []
    table = f"static ::npulens::probe::Site {TABLE}[] = {{{', '.join(map(_row, placement.sites))}}}; "
    return [before(source, 0, table), *placement.edits(bare)]


def probed_places(messages: str, compiled_text: str) -> frozenset[str]:
    """The lines with probes that a compiler's messages name."""
    probed = {
        f"{section.file}:{number}"
        for section in sections(compiled_text)
        if section.is_users
        for number, line in enumerate(
            compiled_text[section.start : section.end].split("\n"), section.first_line
        )
        if f"::{TABLE}[" in line
    }
    return frozenset(probed.intersection(re.findall(r"(?m)^(.+?:\d+):", messages)))


def _row(site: Site) -> str:
    operation, instructions, operations = site.work
    kinds = f"::npulens::ThreadOp::{operation}, ::npulens::CacheHint::{site.hint}"
    figures = instructions, operations, site.round, site.has_fixed_divisor, site.has_plain_address
    return f"{{{kinds}, {', '.join(f'{each:d}' for each in figures)}, {site.unrolled_turns}}}"
