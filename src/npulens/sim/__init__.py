"""The timing model: a Program and a Chip in, a Schedule out."""

from npulens.sim.accuracy import ExpectedError, expected_error
from npulens.sim.deadlock import DeadlockError
from npulens.sim.engine import L2State, schedule_program
from npulens.sim.loops import unseen_scalar_share
from npulens.sim.schedule import Schedule, Stall

__all__ = [
    "DeadlockError",
    "ExpectedError",
    "L2State",
    "Schedule",
    "Stall",
    "expected_error",
    "schedule_program",
    "unseen_scalar_share",
]
