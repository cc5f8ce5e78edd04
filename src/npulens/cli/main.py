"""`npulens`: finds a command's module, and turns errors into messages and exit statuses."""

import atexit
import gc
import sys
from importlib import import_module

import click

from npulens.cli.interrupts import insistent_interrupts
from npulens.errors import INTERRUPTED, InputError, NpulensError

COMMANDS = ("run", "check", "analyze", "diff", "tune", "calibrate", "chips", "env", "completion")
"""Each is a module of this package with a `command`, imported only when it is wanted."""

_OBJECTS_PER_COLLECTION = 100_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"npulens.cli.{cmd_name}").command
        return command


@click.group("npulens", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="npulens")
def npulens() -> None:
    """Run Ascend C kernels on this CPU, and predict their timing on an Ascend NPU.

    Start with `npulens run KERNEL.asc`. The exit status is 0 if all is well, 1 if the kernel or its program
    is at fault, and 2 if the input could not be used.
    """


def invoke(command: click.Command) -> None:
    """Run a command line to its exit."""
    # Most objects are those of imported modules. Searching them for garbage took a sixth of a small run.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    try:
        with insistent_interrupts():
            sys.exit(command.main(prog_name=command.name, standalone_mode=False))
    except NpulensError as error:
        click.echo(error, err=True)
        sys.exit(error.exit_status)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        click.echo(f"{command.name}: {place}{error.strerror or error}.", err=True)
        sys.exit(InputError.exit_status)
    except MemoryError:
        click.echo(f"{command.name}: out of memory. Use a smaller input, or fewer launches.", err=True)
        sys.exit(InputError.exit_status)
    except click.ClickException as error:
        error.show()
        sys.exit(InputError.exit_status)
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        sys.exit(INTERRUPTED)


def main() -> None:
    invoke(npulens)
