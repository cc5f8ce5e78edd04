"""`npulens env`: shell lines that stand in for the vendor's set_env.sh."""

import shlex

import click

from npulens.toolchain.home import home_folder, search_paths


@click.command("env")
def command() -> None:
    """Put bisheng and msprof on PATH, and the ASC package on CMake's.

    Use it as: eval "$(npulens env)"
    """
    home = home_folder()
    click.echo(f"export ASCEND_HOME_PATH={shlex.quote(str(home))}")
    for name, folder in search_paths(home).items():
        click.echo(f'export {name}={shlex.quote(str(folder))}"${{{name}:+:${name}}}"')
