"""Form: a checked instruction, complete but for where its tensors are and which core runs it."""

from dataclasses import dataclass
from enum import IntEnum

from npulens.kpp.layout import Layout
from npulens.program import Mode, Opcode, Pipe

LANES = {
    "PIPE-MTE1": Pipe.MTE1,
    "PIPE-MTE2": Pipe.MTE2,
    "PIPE-MTE3": Pipe.MTE3,
    "PIPE-FIX": Pipe.FIX,
    "PIPE-M": Pipe.M,
    "PIPE-V": Pipe.V,
    "PIPE-S": Pipe.S,
    **dict.fromkeys(
        ("PIPE-VEC", "RVECLD", "RVECEX", "RVECLD0", "RVECLD1", "RVECEX0", "RVECEX1", "RVECLNQ", "RVECST"),
        Pipe.V,
    ),
}
"""The pipes that msKPP names, in the order of its trace's threads, and the hardware pipe behind each."""


class Role(IntEnum):
    COPY = 0
    COMPUTE = 1
    SET = 2
    WAIT = 3
    VECTOR_FUNCTION = 4  # Stands, in the Program, for the run of register instructions that follows it.


@dataclass(frozen=True)
class Flag:
    """Each end is a lane, with a core's name in front if the flag crosses cores."""

    source: str
    target: str
    event: int

    @property
    def crosses_cores(self) -> bool:
        return "_" in self.source + self.target

    def __str__(self) -> str:
        return f'("{self.source}", "{self.target}", {self.event})'


@dataclass(frozen=True, eq=False, slots=True)
class Form:
    name: str
    role: Role
    lane: str
    opcode: Opcode
    operands: tuple[Layout, ...] = ()
    """The outputs as the instruction leaves them, then the inputs."""
    outputs: int = 1
    amount: int = 0
    """Bytes copied, or operations computed."""
    count: int = 0
    mkn: tuple[int, int, int] = (0, 0, 0)
    mode: Mode = Mode.NONE
    flag: Flag | None = None
    in_registers: bool = False
