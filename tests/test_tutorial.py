"""Follow docs/tutorial.md: apply each `diff` block, and type each `console` block."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def apply(patch, path):
    lines = patch.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != left_out) for left_out in "+-")
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def pattern_of(shown):
    """A line of three dots stands for any lines, and a profile's name for any other."""
    parts = (re.sub(r"OPPROF_\w+", r"OPPROF_\\w+", re.escape(part)) for part in shown.split("...\n"))
    return r"(?:.*\n)*?".join(parts)


def test_the_tutorial_is_true(tmp_path):
    kernel = Path(shutil.copy(ROOT / "examples/swish.asc", tmp_path))
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    typed = []
    for language, block in blocks:
        if language == "diff":
            apply(block, kernel)
            continue
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            done = subprocess.run(
                [sys.executable, "-m", *shlex.split(command)],
                cwd=tmp_path,
                env={**os.environ, "PYTHONUTF8": "1"},
                capture_output=True,
                text=True,
            )
            printed = re.sub(r"(?m) +$", "", done.stdout)
            assert re.fullmatch(pattern_of(shown), printed), f"$ {command}\n{printed}{done.stderr}"
            typed.append((command.split()[1], done.returncode))
    assert typed == [("run", 0), ("check", 1), ("check", 0), ("tune", 0), ("run", 0), ("diff", 0)]
