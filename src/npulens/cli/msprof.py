"""`msprof op`, with the vendor's flags. Flags come before the program; all after it is the program's."""

import shlex
import shutil
from pathlib import Path
from typing import Any

import click

from npulens.api.run import Settings, profile_target
from npulens.api.target import Target, choose_chip
from npulens.cli import options
from npulens.cli.main import invoke
from npulens.cli.printing import show_result
from npulens.errors import InputError
from npulens.formats.opprof import parse_metrics
from npulens.formats.simulator_tree import TreeOptions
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


@click.command("msprof op", context_settings={"allow_interspersed_args": False})
@click.argument("program", nargs=-1, metavar="PROGRAM [ARGS]...")
@click.option("--application", metavar="COMMAND", help="The program and its arguments, as one word.")
@click.option("--config", hidden=True)
@click.option(
    "--output", metavar="DIR", type=options.PATH, default=Path(), help="Where the OPPROF folder goes."
)
@click.option("--kernel-name", metavar="NAMES", default="*", help="Prefixes or * patterns, joined by |.")
@click.option("--launch-count", type=click.IntRange(1, 5000), default=1, help="How many launches to collect.")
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
@click.option(
    "--soc-version", metavar="NAME", envvar="NPULENS_SOC", help="The chip, as `npulens chips` lists it."
)
@click.option("--core-id", metavar="IDS", help="With TimelineDetail: the cores to trace, joined by |.")
@click.option("--warm-up", type=click.IntRange(0, 500), hidden=True)
@click.option("--dump", type=SWITCH, hidden=True)
@click.option("--mstx", type=SWITCH, hidden=True)
@click.option("--mstx-include", hidden=True)
@click.option("--custom-input", hidden=True)
@click.option("--instr-timeline-pipe", hidden=True)
def op(**flags: Any) -> int:
    """Predict the profile of a program built by npulens's bisheng. This is not the vendor's tool."""
    for name, reason in NEEDS_A_BOARD.items():
        if flags[name] is not None:
            click.echo(
                f"Note: --{name.replace('_', '-')} has no meaning without a board: {reason}.", err=True
            )
    metrics = parse_metrics(flags["aic_metrics"])
    settings = Settings(
        choose_chip(flags["soc_version"], None),
        output=flags["output"],
        l2=L2State.COLD if flags["replay_mode"] == "kernel" else L2State.WARM,
        metrics=metrics,
        timeline=TreeOptions() if "TimelineDetail" in metrics else None,
        select=_selection(flags),
    )
    return show_result(profile_target(_target(flags), settings))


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


@click.group("msprof", commands={"op": op})
def msprof() -> None:
    """npulens's stand-in for the vendor's profiler. It has the `op` command only."""


def main() -> None:
    invoke(msprof)
