"""The MSKPP<time> folder, whose files appear together or not at all."""

import itertools
import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import BinaryIO

from npulens.errors import InputError
from npulens.staging import scratch_folder

TRACE = "trace.json"
PIPE_TABLE = "Pipe_statistic.csv"
INSTRUCTION_TABLE = "Instruction_statistic.csv"
CHART = "instruction_cycle_consumption.html"

FOLDER_MODE = 0o750
FILE_MODE = 0o600

Writers = Mapping[str, Callable[[BinaryIO], None]]
"""What fills each file, by its name."""


def reserve_folder(parent: Path) -> Path:
    """Make a new folder named for this second, with a number after it if another Chip has that name."""
    name = time.strftime("MSKPP%Y%m%d%H%M%S", time.gmtime())
    folder, numbers = parent / name, itertools.count(2)
    try:
        parent.mkdir(parents=True, exist_ok=True)
        while True:
            try:
                folder.mkdir(FOLDER_MODE)
                return folder
            except FileExistsError:
                folder = parent / f"{name}_{next(numbers):03}"
    except OSError as error:
        raise InputError(
            f"Cannot make a folder in {parent}: {error.strerror}. Choose one with Chip(..., output=DIR)."
        ) from None


def write_files(folder: Path, writers: Writers) -> None:
    try:
        with scratch_folder(folder) as staging:
            for name, write in writers.items():
                with os.fdopen(os.open(staging / name, os.O_WRONLY | os.O_CREAT, FILE_MODE), "wb") as file:
                    write(file)
            for name in writers:
                (staging / name).replace(folder / name)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from None
