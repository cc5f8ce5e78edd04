"""`npulens analyze`: the summary of a profile that already exists."""

from pathlib import Path

import click

from npulens.api.analyze import analyze
from npulens.cli import options
from npulens.report.json_document import result_json
from npulens.report.terminal import print_result


@click.command("analyze")
@click.argument("folder", type=options.PATH)
@options.soc
@options.chip
@options.html
@options.as_json
def command(folder: Path, soc: str | None, chip: Path | None, html: Path | None, as_json: bool) -> int:
    """Summarise a real or predicted profile.

    FOLDER is the output of msprof op, msprof op simulator, msKPP or npulens, or one file of it. The CSVs
    do not name their chip, so without visualize_data.bin the roofline needs --soc.
    """
    result = analyze(folder, soc=soc, chip=chip, html=html)
    if as_json:
        click.echo(result_json(result), nl=False)
    else:
        print_result(result)
    return result.exit_status
