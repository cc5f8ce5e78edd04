"""Find the launches under a path, and read each from whichever of its files are there.

People rename folders and keep only some files, so a launch is any folder that holds profile files, and a CSV
is known by its header. `simulator/` and its cores' folders belong to the launch above them.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

from npulens.chips import Chip
from npulens.errors import InputError
from npulens.formats import board_csv, board_csv_reader, mskpp_reader
from npulens.formats.board_bin_reader import read_board_blocks
from npulens.formats.board_columns import HEADERS
from npulens.formats.csv_table import CsvTable, find_table
from npulens.formats.visualize_bin import BlockType, read_blocks
from npulens.profile import Profile

MAX_ENTRIES = 200_000
MAX_DEPTH = 8

_SKIPPED_FOLDERS = ("dump", "outputs", "__MACOSX")
_SIMULATOR_FOLDER = re.compile(r"simulator|core\d+(\.?(cube|vec)core\d+)?", re.IGNORECASE)
_SIMULATOR_TABLE = re.compile(r"(instr|code)_exe", re.IGNORECASE)
_STAMP = re.compile(r"_\d{17}\b")
_KNOWN_CSV = re.compile(
    rf"({'|'.join((board_csv.BASIC_INFO, *HEADERS, 'Pipe_statistic', 'Instruction_statistic'))})(_\d+)?\.csv",
    re.IGNORECASE,
)
_CANDIDATE = re.compile(r"[^.].*\.csv|trace.*\.json|visualize_data.*\.bin", re.IGNORECASE)
_MAX_STRANGER_BYTES = 1 << 26
_SIGNATURES = (
    (board_csv.BASIC_INFO_KEY, "Op Name"),
    *((key,) for key in board_csv_reader.METRIC_KEYS),
    mskpp_reader.PIPE_SIGNATURE,
    mskpp_reader.INSTRUCTION_SIGNATURE,
)


@dataclass(frozen=True)
class Found:
    folder: Path
    """The launch's own."""
    profile: Profile


def read_launches(path: Path, chip: Chip | None = None) -> list[Found]:
    """From a folder or from one file. `chip` gives a simulator's tables their clock."""
    groups = _grouped(_files_under(path)) if path.is_dir() else {_launch_folder(path): [path]}
    found = []
    for folder in sorted(groups, key=_natural_order):
        for files in _by_stamp(groups[folder]):
            profiles = _read_launch(files, chip, alone=not path.is_dir())
            found += [Found(folder, profile) for profile in profiles]
    return found


def _files_under(root: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    entries = 0
    for folder, folders, names in os.walk(root, onerror=fail):
        entries += len(folders) + len(names)
        if entries > MAX_ENTRIES:
            raise InputError(f"{root} holds over {MAX_ENTRIES:,} files. Name one profile's folder within it.")
        too_deep = len(Path(folder).parts) - len(root.parts) >= MAX_DEPTH
        folders[:] = [
            name for name in folders if not (too_deep or name[0] == "." or name in _SKIPPED_FOLDERS)
        ]
        paths = (Path(folder, name) for name in sorted(names) if _CANDIDATE.fullmatch(name))
        yield from filter(Path.is_file, paths)


def _launch_folder(file: Path) -> Path:
    folder = file.parent
    while _SIMULATOR_FOLDER.fullmatch(folder.name):
        folder = folder.parent
    return folder


def _grouped(files: Iterator[Path]) -> dict[Path, list[Path]]:
    groups = defaultdict(list)
    for file in files:
        groups[_launch_folder(file)].append(file)
    return groups


def _natural_order(folder: Path) -> list[tuple[int, str]]:
    """Launch 5 comes before launch 13; the time stamps give the order of parsing, not of launching."""
    return [(len(part) if part.isdigit() else 0, part) for part in folder.parts]


def _stamp(file: Path) -> str:
    stamp = _STAMP.search(file.name)
    return stamp[0] if stamp else ""


def _by_stamp(files: list[Path]) -> list[list[Path]]:
    """Several launches' files, copied into one folder, still differ in their time stamps."""
    stamps = sorted({_stamp(file) for file in files if file.name.lower().startswith("opbasicinfo")})
    return (
        [files] if len(stamps) < 2 else [[file for file in files if _stamp(file) == each] for each in stamps]
    )


def _read_launch(files: Sequence[Path], chip: Chip | None, alone: bool) -> list[Profile]:
    tables, from_bins, simulated = [], [], []
    for file in files:
        if file.suffix.lower() == ".bin":
            blocks = read_blocks(file)
            from_bins += [profile] if (profile := read_board_blocks(blocks)) else []
            simulated += [file] * any(block.type == BlockType.TIMELINE for block in blocks)
        elif file.suffix.lower() == ".json" or _SIMULATOR_TABLE.search(file.name):
            simulated.append(file)
        elif table := _read_csv(file, wanted=alone):
            tables.append(table)
    models = [table for table in tables if table.has("Duration(us)")]
    boards = _read_board([table for table in tables if table not in models], from_bins, alone)
    if boards:  # A trace beside a board's files is of its communication tasks, not of instructions.
        simulated = [file for file in simulated if file.parent != _launch_folder(file)]
    profiles = boards or ([mskpp_reader.read_mskpp(models)] if models else [])
    if not simulated:
        return profiles
    from npulens.formats.simulator_reader import read_simulator  # Slow to import, and no board needs it.

    trace = read_simulator(simulated, chip)
    # The trace has its own numbering of cores, so it adds only what no table has.
    addition = replace(trace, cores=(), notes=(), duration_us=None)
    return [each.completed_by(addition if each.cores else trace) for each in profiles] or [trace]


def _read_csv(file: Path, wanted: bool) -> CsvTable | None:
    """None for someone's own CSV that happens to lie in the folder."""
    if wanted or _KNOWN_CSV.fullmatch(file.name):
        table = find_table(file, *_SIGNATURES)
        if table is None:
            raise InputError(f"{file} has no header of msprof op or msKPP, so it is not one of their tables.")
        if not table.records:
            raise InputError(f"{file} has a header but no rows. Copy it again from where it was made.")
        return table
    try:
        return find_table(file, *_SIGNATURES) if file.stat().st_size <= _MAX_STRANGER_BYTES else None
    except InputError:
        return None


def _read_board(tables: list[CsvTable], from_bins: list[Profile], alone: bool) -> list[Profile]:
    basics = [table for table in tables if table.has(board_csv.BASIC_INFO_KEY)]
    metrics = [table for table in tables if table not in basics]
    if alone and metrics:
        beside = metrics[0].path.with_name(f"{board_csv.BASIC_INFO}{_stamp(metrics[0].path)}.csv")
        basics = list(filter(None, [_read_csv(beside, wanted=True)])) if beside.is_file() else []
    launches = [launch for table in basics for launch in board_csv_reader.read_basic_info(table)]
    if len(set(map(repr, launches))) > 1:
        if metrics:
            raise InputError(
                f"{metrics[0].path} lies beside the basic information of several launches, and could be of "
                "any of them. Keep each launch in a folder of its own."
            )
        return launches
    if not (launches or from_bins or metrics):
        return []
    accounts = [*launches[:1], *from_bins] or [board_csv_reader.UNNAMED_LAUNCH]
    launch = reduce(Profile.completed_by, accounts)
    # Only the .bin tells a prediction from a measurement.
    launch = replace(launch, source=accounts[-1].source)
    return [board_csv_reader.read_metrics(metrics, launch).completed_by(launch)]
