"""`npulens diff`: two profiles side by side."""

from pathlib import Path

import click

from npulens.api.diff import diff
from npulens.cli import options
from npulens.report.json_document import comparison_json
from npulens.report.terminal_diff import print_comparison


@click.command("diff")
@click.argument("before", type=options.PATH)
@click.argument("after", type=options.PATH)
@options.soc
@options.chip
@options.html
@options.as_json
def command(
    before: Path, after: Path, soc: str | None, chip: Path | None, html: Path | None, as_json: bool
) -> int:
    """Show what changed between two profiles.

    BEFORE and AFTER are anything that analyze reads: two versions of a kernel, or a prediction and a board.
    """
    comparison = diff(before, after, soc=soc, chip=chip, html=html)
    if as_json:
        click.echo(comparison_json(comparison), nl=False)
    else:
        print_comparison(comparison)
    return comparison.exit_status
