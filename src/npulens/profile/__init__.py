"""Profile, and what follows from one: bottleneck, balance and roofline."""

from npulens.profile.counters import BUSY, PIPE_NAMES, WAITING, Counter
from npulens.profile.profile import Core, HotLine, Profile, Source

__all__ = ["BUSY", "PIPE_NAMES", "WAITING", "Core", "Counter", "HotLine", "Profile", "Source"]
