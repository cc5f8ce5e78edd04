"""Ctrl-C and SIGTERM as an exception that cannot get lost.

Python raises it wherever the program happens to be, and some places drop any exception: a finaliser, or NumPy
while it looks for an attribute of an enumeration. So a timer raises it again if it has gone.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn
from weakref import WeakSet

_RETRY_S = 0.05


class _Interrupt(KeyboardInterrupt):
    def __init__(self, alive: WeakSet["_Interrupt"]) -> None:
        super().__init__()
        alive.add(self)


@contextmanager
def insistent_interrupts() -> Iterator[None]:
    """As an exception, a kill unwinds: child processes end and unfinished folders go."""
    alive: WeakSet[_Interrupt] = WeakSet()

    def interrupt(*_: object) -> NoReturn:
        signal.setitimer(signal.ITIMER_REAL, _RETRY_S, _RETRY_S)
        raise _Interrupt(alive)

    def retry(*_: object) -> None:
        if not alive:
            signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGALRM, retry)
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # As for a job in the background.
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
            signal.signal(number, signal.SIG_IGN)  # The command is over; only its exit is left.
