"""Write the folder of `msprof op`.

OPPROF_<time>_<letters>/OpBasicInfo.csv ...                       one launch
OPPROF_<time>_<letters>/<kernel>/<n>/OpBasicInfo_<time>.csv ...   several; n counts each kernel's from 0
"""

import random
import re
import string
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path, PurePosixPath

from npulens.errors import InputError
from npulens.formats import board_csv, visualize_bin
from npulens.formats.board_bin import board_blocks
from npulens.formats.board_columns import HEADERS, headers_of
from npulens.profile import Profile
from npulens.program import KernelKind

DEFAULT_METRICS = frozenset(HEADERS)

_IMPLY_DEFAULT = ("Default", "Roofline", "MemoryDetail")
_WITHOUT_CSV = ("BasicInfo", "Occupancy", "Source", "KernelScale", "TimelineDetail")
_ASCEND_950_ONLY = ("PcSampling", "PipeTimeline", "InstrTimeline")
_MAX_NAME = 200


def opprof_name() -> str:
    letters = "".join(random.SystemRandom().choices(string.ascii_uppercase, k=16))
    return f"OPPROF_{datetime.now():%Y%m%d%H%M%S}_{letters}"


def parse_metrics(text: str) -> frozenset[str]:
    """The value of `--aic-metrics`, in the vendor's spelling, with the metrics that it implies."""
    known = {name.lower(): name for name in (*HEADERS, *_IMPLY_DEFAULT, *_WITHOUT_CSV, *_ASCEND_950_ONLY)}
    chosen = set()
    for name in map(str.strip, text.split(",")):
        if name.lower() not in known:
            raise InputError(
                f"--aic-metrics has no metric {name!r}. Choose from {', '.join(known.values())}."
            )
        chosen.add(known[name.lower()])
    return frozenset(chosen if chosen.isdisjoint(_IMPLY_DEFAULT) else chosen | DEFAULT_METRICS)


def launch_folders(kernels: Sequence[str | None]) -> list[PurePosixPath]:
    """Where each launch goes within the OPPROF folder, given its kernel's name."""
    if len(kernels) == 1:
        return [PurePosixPath()]
    launched: Counter[str] = Counter()
    folders = []
    for kernel in kernels:
        name = re.sub(r"[^A-Za-z0-9_-]", "_", kernel or "kernel")[:_MAX_NAME]
        folders.append(PurePosixPath(name, str(launched[name])))
        launched[name] += 1
    return folders


def launch_stamp(place: PurePosixPath) -> str:
    """What the names of a launch's tables end in, given its place from `launch_folders`."""
    return f"_{datetime.now():%Y%m%d%H%M%S%f}"[:-3] if place.parts else ""


def write_opprof(
    folder: Path, profiles: Sequence[Profile], metrics: Collection[str] = DEFAULT_METRICS
) -> None:
    """Into an existing folder. `metrics` is as from `parse_metrics`."""
    for profile, place in zip(profiles, launch_folders([each.kernel for each in profiles]), strict=True):
        stamp = launch_stamp(place)
        (folder / place).mkdir(parents=True, exist_ok=True)
        board_csv.write_basic_info(folder / place / f"{board_csv.BASIC_INFO}{stamp}.csv", profile)
        headers = headers_of(profile.profiler, profile.kind is KernelKind.COUPLED, "MemoryDetail" in metrics)
        for metric, header in headers.items():
            if metric in metrics:
                board_csv.write_metric(folder / place / f"{metric}{stamp}.csv", profile, header)
        visualize_bin.write_blocks(folder / place / visualize_bin.FILE_NAME, board_blocks(profile))
