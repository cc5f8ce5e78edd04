"""Child processes that never outlive the call that started them."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

GRACE_S = 2.0

Command = Sequence[str | Path]

_running: set["subprocess.Popen[bytes]"] = set()


@contextmanager
def child(command: Command, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a command in a process group of its own, and end the whole group on the way out."""
    with termination_as_interrupt(), subprocess.Popen(command, start_new_session=True, **options) as process:
        _running.add(process)
        try:
            yield process
        finally:
            _end(process)
            _running.discard(process)


def run_tool(
    command: Command, *, feed: str = "", folder: Path | None = None, environment: dict[str, str] | None = None
) -> tuple[int, str]:
    """A tool's exit status, and all that it printed, untranslated."""
    with child(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env={**os.environ, "LC_ALL": "C", **(environment or {})},
    ) as process:
        output, _ = process.communicate(feed.encode())
        return process.returncode, output.decode(errors="replace")


def end_all() -> None:
    """End the children of other threads, which an interrupt does not reach."""
    for process in list(_running):
        _end(process)


@contextmanager
def termination_as_interrupt() -> Iterator[None]:
    """Unwind on SIGTERM and SIGHUP as on Ctrl-C, so that clean-up runs."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGTERM, signal.SIGHUP] if in_main_thread else []
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_S)
        os.killpg(process.pid, signal.SIGKILL)
