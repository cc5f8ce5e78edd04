import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from models import fetched, gm, here, predicted

from mskpp import Chip, ModelError, Tensor, vadd, wait_flag
from npulens.chips import known_chips
from validation.kpp.add_models import CASES, predict_us

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = [
    "Instruction_statistic.csv",
    "Pipe_statistic.csv",
    "instruction_cycle_consumption.html",
    "trace.json",
]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def add():
    gm(32, 48).load(vadd(fetched(gm(32, 48), "UB"), fetched(gm(32, 48), "UB"), Tensor("UB"))()[0])


def written(model=add, **options):
    with Chip("Ascend910B1", **options) as chip:
        chip.enable_trace()
        chip.enable_metrics()
        model()
    return chip


def test_the_folder_has_the_vendors_name_files_and_modes(tmp_path, capsys):
    chip = written()
    (folder,) = tmp_path.glob("MSKPP" + "[0-9]" * 14)
    assert chip.result.folder == folder == Path(chip.output_dir)
    assert {path.name: path.stat().st_mode & 0o777 for path in folder.iterdir()} == dict.fromkeys(
        FILES, 0o600
    )
    assert capsys.readouterr() == ("", "")


def test_chips_in_one_second_get_a_folder_each(tmp_path):
    folders = [Chip("Ascend910B1", output="deep/er").output_dir for _ in range(5)]
    assert list(map(str, sorted((tmp_path / "deep/er").iterdir()))) == folders


def test_nothing_is_written_unless_asked_for(tmp_path):
    with Chip("Ascend910B1") as quiet:
        add()
    assert quiet.result == written(output=None).result == written(debug_mode=True).result
    assert quiet.result.folder is None and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("mistake", "error"), [(lambda: 1 / 0, ZeroDivisionError), (lambda: None, RuntimeError)]
)
def test_a_failed_block_leaves_nothing_on_disk_or_for_the_next_chip(mistake, error, tmp_path):
    before = predicted(add)
    with pytest.raises(error), Chip("Ascend910B1") as chip:
        chip.enable_metrics()
        chip.set_cache_hit_ratio({"cache_hit_ratio": 1})
        assert Path(chip.output_dir).is_dir()
        wait_flag("PIPE-V", "PIPE-MTE2", 0)
        add()
        mistake()
    assert not list(tmp_path.iterdir())
    assert predicted(add) == before
    with pytest.raises(ModelError, match="only after"):
        _ = chip.result


def test_a_failed_write_leaves_no_files(tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("npulens.api.kpp.write_pipe_table", fill_the_disk)
    with pytest.raises(ModelError, match="No space left"):
        written()
    assert not list(tmp_path.iterdir())


def test_an_output_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelError, match=r"Cannot make a folder in .*file"):
        written(output="file")


def test_a_nested_chip_keeps_to_its_own_work():
    with Chip("Ascend910B1") as outer:
        add()
        inner = predicted(lambda: fetched(gm(8), "L1"))
        add()
    assert list(inner.instructions) == ["MOV-GM_TO_L1"]
    assert [each.count for each in outer.result.instructions.values()] == [4, 2, 2]


def test_every_chip_is_accepted_and_costs_differ():
    times = {chip.name: predicted(add, chip.name.lower()).duration_us for chip in known_chips()}
    assert times["Ascend910B1"] < times["Ascend910B4"]


def test_a_chip_file(tmp_path):
    (tmp_path / "slow.toml").write_text('format = 1\nbase = "Ascend910B1"\n[assumed]\nclock_mhz = 500\n')
    assert predicted(add, "slow.toml").duration_us > 1.5 * predicted(add).duration_us


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("Ascend910B20",), "Unknown SoC 'Ascend910B20'"),
        ((3,), "a string"),
        (("Ascend910B1", "yes"), "True or"),
    ],
)
def test_a_bad_chip_names_its_line(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=f"{here(1)}: .*{cause}"):
        Chip(*arguments)


def test_the_hit_ratio_speeds_up_reads_into_ub():
    def duration_us(ratio):
        with Chip("Ascend910B1") as chip:
            add()
            chip.set_cache_hit_ratio({"cache_hit_ratio": ratio})
        return chip.result.duration_us

    assert duration_us(1) < duration_us(0.5) < duration_us(0)


@pytest.mark.parametrize("config", [0.5, {}, *({"cache_hit_ratio": h} for h in (1.5, -1, "1", float("nan")))])
def test_a_bad_hit_ratio(config):
    with pytest.raises((ValueError, TypeError), match=f"{here(1)}: .*cache_hit_ratio"):
        Chip("Ascend910B1").set_cache_hit_ratio(config)


def test_every_instruction_has_the_scripts_line():
    with Chip("Ascend910B1") as chip:
        x = Tensor("UB")
        x.load(gm(8))
        gm(8).load(x)
    program = chip.result.program
    assert [str(program.stack_of(row).line) for row in range(len(program))] == [here(-3), here(-2), here(-2)]


def run_script(text):
    Path("model.py").write_text(f"import sys\nfrom mskpp import *\n{text}")
    return subprocess.run([sys.executable, "model.py"], capture_output=True, text=True)


def test_a_script_reports_a_mistake_without_a_traceback():
    run = run_script("def make():\n    Tensor('UB', 'FP17')\nmake()\n")
    assert run.returncode == 2
    assert run.stderr.startswith("model.py:4: Unknown data type 'FP17'.")
    assert run.stderr.splitlines()[1:] == ["  called from model.py:5"]


def test_a_small_script_loads_nothing_heavy():
    run = run_script(
        "with Chip('Ascend910B1') as chip:\n"
        "    chip.enable_metrics()\n"
        "    Tensor('UB').load(Tensor('GM', 'FP16', [8], 'ND'))\n"
        "print({'numba', 'plotly', 'rich'} & set(sys.modules))"
    )
    assert (run.stdout, run.stderr) == ("set()\n", "")


def test_the_matmul_example_prints_a_kernels_summary(capsys):
    result = runpy.run_path(str(EXAMPLES / "mskpp_matmul_relu.py"))["chip"].result
    assert result.instructions["MMAD"].operations == 512 * 1024 * 512
    summary = capsys.readouterr().out
    assert "predicted" in summary and "staged.load(source)" in summary


def test_the_sweep_example_finds_double_buffering_faster(capsys):
    runpy.run_path(str(EXAMPLES / "mskpp_tile_sweep.py"))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[2:]]
    assert len(rows) == 4 and all(float(double) < float(single) for _, single, double in rows)


def test_models_of_the_published_adds_are_within_12_percent_of_the_boards():
    errors = [abs(predict_us(case) / case.board_us - 1) for case in CASES]
    assert sum(errors) / len(errors) < 0.12
