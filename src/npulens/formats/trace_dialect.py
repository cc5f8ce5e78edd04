"""What the writer and the reader of the simulator's trace.json both need to know."""

from msgspec import Struct

from npulens.profile.timeline import Lane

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
