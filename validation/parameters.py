"""The fitted parameters: their priors, the chips that a set of values gives, and writing values back."""

import re
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip, load_chip
from npulens.chips.files import ARCH_FOLDER, SOC_FOLDER
from validation.cases import FOLDER

Logs = NDArray[np.float64]
"""The natural logarithm of each parameter, so that all stay positive and steps are relative."""


@dataclass(frozen=True)
class Parameter:
    owner: str
    """The architecture or SoC whose file holds it."""
    name: str
    prior: float
    prior_factor: float

    @property
    def path(self) -> Path:
        return (SOC_FOLDER if self.owner.startswith("Ascend") else ARCH_FOLDER) / f"{self.owner}.toml"

    def current(self) -> float:
        table, key = self.name.split(".")
        return float(msgspec.toml.decode(self.path.read_bytes())["fitted"][table][key])


def read_parameters() -> list[Parameter]:
    """Architectures come first, so that a SoC's own value is applied last."""
    owners = msgspec.toml.decode(
        (FOLDER / "priors.toml").read_bytes(), type=dict[str, dict[str, dict[str, tuple[float, float]]]]
    )
    return [
        Parameter(owner, f"{table}.{key}", *prior)
        for owner, tables in owners.items()
        for table, priors in tables.items()
        for key, prior in priors.items()
    ]


def chip_with(soc: str, parameters: list[Parameter], logs: Logs) -> Chip:
    tree = msgspec.to_builtins(load_chip(soc))
    for parameter, value in zip(parameters, np.exp(logs).tolist(), strict=True):
        if parameter.owner in (soc, tree["arch"]):
            table, key = parameter.name.split(".")
            tree[table][key] = value
    return msgspec.convert(tree, Chip)


def rounded(logs: Logs) -> Logs:
    """As the chip files will hold them."""
    return np.log([float(f"{value:.4g}") for value in np.exp(logs)])


def write_parameters(parameters: list[Parameter], logs: Logs) -> None:
    """Replace the numbers alone, so that the files keep their comments."""
    for parameter, value in zip(parameters, np.exp(logs), strict=True):
        pattern = rf"(?m)^({re.escape(parameter.name)} = )\S+"
        text = parameter.path.read_text(encoding="utf-8")
        parameter.path.write_text(re.sub(pattern, rf"\g<1>{value:.4g}", text), encoding="utf-8")
