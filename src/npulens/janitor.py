"""Clean-up that happens even if this process is killed outright, when no `finally` runs.

A shell waits on a pipe from this process. A line tells it to stand down; the pipe's end, with no line, means
that this process has gone.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path


def removed_if_killed(folder: Path) -> AbstractContextManager[None]:
    """The pause lets the processes that write there be ended first."""
    return _if_killed('sleep 0.2; rm -rf -- "$1"', folder.absolute())


def ended_if_killed(process_group: int) -> AbstractContextManager[None]:
    return _if_killed('kill -s KILL -- "-$1"', str(process_group))


@contextmanager
def _if_killed(script: str, argument: str | Path) -> Iterator[None]:
    janitor = subprocess.Popen(
        ["/bin/sh", "-c", f"read -r line || {{ {script}; }}", "npulens-janitor", argument],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        start_new_session=True,
    )
    try:
        yield
    finally:
        janitor.communicate(b"\n")
