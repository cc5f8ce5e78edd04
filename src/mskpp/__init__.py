"""The msKPP language under the vendor's import names, timed by npulens."""

from mskpp import _hook
from npulens.api.kpp import Chip
from npulens.api.kpp_result import ModelResult
from npulens.kpp import instruction_set as _instruction_set
from npulens.kpp.instruction_set import *  # noqa: F403
from npulens.kpp.instructions import mmad
from npulens.kpp.mistakes import ModelDeadlock, ModelError, ModelTypeError, ModelWarning
from npulens.kpp.sync import Core, VecScope, set_flag, wait_flag
from npulens.kpp.tensor import Tensor
from npulens.profile.model_statistics import Statistic

__all__ = [
    "Chip",
    "Core",
    "ModelDeadlock",
    "ModelError",
    "ModelResult",
    "ModelTypeError",
    "ModelWarning",
    "Statistic",
    "Tensor",
    "VecScope",
    "mmad",
    "set_flag",
    "wait_flag",
]
__all__ += _instruction_set.__all__

_hook.install()
