"""Chips are data: one TOML file for each architecture and SoC."""

from npulens.chips.chip import Chip, Peaks, Source
from npulens.chips.files import (
    default_soc,
    known_chips,
    load_chip,
    named_chip,
    read_chip_file,
    register_unit_of,
)

__all__ = [
    "Chip",
    "Peaks",
    "Source",
    "default_soc",
    "known_chips",
    "load_chip",
    "named_chip",
    "read_chip_file",
    "register_unit_of",
]
