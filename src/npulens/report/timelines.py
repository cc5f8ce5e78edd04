"""A result's timelines: each launch's `simulator/` tree, and the simulator's table of cores."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from npulens.formats.opprof import launch_stamp
from npulens.formats.simulator_tree import TreeOptions, write_simulator_tree
from npulens.profile.timeline import Timeline
from npulens.profile.totals import union_us
from npulens.profile.window import EmptyWindowError, Window, on_chosen_cores
from npulens.report.folder import place_launches
from npulens.report.result import Result

_COLUMN_WIDTH = 20


def write_timelines(folder: Path, result: Result, options: TreeOptions) -> tuple[str, ...]:
    """Give notes on what was left out. A window may miss some launches, but not all."""
    notes, misses = [], []
    launches = place_launches(result.launches)
    for launch in launches:
        try:
            note = write_simulator_tree(
                folder / launch.path, launch.profile, options, launch_stamp(launch.path)
            )
        except EmptyWindowError as error:
            misses.append(error)
            note = f"No timeline was written. {error}"
        if note:
            notes.append(f"{launch.kernel}: {note}" if len(launches) > 1 else note)
    if len(misses) == len(launches):
        raise misses[0]
    return tuple(dict.fromkeys(notes))


def core_tables(result: Result, window: Window) -> Iterator[str]:
    """In the vendor's layout, which scripts may read."""
    for launch in result.launches:
        timeline = launch.profile.timeline
        if timeline and (rows := list(_core_rows(on_chosen_cores(timeline, window)))):
            heading = ("core_name", "duration_time(us)", "running_time(us)")
            lines = ("".join(cell.ljust(_COLUMN_WIDTH) for cell in row).rstrip() for row in (heading, *rows))
            yield "\n".join((f"Predicted time on each core for {launch.kernel}:", *lines, ""))


def _core_rows(timeline: Timeline) -> Iterator[tuple[str, str, str]]:
    """From the first instruction's start to the last one's end, and the part with something in flight."""
    for core, rows in timeline.rows_by_core().items():
        start, end = timeline.slices["start_us"][rows], timeline.slices["end_us"][rows]
        yield core, f"{end.max() - start.min():.2f}", f"{union_us(start, end, np.zeros_like(rows))[0]:.2f}"
