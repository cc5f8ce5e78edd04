"""`npulens check`."""

import sys
from typing import Any

import click

from npulens.cli import options


@click.command("check", cls=options.ProgramCommand)
@options.program
@options.operator
@options.timing_only
@options.timeout
@options.as_json
def command(as_json: bool, **settings: Any) -> int:
    """Look for races, deadlocks and memory errors.

    TARGET is as for `npulens run`, and really runs. The exit status is 1 if there is an error.
    """
    from npulens.api.check import check
    from npulens.cli.printing import show_result
    from npulens.report.terminal_check import print_check

    return show_result(check(**settings, stdout=sys.stderr if as_json else None), as_json, print_check)
