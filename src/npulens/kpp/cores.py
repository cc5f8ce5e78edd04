"""Which of the chip's cores each of a model's cores is."""

import re
from collections import Counter

import numpy as np

from npulens.chips import Chip
from npulens.kpp.form import Form
from npulens.kpp.mistakes import ModelError
from npulens.kpp.steps import Column, Steps
from npulens.program import CoreKind, Finding, Severity, Stack
from npulens.program.layout import CORE, Table

_NAMED_VECTOR_CORE = re.compile(r"aiv\d*", re.IGNORECASE)
_CUBE_MEMORIES = {"L1", "L0A", "L0B", "L0C", "BT", "FB"}


def assign_cores(steps: Steps, chip: Chip) -> tuple[Table, Column, list[Finding]]:
    """`Program.cores` without its instruction ranges, and the row of it for each of the model's cores."""
    _refuse_mmad_on_vector_cores(steps)
    kinds = np.full(len(steps.core_names), CoreKind.VECTOR, np.uint8)
    kinds[steps.core[steps.column(_needs_cube, bool)]] = CoreKind.CUBE
    counts = Counter(kinds.tolist())
    vectors_per_block = 1
    if counts[CoreKind.VECTOR] > counts[CoreKind.CUBE] > 0:
        vectors_per_block = max(chip.vector_cores // chip.cube_cores, 1)
    cores = np.zeros(len(kinds), CORE)
    cores["kind"] = kinds
    findings = []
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


def _refuse_mmad_on_vector_cores(steps: Steps) -> None:
    named_vector = np.array([bool(_NAMED_VECTOR_CORE.fullmatch(name)) for name in steps.core_names])
    misplaced = np.flatnonzero(
        named_vector[steps.core] & steps.column(lambda form: form.name == "MMAD", bool)
    )
    if len(misplaced):
        step = int(misplaced[0])
        raise ModelError(
            f"{steps.line_of(step)}: mmad is on {steps.core_names[steps.core[step]]}, a vector core, which has "
            'no cube. Move it into `with Core("aic0")`.'
        )
