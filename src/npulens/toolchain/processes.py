"""Child processes that never outlive the call that started them."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from npulens.janitor import ended_if_killed
from npulens.staging import scratch_folder

GRACE_S = 2.0

Command = Sequence[str | Path]
Item = TypeVar("Item")

_running: set["subprocess.Popen[bytes]"] = set()


@contextmanager
def child(command: Command, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a command in a process group of its own, and end the whole group on the way out."""
    with termination_as_interrupt(), ExitStack() as clean_up:
        with _interrupts_held():
            process = clean_up.enter_context(subprocess.Popen(command, start_new_session=True, **options))
            _running.add(process)
            clean_up.callback(_running.discard, process)
            clean_up.enter_context(ended_if_killed(process.pid))
            clean_up.callback(_end, process)
        yield process


def run_tool(
    command: Command, *, feed: str = "", folder: Path | None = None, environment: dict[str, str] | None = None
) -> tuple[int, str]:
    """A tool's exit status, and all that it printed, untranslated. Its temporary files go when it ends."""
    with (
        scratch_folder() as scratch,
        child(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env={**os.environ, "LC_ALL": "C", "TMPDIR": str(scratch), **(environment or {})},
        ) as process,
    ):
        output, _ = process.communicate(feed.encode())
        return process.returncode, output.decode(errors="replace")


def in_parallel(task: Callable[[Item], object], items: Sequence[Item]) -> Iterator[Item]:
    """Run `task` on each item, one for each CPU at a time, and yield the items in order as they are done."""
    from concurrent.futures import ThreadPoolExecutor, wait

    with termination_as_interrupt(), ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(task, item) for item in items]
        try:
            for item, job in zip(items, jobs, strict=True):
                job.result()
                yield item
        finally:
            unfinished = [job for job in jobs if not job.cancel()]
            while wait(unfinished, timeout=0.05).not_done:  # An interrupt does not reach other threads.
                end_all_children()


def end_all_children() -> None:
    for process in list(_running):
        _end(process)


@contextmanager
def termination_as_interrupt() -> Iterator[None]:
    """Unwind on SIGTERM and SIGHUP as on Ctrl-C, so that clean-up runs."""
    numbers = [number for number in _interrupts() if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _interrupts() -> list[signal.Signals]:
    """Those that this thread can handle."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP] if in_main_thread else []


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """An interrupt between starting a child and learning its id would leave the child running."""
    held: list[int] = []
    handled = [number for number in _interrupts() if callable(signal.getsignal(number))]
    handlers = {number: signal.signal(number, lambda caught, _: held.append(caught)) for number in handled}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_S)
        os.killpg(process.pid, signal.SIGKILL)


def own_command(module: str, name: str = "npulens") -> list[str]:
    """It runs a module's `main` from this copy of npulens, whatever the working folder holds."""
    code = f"import sys; sys.path[0] = {str(Path(__file__).parents[2])!r}; sys.argv[0] = {name!r}; "
    return [sys.executable, "-c", f"{code}from {module} import main; main()"]
