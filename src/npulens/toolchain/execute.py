"""Run a program on the simulated chip, and collect the launches that it made."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from npulens.chips import Chip
from npulens.errors import InputError, KernelError
from npulens.program import Finding, Severity
from npulens.staging import scratch_folder
from npulens.toolchain.chip_text import describe
from npulens.toolchain.processes import GRACE_S, child, termination_as_interrupt
from npulens.toolchain.recording import Execution, read_recording

__all__ = ["Execution", "Selection", "execute"]


@dataclass(frozen=True)
class Selection:
    """Which launches to record. The others still run."""

    skip: int = 0
    """This many launches pass first, whatever their names."""
    names: tuple[str, ...] = ("*",)
    """Shell patterns for the whole of a kernel's name."""
    count: int | None = None
    kill: bool = False
    """End the program once `count` launches are recorded."""
    each: int | None = None
    """The most launches of one kernel."""
    watched_accesses: int = 1 << 20
    """In each, how many accesses of SIMT threads to check."""


def execute(
    executable: Path,
    args: Sequence[str],
    chip: Chip,
    *,
    timing_only: bool = False,
    stdout: IO[Any] | int | None = None,
    stderr: int | None = None,
    folder: Path | None = None,
    timeout_s: float | None = None,
    select: Selection | None = None,
) -> Execution:
    """`executable` may also be a script or another program that starts one built by npulens."""
    select = select or Selection()
    with termination_as_interrupt(), scratch_folder() as recording:
        environment = {
            "NPULENS_MAX_WATCHED_ACCESSES": str(select.watched_accesses),
            **os.environ,
            "NPULENS_RECORDING": str(recording.absolute()),
            "NPULENS_CHIP": describe(chip),
            "NPULENS_TIMING_ONLY": str(int(timing_only)),
            "NPULENS_SELECT_SKIP": str(select.skip),
            "NPULENS_SELECT_NAMES": "|".join(select.names),
            "NPULENS_SELECT_COUNT": "" if select.count is None else str(select.count),
            "NPULENS_SELECT_EACH": "" if select.each is None else str(select.each),
            "NPULENS_SELECT_KILL": str(int(select.kill)),
        }
        status = _run(
            [executable, *args], timeout_s, env=environment, stdout=stdout, stderr=stderr, cwd=folder
        )
        execution = read_recording(recording, status or 0)
    if stderr is None:
        _print_warnings(execution.warnings)
    execution = replace(execution, programs=execution.programs[: select.count])
    if status is None:
        return _stopped(execution, "timeout", f"The program was still running after {timeout_s:g} s.")
    if status < 0 and not execution.fault:
        cause = " The machine may have run out of memory." if -status == signal.SIGKILL else ""
        return _stopped(
            execution, "crash", f"The program was ended by a signal ({signal.strsignal(-status)}).{cause}"
        )
    return execution


def _run(command: list[str | Path], timeout_s: float | None, **options: Any) -> int | None:
    """The exit status, or None if time ran out."""
    try:
        with child(command, **options) as process:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(timeout_s)
            os.killpg(process.pid, signal.SIGTRAP)  # The runtime answers with the line that it is at.
            with suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_S)
            return None
    except OSError as error:
        raise InputError(f"Cannot run {command[0]}: {error.strerror or error}.") from error


def _print_warnings(warnings: Sequence[Finding]) -> None:
    for each in warnings:
        line = each.stack.line if each.stack else None
        print(f"{line or 'npulens'}: warning: {each.message}", file=sys.stderr)


def _stopped(execution: Execution, rule: str, message: str) -> Execution:
    finding = Finding(rule, Severity.ERROR, message, execution.fault.stack if execution.fault else None)
    return replace(execution, exit_status=KernelError.exit_status, fault=finding)
