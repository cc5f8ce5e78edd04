"""Finished trials, saved a line at a time so that the same command can go on after an interruption.

The first line says what the trials depend on. When that changes, the file is set aside, not overwritten.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from npulens.cache import digest
from npulens.errors import InputError
from npulens.report.tuning import Point, Trial

FILE_NAME = "trials.jsonl"
FORMAT = 1
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class _Head(msgspec.Struct):
    format: int
    depends_on: dict[str, str] = {}


def key_of(point: Point) -> tuple[object, ...]:
    return tuple(sorted(point.items()))


class Journal:
    def __init__(self, folder: Path, depends_on: dict[str, str], tell: Callable[[str], None]) -> None:
        self.path, self.trials = folder / FILE_NAME, dict[tuple[object, ...], Trial]()
        self._head, self._tell = _Head(FORMAT, depends_on), tell
        self._lock = FileLock(folder / ".lock", timeout=0)

    def __enter__(self) -> "Journal":
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            self._read()
        except Timeout as error:
            raise InputError(
                f"Another npulens tune is using {self.path.parent}. Choose another --output."
            ) from error
        except OSError as error:
            raise InputError(f"Cannot use {self.path}: {error.strerror}.") from error
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def add(self, trial: Trial) -> None:
        self._append(trial)
        self.trials[key_of(trial.params)] = trial

    def _read(self) -> None:
        first, *lines = self.path.read_bytes().splitlines() or [b""] if self.path.exists() else [b""]
        head = None
        with suppress(*_UNREADABLE):
            head = msgspec.json.decode(first, type=_Head)
        if head and head.format > FORMAT:
            raise InputError(
                f"{self.path} has format {head.format}, but this npulens reads {FORMAT}. Upgrade npulens."
            )
        if head == self._head:
            for line in lines:
                with suppress(*_UNREADABLE):  # Cut short by a kill: that trial is simply run again.
                    trial = msgspec.json.decode(line, type=Trial)
                    self.trials[key_of(trial.params)] = trial
            return
        if first or lines:
            old = self.path.rename(self.path.with_stem(f"trials-{digest(first, *lines)[:8]}"))
            now = self._head.depends_on
            changed = [name for name in now if head and head.depends_on.get(name) != now[name]]
            cause = f"The {' and the '.join(changed)} changed" if changed else f"{self.path} cannot be read"
            self._tell(f"{cause}, so all trials are run afresh. The old ones are in {old}.")
        self._append(self._head, separator=b"")

    def _append(self, record: object, separator: bytes = b"\n") -> None:
        """The line break goes first, so that a line that was cut short spoils no other."""
        try:
            with self.path.open("ab") as file:
                file.write(separator + msgspec.json.encode(record))
                file.flush()
                os.fsync(file)
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}.") from error
