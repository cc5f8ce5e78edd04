"""`msprof op` and `msprof op simulator`, with the vendor's flags. All after the program is the program's."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import click

from npulens.api.run import Settings, profile_target
from npulens.api.target import Target, choose_chip
from npulens.cli import options, timeline_options
from npulens.cli.main import invoke
from npulens.cli.printing import show_result
from npulens.errors import InputError
from npulens.formats.opprof import parse_metrics
from npulens.formats.simulator_tree import METRICS, TreeOptions
from npulens.profile.window import Window
from npulens.report.timelines import core_tables
from npulens.sim import L2State
from npulens.toolchain.execute import Selection

SWITCH = click.Choice(["on", "off"], case_sensitive=False)

NEEDS_A_BOARD = {
    "warm_up": "a prediction needs no warming up",
    "dump": "there is no raw data to keep",
    "custom_input": "the program's own inputs are used",
    "instr_timeline_pipe": "it is for the Ascend 950",
    "mstx": "launches are chosen by --kernel-name and --launch-count alone",
    "mstx_include": "launches are chosen by --kernel-name and --launch-count alone",
}
"""Flags that are accepted and change nothing, each with the reason that the user is given."""


_shared_flags = options.together(
    click.argument("program", nargs=-1, metavar="PROGRAM [ARGS]..."),
    click.option("--application", metavar="COMMAND", help="The program and its arguments, as one word."),
    click.option("--config", hidden=True),
    options.output("OPPROF"),
    click.option("--kernel-name", metavar="NAMES", default="*", help="Prefixes or * patterns, joined by |."),
    click.option(
        "--launch-count", type=click.IntRange(1, 5000), default=1, help="How many launches to collect."
    ),
    click.option(
        "--soc-version",
        metavar="NAME",
        envvar="NPULENS_SOC",
        help="The chip, as `npulens chips` lists it.",
    ),
    options.source,
    timeline_options.window,
    click.option("--dump", type=SWITCH, hidden=True),
    click.option("--mstx", type=SWITCH, hidden=True),
    click.option("--mstx-include", hidden=True),
)


@click.command("msprof op", context_settings={"allow_interspersed_args": False})
@_shared_flags
@click.option(
    "--launch-skip-before-match", type=click.IntRange(0, 1000), default=0, help="Launches to pass over."
)
@click.option("--aic-metrics", metavar="LIST", default="Default", help="Which tables to write.")
@click.option("--kill", type=SWITCH, default="off", help="Stop the program after the last collected launch.")
@click.option(
    "--replay-mode",
    type=click.Choice(["kernel", "application", "range"], case_sensitive=False),
    default="kernel",
    help="kernel starts with L2 cold; the others, as the same launch left it.",
)
@click.option("--warm-up", type=click.IntRange(0, 500), hidden=True)
@click.option("--custom-input", hidden=True)
@click.option("--instr-timeline-pipe", hidden=True)
def op(**flags: Any) -> int:
    """Predict the profile of a program built by npulens's bisheng. This is not the vendor's tool.

    `msprof op simulator`, or the metric TimelineDetail, gives the instruction timeline.
    """
    _note_idle_flags(flags)
    metrics, tree = parse_metrics(flags["aic_metrics"]), _tree_options(flags)
    if tree.window != Window() and "TimelineDetail" not in metrics:
        click.echo("Note: cores and times to trace count only with --aic-metrics=TimelineDetail.", err=True)
    settings = Settings(
        choose_chip(flags["soc_version"], None, target=_target(flags)),
        output=flags["output"],
        l2=L2State.COLD if flags["replay_mode"] == "kernel" else L2State.WARM,
        source=flags["source"],
        metrics=metrics,
        timeline=tree if "TimelineDetail" in metrics else None,
        select=_selection(flags),
    )
    return show_result(profile_target(_target(flags), settings))


@click.command("msprof op simulator", context_settings={"allow_interspersed_args": False})
@_shared_flags
@click.option("--aic-metrics", metavar="LIST", help=f"What the traces show, of {', '.join(METRICS)}.")
@click.option("--timeout", metavar="MINUTES", type=click.IntRange(1, 2880), help="Stop the program by then.")
@click.option("--export", hidden=True)
def simulator(**flags: Any) -> int:
    """Predict the timeline of a program built by npulens's bisheng. This is not the vendor's tool."""
    if flags["export"]:
        raise InputError(
            "--export parses the dumps of the vendor's simulator, which npulens cannot read. "
            "For a folder of traces and tables, use `npulens analyze`."
        )
    _note_idle_flags(flags)
    tree, metrics = _tree_options(flags), flags["aic_metrics"]
    if metrics is not None:
        tree = tree.with_metrics(metrics)
        if "overhead" in metrics.lower():
            click.echo("Note: Overhead adds nothing: the scalar unit's front end is not modelled.", err=True)
    settings = Settings(
        choose_chip(flags["soc_version"] or _soc_on_library_path(), None, target=_target(flags)),
        output=flags["output"],
        source=flags["source"],
        metrics=None,
        timeline=tree,
        select=_selection(flags),
        timeout_s=flags["timeout"] and 60 * flags["timeout"],
    )
    result = profile_target(_target(flags), settings)
    for table in core_tables(result, tree.window):
        click.echo(table)
    return show_result(result)


def _note_idle_flags(flags: dict[str, Any]) -> None:
    for name, reason in NEEDS_A_BOARD.items():
        if flags.get(name) is not None:
            click.echo(
                f"Note: --{name.replace('_', '-')} has no meaning without a board: {reason}.", err=True
            )


def _tree_options(flags: dict[str, Any]) -> TreeOptions:
    window = Window.of(flags["core_ids"], flags["timeline_window"], flags["timeline_limit"])
    return TreeOptions(window, source=flags["source"])


def _soc_on_library_path() -> str | None:
    """The vendor's tool simulates the chip whose simulator library it finds first."""
    found = re.search(r"/simulator/(Ascend\w+)/lib", os.environ.get("LD_LIBRARY_PATH", ""))
    return found[1] if found else None


def _target(flags: dict[str, Any]) -> Target:
    if flags["config"]:
        raise InputError(
            "--config names a device binary, which only a board can run. Name a program instead."
        )
    try:
        words = [*shlex.split(flags["application"] or ""), *flags["program"]]
    except ValueError as error:
        raise InputError(f"--application cannot be split into words: {error}.") from error
    if not words:
        raise InputError("Name the program to profile, as in: msprof op ./add_custom")
    found = words[0] if Path(words[0]).exists() else shutil.which(words[0]) or words[0]
    return Target((Path(found),), tuple(words[1:]))


def _selection(flags: dict[str, Any]) -> Selection:
    names = tuple(name if "*" in name else f"{name}*" for name in flags["kernel_name"].split("|"))
    return Selection(
        flags.get("launch_skip_before_match", 0), names, flags["launch_count"], flags.get("kill") == "on"
    )


class _Msprof(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[:2] == ["op", "simulator"]:
            return "op simulator", simulator, args[2:]
        return super().resolve_command(ctx, args)


@click.group("msprof", cls=_Msprof, commands={"op": op})
def msprof() -> None:
    """npulens's stand-in for the vendor's profiler. It has `op` and `op simulator` only."""


def main() -> None:
    invoke(msprof)
