"""`calibrate`, against profiles made by a deliberately altered chip."""

import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from npulens import InputError
from npulens.api.run import Settings, profile_target
from npulens.api.target import Target
from npulens.chips import load_chip, read_chip_file
from npulens.cli.calibrate import command
from npulens.report.calibration import print_calibration
from npulens.search.board_cases import read_cases
from npulens.search.calibrate import calibrate
from npulens.search.fitting import value_of, with_values
from npulens.toolchain.build import build

VALIDATION = Path(__file__).parents[2] / "validation"
SOC = "Ascend910B1"
ALTERED = {
    "memory.hbm_share_of_peak": 0.8,
    "memory.hbm_latency_ns": 1.25,
    "transfer.issue_cycles": 1.3,
    "vector.latency_cycles": 1.2,
    "scalar.element_cycles": 0.7,
    "scalar.queue_call_cycles": 1.4,
    "control.launch_ns": 1.5,
}


def test_it_recovers_an_altered_chip_and_says_what_it_cannot(tmp_path, capsys):
    chip = load_chip(SOC)
    board = with_values(chip, {name: value_of(chip, name) * factor for name, factor in ALTERED.items()})
    (tmp_path / "kernels").symlink_to(VALIDATION / "kernels")
    cases, executables = shutil.copy(VALIDATION / "board.toml", tmp_path), {}
    for entry in read_cases(Path(cases)).cases:
        if entry.target not in executables:
            executables[entry.target] = build([tmp_path / entry.target], tmp_path)
        settings = Settings(
            board, tmp_path / entry.profile, entry.l2, checks=False, advice=False, stdout=subprocess.DEVNULL
        )
        profile_target(Target((executables[entry.target],), tuple(entry.args.split())), settings)

    calibration = calibrate(cases, soc=SOC, output=tmp_path / "mine.toml")

    fitted = read_chip_file(tmp_path / "mine.toml")
    determined = {each.name for each in calibration.parameters if each.determined}
    print_calibration(calibration)
    assert determined >= ALTERED.keys()
    assert {name: value_of(fitted, name) for name in determined} == pytest.approx(
        {name: value_of(board, name) for name in determined}, rel=0.03
    )
    assert max(abs(case.fitted_percent) for case in calibration.cases) < 2
    assert min(case.before_percent for case in calibration.cases) < -15
    assert "cube.head_cycles" in capsys.readouterr().out.partition("cannot determine")[2]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[[cases]]\nname = "a"\ntarget = "a.asc"\nduration = 3', "unknown field `duration`"),
        ('[[cases]]\nname = "a"\ntarget = "a.asc"', "either a profile or a duration_us"),
        ('[[cases]]\nname = "a"\ntarget = "a.asc"\nduration_us = 3,5', "line 4"),
        ('[[cases]]\nname = "a"\ntarget = "a.asc"\nduration_us = 3', "a.asc does not exist"),
        ('[[cases]]\nname = "a"\ntarget = "a.asc"\nprofile = "none"', "none is not a file or a folder"),
    ],
)
def test_a_typo_is_named(tmp_path, text, said):
    (tmp_path / "cases.toml").write_text(text)
    with pytest.raises(InputError, match=said):
        calibrate(tmp_path / "cases.toml", soc=SOC, output=tmp_path / "mine.toml")
    assert not (tmp_path / "mine.toml").exists()


def test_the_commands_for_a_board():
    lines = CliRunner().invoke(command, [str(VALIDATION / "board.toml"), "--commands"]).output.splitlines()
    assert lines[:2] == [
        "bisheng kernels/queue_add.asc -o ./case0 --npu-arch=dav-2201",
        "msprof op --output=profiles/launch ./case0 blocks=1 tile=512 elements=512",
    ]


def test_the_commands_are_for_the_chip_that_the_file_names(tmp_path):
    cases = tmp_path / "cases.toml"
    text = 'soc = "Ascend310P3"\n[[cases]]\nname = "add"\ntarget = "add.asc"\n'
    cases.write_text(text + 'profile = "add"')
    assert "--npu-arch=dav-2002" in CliRunner().invoke(command, [str(cases), "--commands"]).output
    cases.write_text(text + "duration_us = 3")
    assert "No case names a profile" in str(CliRunner().invoke(command, [str(cases), "--commands"]).exception)


def test_an_ascend_950_is_fitted_in_its_launch_cost_too(tmp_path, monkeypatch):
    monkeypatch.setattr("npulens.search.calibrate.ROUNDS", 1)
    soc = "Ascend950PR_9579"
    board = with_values(load_chip(soc), {"control.launch_ns": 1500})
    program = build([VALIDATION / "kernels/static_add.asc"], tmp_path, arch=board.arch)
    cases = ""
    for rows in (1, 4):
        arguments = f"blocks=1 tile=8192 rows={rows}"
        settings = Settings(
            board, tmp_path / str(rows), checks=False, advice=False, stdout=subprocess.DEVNULL
        )
        profile_target(Target((program,), tuple(arguments.split())), settings)
        cases += (
            f'[[cases]]\nname = "{rows}"\ntarget = "{program}"\nargs = "{arguments}"\nprofile = "{rows}"\n'
        )
    (tmp_path / "cases.toml").write_text(cases)
    calibrate(tmp_path / "cases.toml", soc=soc, output=tmp_path / "mine.toml")
    assert read_chip_file(tmp_path / "mine.toml").control.launch_ns == pytest.approx(1500, rel=0.1)
