"""Which of the chip's cores each of a model's cores is."""

from collections import Counter
from string import digits

import numpy as np

from npulens.chips import Chip
from npulens.kpp.form import LANES, Form, Role
from npulens.kpp.mistakes import ModelError
from npulens.kpp.steps import Column, Steps
from npulens.program import CoreKind, Finding, Frame, Pipe, Severity, Stack
from npulens.program.layout import CORE, Table

_CUBE_MEMORIES = {"L1", "L0A", "L0B", "L0C", "BT", "FB"}


def assign_cores(steps: Steps, chip: Chip) -> tuple[Table, Column, list[Finding]]:
    """`Program.cores` without its instruction ranges, and the row of it for each of the model's cores."""
    findings = _check_named_kinds(steps)
    kinds = np.full(len(steps.core_names), CoreKind.VECTOR, np.uint8)
    kinds[steps.core[steps.column(_needs_cube, bool)]] = CoreKind.CUBE
    counts = Counter(kinds.tolist())
    vectors_per_block = 1
    if counts[CoreKind.VECTOR] > counts[CoreKind.CUBE] > 0:
        vectors_per_block = max(chip.vector_cores // chip.cube_cores, 1)
    cores = np.zeros(len(kinds), CORE)
    cores["kind"] = kinds
    for kind, per_block in ((CoreKind.CUBE, 1), (CoreKind.VECTOR, vectors_per_block)):
        own = np.flatnonzero(kinds == kind)
        cores["block"][own], cores["sub_block"][own] = np.divmod(np.arange(len(own)), per_block)
        if len(own) > (available := chip.core_count(kind)):
            line = steps.line_of(int(np.argmax(steps.core == own[available])))
            message = (
                f"The model has {len(own)} {kind.name.lower()} cores, but {chip.name} has {available}, "
                "so the later ones wait for a free core."
            )
            findings.append(Finding("core-count", Severity.WARNING, message, Stack((line,))))
    order = np.lexsort((cores["sub_block"], kinds != CoreKind.CUBE, cores["block"]))
    return cores[order], np.argsort(order).astype(np.int32), findings


def _needs_cube(form: Form) -> bool:
    return any(layout.memory in _CUBE_MEMORIES for layout in form.operands)


def _check_named_kinds(steps: Steps) -> list[Finding]:
    """A core named like aiv0 has no cube, and one named like aic0 has no vector unit."""
    if misplaced := _first_misplaced(steps, "aiv", Pipe.M):
        line, core = misplaced
        raise ModelError(
            f'{line}: mmad is on {core}, a vector core, which has no cube. Move it into `with Core("aic0")`.'
        )
    if misplaced := _first_misplaced(steps, "aic", Pipe.V):
        line, core = misplaced
        message = (
            f"This vector instruction is on {core}, a cube core. It is timed as if that had a vector unit."
        )
        return [Finding("core-kind", Severity.WARNING, message, Stack((line,)))]
    return []


def _first_misplaced(steps: Steps, prefix: str, pipe: Pipe) -> tuple[Frame, str] | None:
    named = np.array([name.lower().rstrip(digits) == prefix for name in steps.core_names])
    on_pipe = steps.column(lambda form: form.role == Role.COMPUTE and LANES[form.lane] == pipe, bool)
    for step in np.flatnonzero(named[steps.core] & on_pipe)[:1].tolist():
        return steps.line_of(step), steps.core_names[steps.core[step]]
    return None
