"""Profile, and what follows from one: bottleneck, balance and roofline."""

from npulens.profile.counters import BUSY, PIPE_NAMES, WAITING, Counter
from npulens.profile.profile import Core, HotInstruction, HotLine, Limits, Profile, Source

__all__ = [
    "BUSY",
    "PIPE_NAMES",
    "WAITING",
    "Core",
    "Counter",
    "HotInstruction",
    "HotLine",
    "Limits",
    "Profile",
    "Source",
]
