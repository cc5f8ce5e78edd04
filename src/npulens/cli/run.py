"""`npulens run`."""

import sys
from pathlib import Path
from typing import Any

import click

from npulens.cli import options, timeline_options


@click.command("run", cls=options.ProgramCommand)
@options.program
@options.operator
@options.timing_only
@click.option(
    "--output", metavar="DIR", type=options.PATH, default=Path(), help="Where the OPPROF folder goes."
)
@options.l2
@click.option("--timeline", is_flag=True, help="Also write simulator/: traces and per-line tables.")
@timeline_options.window
@click.option(
    "--check/--no-check", "checks", default=True, help="Whether to look for races and memory errors."
)
@click.option("--advice/--no-advice", default=True, help="Whether to try fixes and report their gains.")
@click.option("--source/--no-source", default=True, help="Whether source text and paths are written.")
@options.as_json
def command(as_json: bool, **settings: Any) -> int:
    """Build and run a program, and predict its time on the board.

    TARGET is one or more source files, a CMake project folder, an operator folder, or an
    executable built by npulens.
    The program really runs, with your permissions.
    """
    from npulens.api.run import run
    from npulens.cli.printing import show_result

    return show_result(run(**settings, stdout=sys.stderr if as_json else None), as_json)
