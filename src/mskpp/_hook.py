"""Report a model's uncaught mistake as a message and the script's own lines, without our frames."""

import sys
import traceback
from types import TracebackType

from npulens.errors import NpulensError
from npulens.program import Frame


def install() -> None:
    previous = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if not isinstance(error, NpulensError):
            previous(kind, error, trace)
            return
        print(error, file=sys.stderr)
        own = [
            Frame(frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(trace)
            if not frame.f_globals.get("__name__", "").startswith(("npulens.", "contextlib"))
        ]
        for caller in reversed(own[:-1]):
            print(f"  called from {caller}", file=sys.stderr)
        if not (sys.flags.inspect or hasattr(sys, "ps1")):
            sys.exit(error.exit_status)

    sys.excepthook = report
