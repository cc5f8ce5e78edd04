"""How the register instructions of a VecScope share cycles.

To the scalar unit a run of them is one instruction, a vector function. Inside it, one cycle has room for
two loads and two computations, while a store takes the UB ports for itself. So an add runs as

    cycle 1: load, load, add     cycle 2: store     cycle 3: load, load, add     cycle 4: store

A 950 board takes about 29 cycles, plus 2.07 for each vector added.
"""

from dataclasses import dataclass, field, replace

from npulens.kpp.form import Form, Role
from npulens.kpp.layout import cached
from npulens.program import Opcode

START_CYCLES = 29
LOAD, EXECUTE, STORE = "RVECLD", "RVECEX", "RVECST"
VECTOR_FUNCTION = Form("VF", Role.VECTOR_FUNCTION, "PIPE-VEC", Opcode.CUSTOM, outputs=0)

_NEEDS = {STORE: {STORE, f"{LOAD}0", f"{LOAD}1"}}


@dataclass(slots=True)
class RegisterUnits:
    next_step: int = -1
    """The step that would continue the current vector function."""
    cycle: int = 0
    busy: set[str] = field(default_factory=set)
    turns: dict[str, int] = field(default_factory=lambda: {LOAD: 0, EXECUTE: 0})

    def start_function(self) -> None:
        self.cycle = START_CYCLES + 1
        self.busy.clear()

    def dispatch(self, form: Form) -> Form:
        """Move on to the cycle that has room for an instruction, and give it its unit."""
        lane = form.lane
        if lane in self.turns:
            self.turns[lane] ^= 1
            lane += "0" if self.turns[lane] else "1"
        needs = _NEEDS.get(lane) or {lane}
        if self.busy & needs:
            self.cycle += 1
            self.busy.clear()
        self.busy |= needs
        return _on_lane(form, lane)


@cached
def _on_lane(form: Form, lane: str) -> Form:
    return replace(form, lane=lane)
