"""What a script needs to add instructions of its own."""

from npulens.api.kpp import Chip
from npulens.kpp.cost_models import InstrApiRegister, PrefModel, ProfDataRegister
from npulens.kpp.instructions import ComputationInstruction
from npulens.kpp.layout import BITS, checked_name
from npulens.kpp.sync import Core, VecScope, set_flag, wait_flag
from npulens.kpp.tensor import Tensor

__all__ = [
    "Chip",
    "ComputationInstruction",
    "Core",
    "InstrApiRegister",
    "PrefModel",
    "ProfDataRegister",
    "Tensor",
    "VecScope",
    "get_size_of",
    "set_flag",
    "wait_flag",
]


def get_size_of(dtype: str) -> int:
    """The whole bytes that one element needs."""
    return -(-BITS[checked_name("data type", dtype or "", BITS)] // 8)
