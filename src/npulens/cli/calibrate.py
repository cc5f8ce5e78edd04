"""`npulens calibrate`."""

from pathlib import Path
from typing import Any

import click

from npulens.cli import options


@click.command("calibrate")
@click.argument("cases", metavar="CASES.toml", type=options.PATH)
@options.soc
@options.chip
@click.option(
    "--output", metavar="FILE", type=options.PATH, default="calibrated.toml", help="The chip file to write."
)
@click.option(
    "--commands", is_flag=True, help="Only print the shell lines that make the profiles on a board."
)
@options.as_json
def command(cases: Path, commands: bool, as_json: bool, **settings: Any) -> None:
    """Fit a chip file to your own board's profiles."""
    from npulens.api.target import choose_chip
    from npulens.report.calibration import calibration_json, print_calibration
    from npulens.search.board_cases import board_commands, read_cases
    from npulens.search.calibrate import calibrate

    if commands:
        file, chip = read_cases(cases), settings["chip"]
        arch = choose_chip(settings["soc"] or (None if chip else file.soc), chip).arch
        click.echo("\n".join(board_commands(file, arch)))
    elif as_json:
        click.echo(calibration_json(calibrate(cases, **settings)), nl=False)
    else:
        print_calibration(calibrate(cases, **settings))
