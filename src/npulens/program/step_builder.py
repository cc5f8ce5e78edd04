"""Write the steps of a vector function that no kernel has run: a model's, a tensor call's or a fix's."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import LOOP, MOST_SOURCES, REGISTER_STEP
from npulens.program.vocabulary import DType

_MOST_SITES = int(np.iinfo(np.uint16).max)


def site_of(row: int) -> int:
    """The site that a StepBuilder gives its row. Numbers are reused long after their results are ready."""
    return row % _MOST_SITES + 1


class StepBuilder:
    def __init__(self) -> None:
        self._rows: list[dict[str, object]] = []

    def add(self, op: RegisterOp, dtype: DType, *sources: int, **columns: object) -> int:
        """Give the step's site, by which later steps name it among their `sources`."""
        site = site_of(len(self._rows))
        usual = {"result_dtype": dtype, "registers": 1, "results": 1, "site": site}
        padded = (*sources, *[0] * MOST_SOURCES)[:MOST_SOURCES]
        self._rows.append({"op": op, "dtype": dtype, "sources": padded} | usual | columns)
        return site

    @contextmanager
    def loop(self, trips: int) -> Iterator[None]:
        row: dict[str, object] = {"op": LOOP, "variant": 1, "trips": trips}
        self._rows.append(row)
        first = len(self._rows)
        yield
        row["length"] = len(self._rows) - first

    def steps(self) -> Table:
        names = REGISTER_STEP.names or ()
        return np.array([tuple(row.get(name, 0) for name in names) for row in self._rows], REGISTER_STEP)
