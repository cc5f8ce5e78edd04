"""`npulens chips`: the chips that npulens knows."""

import click
from rich.table import Table

from npulens.chips import Chip, default_soc, known_chips
from npulens.cli import options
from npulens.report.json_document import json_line
from npulens.report.terminal import make_console

MIB = 1 << 20


@click.command("chips")
@options.as_json
def command(as_json: bool) -> None:
    """List the chips that --soc accepts."""
    chips = known_chips()
    if as_json:
        click.echo(json_line({"chips": chips}), nl=False)
        return
    table = Table("SoC", "Arch", box=None, pad_edge=False)
    for title in ("Cube", "Vector", "MHz", "UB KiB", "L2 MiB", "HBM TB/s"):
        table.add_column(title, justify="right")
    for chip in chips:
        table.add_row(*_row(chip))
    console = make_console()
    console.print(table)
    console.print("* The default for its architecture. Cube and Vector count cores.")


def _row(chip: Chip) -> list[str]:
    sizes = (chip.cube_cores, chip.vector_cores, chip.clock_mhz, chip.ub_bytes >> 10, chip.l2_bytes / MIB)
    name = chip.name + " *" * (chip.name == default_soc(chip.arch))
    return [name, chip.arch, *(f"{size:g}" for size in sizes), f"{chip.peaks.hbm_tb_per_s:.2f}"]
