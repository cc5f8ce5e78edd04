"""Run Ascend C kernels on a CPU and predict their timing on an Ascend NPU.

The names in `__all__` are the public API. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from npulens.errors import InputError, KernelError, NpulensError

if TYPE_CHECKING:
    from npulens.api.analyze import analyze
    from npulens.api.check import check
    from npulens.api.diff import diff
    from npulens.api.launch import launch
    from npulens.api.run import run
    from npulens.search.tune import tune

__all__ = ["InputError", "KernelError", "NpulensError", "analyze", "check", "diff", "launch", "run", "tune"]

_HOMES = {
    "analyze": "api.analyze",
    "check": "api.check",
    "diff": "api.diff",
    "launch": "api.launch",
    "run": "api.run",
    "tune": "search.tune",
}
"""Imported on first use, so that the compiler driver and `--help` start without NumPy."""


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'npulens' has no attribute {name!r}")
    return getattr(import_module(f"npulens.{_HOMES[name]}"), name)
