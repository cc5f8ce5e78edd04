"""`unflushed-write` inside a vector function: unaligned stores that nothing finishes.

Each writes whole blocks of UB, and holds the rest in its UnalignReg for the next. The last needs a Post.
"""

from collections.abc import Iterator

import numpy as np

from npulens.checker.evidence import Evidence
from npulens.program import Finding, Severity
from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import span_of

_HOLDS_BYTES = (RegisterOp.VSTU, RegisterOp.PSTU)


def unfinished_stores(evidence: Evidence) -> Iterator[Finding]:
    program = evidence.program
    if not np.isin(program.register_steps["op"], _HOLDS_BYTES).any():
        return
    functions = (program.register_steps[span_of(each)] for each in program.vector_functions)
    stacks = (program.stacks[number] for steps in functions for number in _unfinished(steps)["stack"])
    for stack in {each.line: each for each in stacks}.values():
        post = "asc_storeunalign_post" if stack.api.startswith("asc_") else "StoreUnAlignPost"
        message = (
            f"{stack.api or 'This store'} holds back the bytes after its last whole 32-byte block, and "
            f"nothing stores them. Call {post} with the same register before the function ends."
        )
        yield Finding("unflushed-write", Severity.WARNING, message, stack)


def _unfinished(steps: Table) -> Table:
    """The stores from which no chain of stores through one register leads to a Post."""
    stores, finished = steps[np.isin(steps["op"], _HOLDS_BYTES)], steps[steps["op"] == RegisterOp.VSTA]
    while len(finished):
        leads_on = np.isin(stores["site"], finished["sources"])
        finished, stores = stores[leads_on], stores[~leads_on]
    return stores
