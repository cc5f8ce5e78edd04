"""Options that several commands take."""

from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)


def together(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """One decorator for several, whose help comes in this order."""
    return lambda function: reduce(lambda inner, decorator: decorator(inner), reversed(decorators), function)


def output(folder: str) -> Callable[[Function], Function]:
    return click.option(
        "--output", metavar="DIR", type=PATH, default=Path(), help=f"Where the {folder} folder goes."
    )


def _chips_from(ctx: click.Context, option: click.Parameter, typed: str) -> list[str]:
    from npulens.chips import known_chips

    return [chip.name for chip in known_chips() if chip.name.lower().startswith(typed.lower())]


soc = click.option(
    "--soc", metavar="NAME", shell_complete=_chips_from, help="The chip, as `npulens chips` lists it."
)
chip = click.option("--chip", metavar="FILE", type=PATH, help="A chip file of your own, in place of --soc.")
html = click.option("--html", metavar="FILE", type=PATH, help="Also write the report as a page.")
l2 = click.option(
    "--l2",
    type=click.Choice(["cold", "warm"], case_sensitive=False),
    default="cold",
    help="Empty, as under msprof op (the default), or as the same launch left it.",
)
source = click.option("--source/--no-source", default=True, help="Whether source text and paths are written.")
timing_only = click.option(
    "--timing-only", is_flag=True, help="Skip bulk arithmetic and copying; outputs are then invalid."
)
timeout = click.option(
    "--timeout",
    "timeout_s",
    metavar="SECONDS",
    type=click.IntRange(1, 1_000_000),
    help="Stop the program by then, and say where it was.",
)
as_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document; all else goes to standard error."
)


class ProgramCommand(click.Command):
    """A command of the form `TARGET... [-- ARGS]`, whose function gets the program's own `args`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["args"] = args[end + 1 :]
        return rest


def _by_name(ctx: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, object]:
    """A name that is given more than once gets a list."""
    values: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise click.BadParameter(f"{pair} is not of the form {option.metavar}.")
        values.setdefault(name.strip(), []).append(value)
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}


_pairs = partial(click.option, multiple=True, callback=_by_name)

operator = together(
    _pairs("--input", "inputs", metavar="NAME=TENSOR", help="An operator's input: fp16[8,2048] or FILE.npy."),
    _pairs("--attr", "attrs", metavar="NAME=VALUE", help="An operator's attribute."),
    click.option("--operator", metavar="NAME", help="Which operator, if the folder defines several."),
)


program = together(
    click.argument("target", nargs=-1, required=True, type=PATH, metavar="TARGET... [-- ARGS]"),
    soc,
    chip,
    click.option("--npu-arch", metavar="ARCH", help="The architecture, whose usual chip is the default."),
    click.option("-D", "defines", metavar="NAME=VALUE", multiple=True, help="For the compiler, or CMake."),
    click.option("-I", "includes", metavar="DIR", multiple=True, type=PATH, help="A header folder."),
    click.option("--enable-simt", is_flag=True, help="The kernels are SIMT; the chip is then an Ascend 950."),
)
