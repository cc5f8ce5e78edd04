"""`npulens tune`."""

from typing import Any

import click

from npulens.cli import options

COUNT = click.IntRange(1, 100_000)


@click.command("tune", cls=options.ProgramCommand)
@options.program
@options.operator
@click.option(
    "--param",
    "params",
    metavar="NAME=VALUES",
    multiple=True,
    required=True,
    help="A macro, a constexpr constant or {NAME} in ARGS or --input. "
    "Values are as in 1,2,4 or 8:48:8 or 512:8192:x2.",
)
@click.option("--where", metavar="CONDITION", multiple=True, help="As in 'TILE * BUFFERS <= 32768'.")
@click.option("--budget", metavar="N", type=COUNT, help="Search a larger space with this many trials.")
@click.option(
    "--jobs", metavar="N", type=click.IntRange(1, 1024), help="Trials at once; by default one a core."
)
@click.option("--cluster", metavar="ADDRESS", help="Run the trials on this Dask scheduler's workers.")
@click.option("--send", metavar="PATH", multiple=True, help="A file or folder that the program reads.")
@click.option(
    "--timeout", "timeout_s", metavar="SECONDS", type=COUNT, default=600, help="For one run of a variant."
)
@options.l2
@options.output("TUNE")
@options.as_json
def command(as_json: bool, **settings: Any) -> int:
    """Predict each variant of a program, and name the best.

    Each trial is saved as it ends, so the same command goes on after an interruption.
    """
    from npulens.report.terminal_tuning import print_tuning
    from npulens.report.tuning_files import tuning_json
    from npulens.search.tune import tune

    tuning = tune(**settings)
    if as_json:
        click.echo(tuning_json(tuning), nl=False)
    else:
        print_tuning(tuning)
    return tuning.exit_status
