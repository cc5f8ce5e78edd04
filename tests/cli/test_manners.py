"""What any command-line tool is expected to do: help, version, completion, colour and pipes."""

import os
import pty
import subprocess
import sys
from importlib.metadata import version

import pytest
from click.testing import CliRunner

from npulens.cli.main import COMMANDS, npulens

NPULENS = [sys.executable, "-m", "npulens"]


def test_version():
    assert CliRunner().invoke(npulens, ["--version"]).output == f"npulens, version {version('npulens')}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_explains_every_option(name):
    shown = CliRunner().invoke(npulens, [name, "--help"])
    assert shown.exit_code == 0 and shown.output.startswith(f"Usage: npulens {name}")
    options = [each for each in npulens.get_command(None, name).params if each.param_type_name == "option"]
    assert [each.name for each in options if not each.help] == []


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("npulens c", "check calibrate chips completion"),
        ("npulens run add.asc --timing", "--timing-only"),
        ("npulens run add.asc --soc ascend310", "Ascend310P1 Ascend310P3"),
    ],
)
def test_bash_completes(tmp_path, line, offered):
    (tmp_path / "npulens").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m npulens "$@"\n')
    (tmp_path / "npulens").chmod(0o755)
    script = f"""eval "$(npulens completion bash)"
        COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}
        _npulens_completion npulens; echo ${{COMPREPLY[*]}}"""
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert subprocess.check_output(["bash", "-c", script], env=environment, text=True).strip() == offered


def on_a_terminal(words, **variables):
    ours, theirs = pty.openpty()
    environment = {name: text for name, text in os.environ.items() if "COLOR" not in name}
    subprocess.run([*NPULENS, *words], stdout=theirs, env={**environment, "TERM": "xterm", **variables})
    shown = os.read(ours, 1 << 16)
    os.close(ours), os.close(theirs)
    return shown


def test_colour_is_for_terminals_that_want_it(tmp_path):
    (tmp_path / "OpBasicInfo.csv").write_text(
        "Op Name,Op Type,Task Duration(us),Block Dim\nadd,vector,5.0,8\n"
    )
    words = ["analyze", str(tmp_path)]
    assert b"\x1b[" in on_a_terminal(words)
    plain = on_a_terminal(words, NO_COLOR="1")
    assert b"5.00 us" in plain and b"\x1b" not in plain
    piped = subprocess.check_output([*NPULENS, *words])
    assert b"5.00 us" in piped and b"\x1b" not in piped


@pytest.mark.parametrize("words", [["chips"], ["chips", "--json"], ["--help"]])
def test_a_reader_that_has_left_is_no_error_message(words):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*NPULENS, *words], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""
