"""`npulens run`."""

import sys
from typing import Any

import click

from npulens.cli import options, timeline_options


@click.command("run", cls=options.ProgramCommand)
@options.program
@options.operator
@click.option(
    "--sweep", metavar="NAME=V1,V2", help="Run an operator at each size, put for {NAME} in its inputs."
)
@options.timing_only
@options.timeout
@options.output("OPPROF")
@options.l2
@click.option("--timeline", is_flag=True, help="Also write simulator/: traces and per-line tables.")
@timeline_options.window
@click.option(
    "--check/--no-check", "checks", default=True, help="Whether to look for races and memory errors."
)
@click.option("--advice/--no-advice", default=True, help="Whether to try fixes and report their gains.")
@options.source
@options.as_json
def command(as_json: bool, sweep: str | None, **settings: Any) -> int:
    """Build and run a program, and predict its time on the board.

    TARGET is one or more source files, a CMake project folder, an operator folder, or an executable built by
    npulens. An operator folder takes --input, or a program that makes its aclnn calls.
    The program really runs, with your permissions.
    """
    from npulens.api.run import run
    from npulens.cli.printing import show_result

    settings["stdout"] = sys.stderr if as_json else None
    return show_result(run(**settings), as_json) if sweep is None else _sweep(sweep, as_json, settings)


def _sweep(sizes: str, as_json: bool, settings: dict[str, Any]) -> int:
    from npulens.api.sweep import sweep
    from npulens.report.sweep import print_sweep, sweep_json

    swept = sweep(sizes, **settings)
    if as_json:
        click.echo(sweep_json(swept), nl=False)
    else:
        print_sweep(swept)
    return swept.exit_status
