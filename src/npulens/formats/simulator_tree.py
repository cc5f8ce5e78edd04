"""Write one launch as `msprof op simulator` does.

    simulator/trace.json                          all the cores
    simulator/visualize_data.bin                  the same, with source files and the tables
    simulator/core0.veccore0/trace.json           and so on for each core
    simulator/core0.veccore0/core0.veccore0_instr_exe.csv, core0.veccore0_code_exe.csv

The tables cover the whole run of each chosen core, however little of it the traces keep.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

from npulens.errors import InputError
from npulens.formats import trace_dialect, visualize_bin
from npulens.formats.simulator_bin import simulator_blocks
from npulens.formats.simulator_csv import write_tables
from npulens.formats.trace_dialect import FORMAT, Prediction
from npulens.formats.trace_writer import TraceWriter
from npulens.profile.profile import Profile
from npulens.profile.timeline import Timeline
from npulens.profile.totals import core_totals
from npulens.profile.window import Window, cut, on_chosen_cores, require_chosen_cores
from npulens.program import Stack

FOLDER_NAME = "simulator"
METRICS = ("PipeUtilization", "ResourceConflictRatio", "PMSampling", "Overhead")


@dataclass(frozen=True)
class TreeOptions:
    window: Window = field(default_factory=Window)
    flags: bool = True
    """Show SET_FLAG and WAIT_FLAG, and the arrows between them."""
    throughput: bool = True
    source: bool = True
    """Embed source text and paths."""

    def with_metrics(self, text: str) -> "TreeOptions":
        """As the simulator's `--aic-metrics` chooses."""
        chosen = {name.strip().lower() for name in text.split(",")}
        if unknown := chosen - {name.lower() for name in METRICS}:
            raise InputError(
                f"The simulator has no metric {min(unknown)!r}. Choose from {', '.join(METRICS)}."
            )
        # The first two metrics are on by default, so only PipeUtilization alone drops the flags.
        flags = "resourceconflictratio" in chosen or "pipeutilization" not in chosen
        return replace(self, flags=flags, throughput="pmsampling" in chosen)


def write_simulator_tree(parent: Path, profile: Profile, options: TreeOptions, stamp: str = "") -> str | None:
    """Make `parent/simulator`, and say what its traces keep, if not all. `stamp` ends tables' names."""
    if profile.timeline is None or profile.timeline.clock_mhz is None:
        raise ValueError("Only a profile with a timeline and a clock can be written as a simulator's.")
    clock_mhz, folder = profile.timeline.clock_mhz, parent / FOLDER_NAME
    timeline = _as_chosen(profile.timeline, options)
    kept = cut(timeline, options.window)
    totals = {}
    for core, rows in timeline.rows_by_core().items():
        (folder / core).mkdir(parents=True)
        totals[core] = core_totals(timeline, rows, clock_mhz)
        write_tables(folder / core, core, totals[core], stamp)
    prediction = Prediction(
        format=FORMAT,
        predicted=True,
        kernel=profile.kernel,
        soc=profile.soc,
        block_dim=profile.block_dim,
        clock_mhz=clock_mhz,
        duration_us=profile.duration_us,
        expected_error_percent=profile.expected_error_percent,
        window=kept.note,
        cut_in_time=kept.cut_in_time,
    )
    _write_traces(folder, TraceWriter(kept.timeline, prediction))
    blocks = simulator_blocks(folder / trace_dialect.FILE_NAME, totals)
    visualize_bin.write_blocks(folder / visualize_bin.FILE_NAME, blocks)
    return kept.note


def _as_chosen(timeline: Timeline, options: TreeOptions) -> Timeline:
    require_chosen_cores(timeline, options.window)
    timeline = on_chosen_cores(timeline, options.window)
    if not options.flags:
        timeline = timeline.select(~timeline.named("SET_FLAG", "WAIT_FLAG"))
    if not options.throughput:
        timeline = replace(timeline, throughput={})
    if not options.source:
        timeline = replace(timeline, stacks=(Stack(()),) * len(timeline.stacks))
    return timeline


def _write_traces(folder: Path, writer: TraceWriter) -> None:
    for core in writer.cores:
        writer.write_core(folder / core / trace_dialect.FILE_NAME, core)
    writer.write_merged(folder / trace_dialect.FILE_NAME)
