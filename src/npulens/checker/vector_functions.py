"""`race` inside a vector function: a load that can overtake the store whose bytes it wants."""

from collections.abc import Iterator

import numpy as np

from npulens.checker.evidence import Evidence
from npulens.checker.spelling import spelling_of_call
from npulens.program import Finding, Severity

_OVERTAKING_WINDOWS = 2
"""A load that comes this many windows of operations after the store is not dispatched before it is done."""


def missing_barriers(evidence: Evidence) -> Iterator[Finding]:
    program, unit = evidence.program, evidence.chip.registers
    reach = _OVERTAKING_WINDOWS * unit.window_operations if unit else 0
    reported = set()
    for row in np.sort(program.unordered_loads, order="distance"):
        load, store = program.stacks[row["load_stack"]], program.stacks[row["store_stack"]]
        if load.line in reported:
            continue
        reported.add(load.line)
        is_near = row["distance"] <= reach
        risk = "it can read the old value" if is_near else "with a shorter loop it could read the old value"
        message = (
            f"{load.api or 'This'} loads byte {row['address']} of UB, which {store.line} stored "
            f"{row['distance']} operations earlier from another register. The vector unit runs out of order, "
            f"so {risk}. Put {spelling_of_call(load.api).store_barrier} between them."
        )
        yield Finding("race", Severity.ERROR if is_near else Severity.WARNING, message, load, (store,))
