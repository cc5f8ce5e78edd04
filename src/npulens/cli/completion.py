"""`npulens completion`: a script that makes a shell complete commands, options and chips."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the tab-completion script for a shell.

    In bash or zsh, use it as: eval "$(npulens completion bash)"
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "npulens", "_NPULENS_COMPLETE").source())
