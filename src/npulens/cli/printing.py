"""A command's result, for a person or for a script."""

from collections.abc import Callable

import click

from npulens.report.json_document import result_json
from npulens.report.result import Result
from npulens.report.terminal import finding_parts, make_console, print_result, show


def show_result(
    result: Result, as_json: bool = False, describe: Callable[[Result], None] = print_result
) -> int:
    """Print it, and give the exit status."""
    if not as_json:
        describe(result)
        return result.exit_status
    click.echo(result_json(result), nl=False)
    if result.exit_status:
        show(make_console(stderr=True), finding_parts(result))
    return result.exit_status
