"""What the writers and readers of the simulator's traces and tables all need to know."""

import re

from msgspec import Struct

from npulens.profile.timeline import Lane
from npulens.program import Frame

FILE_NAME = "trace.json"
FORMAT = 1

THROUGHPUT_PROCESS = "MTE Throughput"
THROUGHPUT_KEY = "throughput(MB/s)"

LANE_PIDS = {
    Lane.SCALAR: 10,
    Lane.SCALARLDST: 20,
    Lane.VECTOR: 30,
    Lane.CUBE: 40,
    Lane.MTE1: 50,
    Lane.MTE2: 60,
    Lane.MTE3: 70,
    Lane.FIXP: 80,
    Lane.FLOWCTRL: 90,
    Lane.ALL: 100,
    Lane.CACHEMISS: 110,
    Lane.USERMARK: 120,
}
"""In one core's trace, each lane is a process."""

_LANE_ALIASES = {
    "M": "CUBE",
    "V": "VECTOR",
    "VEC": "VECTOR",
    "S": "SCALAR",
    "FIX": "FIXP",
    "USEMASK": "USERMARK",
}


class Prediction(Struct, frozen=True, omit_defaults=True):
    """Under the key `npulens`, it marks a trace as predicted. Viewers ignore it."""

    format: int
    predicted: bool
    kernel: str | None = None
    soc: str | None = None
    block_dim: int | None = None
    clock_mhz: float | None = None
    duration_us: float | None = None
    expected_error_percent: float | None = None
    core: str | None = None
    """Set in one core's trace."""
    window: str | None = None
    """Says what was left out."""
    cut_in_time: bool = False


def parse_frame(text: str) -> Frame | None:
    file, _, line = text.rpartition(":")
    return Frame(file, int(line)) if file and re.fullmatch(r"[0-9]{1,9}", line) else None


def lane_name(text: str) -> str:
    """`MTE2_3` and msKPP's `PIPE-MTE2` are both MTE2."""
    name = text.upper().removeprefix("PIPE-")
    name = name if name.startswith("WARP_") else re.sub(r"_\d+$", "", name)
    return _LANE_ALIASES.get(name, name)
