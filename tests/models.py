"""Short ways to write msKPP models in tests, and to read back when their instructions ran."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from mskpp import Chip, Tensor


def gm(*size, dtype="FP16", format="ND"):
    return Tensor("GM", dtype, list(size), format=format)


def held(memory, *size, dtype="FP16", format="ND"):
    """An on-chip tensor that already holds data."""
    return Tensor(memory, dtype, list(size), format=format, is_inited=True)


def fetched(source, *memories):
    for memory in memories:
        source, previous = Tensor(memory), source
        source.load(previous)
    return source


def here(lines_down=0):
    """How a message names the caller's line."""
    frame = sys._getframe(1)
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno + lines_down}"


def predicted(model, soc="Ascend910B1"):
    with Chip(soc, output=None) as chip:
        model()
    return chip.result


@dataclass(frozen=True)
class Span:
    name: str
    core: int
    start: float
    end: float


def trace_events(chip):
    return json.loads(Path(chip.output_dir, "trace.json").read_text())["traceEvents"]


def traced(model, folder):
    """The copies and computations of the model's trace, in script order."""
    with Chip("Ascend910B1", output=folder) as chip:
        chip.enable_trace()
        model()
    return [
        Span(event["name"], event["pid"], event["ts"], event["ts"] + event["dur"])
        for event in trace_events(chip)
        if event["ph"] == "X" and not event["name"].endswith("_FLAG")
    ]
