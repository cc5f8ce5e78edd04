"""`npulens run`, `check`, `chips` and `msprof op`, as a user types them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from kernels import compile_program

import npulens

EXAMPLE = Path(__file__).parents[2] / "examples" / "add.asc"
CSVS = [
    "ArithmeticUtilization",
    "L2Cache",
    "Memory",
    "MemoryL0",
    "MemoryUB",
    "OpBasicInfo",
    "PipeUtilization",
    "ResourceConflictRatio",
]

SOURCE = """\
#include <cstring>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;

__aicore__ void move(GM_ADDR x, uint32_t count, bool ordered) {
  GlobalTensor<float> gm;
  gm.SetGlobalBuffer((__gm__ float*)x);
  LocalTensor<float> tile(TPosition::VECCALC, 0, 1024);
  DataCopy(tile, gm, count);
  if (ordered) PipeBarrier<PIPE_ALL>();
  DataCopy(gm[1024], tile, count);
}
__global__ __vector__ void first(GM_ADDR x, uint32_t count) { move(x, count, true); }
__global__ __vector__ void racy(GM_ADDR x) { move(x, 64, false); }
__global__ __vector__ void stuck() { WaitFlag<HardEvent::V_MTE3>(0); }
__global__ __mix__(1, 2) void apart() { CrossCoreWaitFlag(1); }

int main(int, char** words) {
  const auto asked = [&](const char* word) { return !std::strcmp(words[1], word); };
  uint8_t* x;
  aclrtMalloc((void**)&x, 8192, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(x, 8192, 0, 8192);
  printf("started\\n");
  if (asked("nothing")) return 0;
  if (asked("crash")) return *(volatile int*)nullptr;
  if (asked("stuck")) stuck<<<1, nullptr, nullptr>>>();
  if (asked("apart")) apart<<<2, nullptr, nullptr>>>();
  if (asked("overrun")) first<<<1, nullptr, nullptr>>>(x, 4096);
  first<<<1, nullptr, nullptr>>>(x, 64);
  if (asked("race") || asked("many")) racy<<<1, nullptr, nullptr>>>(x);
  if (asked("many")) first<<<1, nullptr, nullptr>>>(x, 1024);
  for (int i = 0; i < 150 * asked("loop"); ++i) first<<<1, nullptr, nullptr>>>(x, 64);
  if (asked("abort")) abort();
  return asked("fail") ? 3 : 0;
}
"""


@pytest.fixture(scope="module")
def program():
    return compile_program(SOURCE)


@pytest.fixture
def typed(tmp_path):
    def run(*words, module="main"):
        command = [sys.executable, "-c", f"from npulens.cli.{module} import main; main()", *map(str, words)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    return run


def line_of(text):
    return SOURCE[: SOURCE.index(text)].count("\n") + 1


def test_the_example_gives_a_summary_and_a_whole_folder(typed, tmp_path):
    done = typed("run", EXAMPLE, "-D", "TILE=16384", "--soc", "ascend910b4")
    assert done.returncode == 0
    for part in ("0 of 1048576 sums are wrong", "Ascend910B4", "predicted", "MTE2", "DataCopy(xTile"):
        assert part in done.stdout
    (folder,) = tmp_path.iterdir()
    assert sorted(path.stem for path in folder.glob("*.csv")) == CSVS
    assert json.loads((folder / "npulens.json").read_text())["launches"][0]["block_dim"] == 8
    assert f"Report:  {folder.name}/report.html" in done.stdout
    page = (folder / "report.html").read_text()
    assert all(part in page for part in ("xGm", "Critical path", "<canvas"))


def test_json_is_alone_on_standard_output(typed, tmp_path, program):
    done = typed("run", program, "--json", "--output", "deep/er", "--", "fine")
    document = json.loads(done.stdout)
    assert (done.returncode, document["schema"], document["predicted"]) == (0, 1, True)
    assert json.loads((tmp_path / document["folder"] / "npulens.json").read_text()) == document
    assert "started" in done.stderr


@pytest.mark.parametrize(
    ("word", "rule", "text"),
    [
        ("crash", "crash", "volatile int"),
        ("stuck", "deadlock", "void stuck"),
        ("apart", "deadlock", "void apart"),
        ("overrun", "out-of-bounds", "DataCopy(gm[1024]"),
    ],
)
@pytest.mark.parametrize("command", ["run", "check"])
def test_a_kernel_that_cannot_finish_leaves_its_line_and_no_folder(
    typed, tmp_path, program, command, word, rule, text
):
    done = typed(command, program, "--json", "--", word)
    findings = [finding for launch in json.loads(done.stdout)["launches"] for finding in launch["findings"]]
    assert (done.returncode, findings[0]["rule"], findings[0]["line"]) == (1, rule, line_of(text))
    assert not any(tmp_path.iterdir())


def test_a_race_fails_the_run_unless_checks_are_off(typed, program):
    checked = typed("check", program, "--", "race")
    assert checked.returncode == 1
    assert f"error [race] kernel.asc:{line_of('DataCopy(gm[1024]')}" in checked.stdout
    assert typed("run", program, "--", "race").returncode == 1
    assert typed("run", program, "--no-check", "--", "race").returncode == 0


def test_the_other_side_of_a_race_is_not_repeated(typed, program):
    printed = typed("check", program, "--", "race").stdout
    assert f"DataCopy at kernel.asc:{line_of('DataCopy(tile')}" in printed
    assert "See also" not in printed


def test_a_crash_of_the_host_is_not_counted_as_a_launch(typed, program):
    done = typed("run", program, "--", "abort")
    assert (done.returncode, "The host program crashed" in done.stdout) == (1, True)
    assert "2 launches" not in done.stdout


def test_the_programs_verdict_counts_unless_values_were_skipped(program):
    failed = npulens.run(program, ["fail"], output=None)
    assert (failed.exit_status, failed.findings[0].rule, failed.folder) == (1, "program-failed", None)
    skipped = npulens.run(program, ["fail"], output=None, timing_only=True)
    assert (skipped.exit_status, skipped.launches[0].duration_us) == (0, failed.launches[0].duration_us)
    assert "invalid" in skipped.notes[0]


def test_a_long_loop_of_launches_is_cut_short_with_a_note(program):
    result = npulens.check(program, ["loop"])
    assert (len(result.launches), "first 100 launches of first" in result.notes[0]) == (100, True)


def test_a_warm_cache_is_faster(program):
    cold, warm = (npulens.run(program, ["fine"], output=None, l2=l2).launches[0] for l2 in ("cold", "warm"))
    assert warm.duration_us < cold.duration_us


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--", "nothing"], "launched no kernel"),
        (["--soc", "Ascend9"], "Ascend910B1"),
        (["--soc", "Ascend950PR_9589"], "is built for dav-2201"),
        (["--output", "/dev/null/x"], "is not a folder"),
        (["absent.asc"], "does not exist"),
    ],
)
def test_unusable_input_is_status_2(typed, program, words, said):
    done = typed("run", program, *words)
    assert (done.returncode, said in done.stderr) == (2, True)


def test_no_source_leaves_no_path_or_text(typed, tmp_path, program):
    typed("run", program, "--no-source", "--timeline", "--", "race")
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) > 20
    assert not any(secret in each for each in written for secret in (b"kernel.asc", b"gm[1024]"))


@pytest.mark.parametrize("word", ["crash", "stuck", "overrun", "abort"])
def test_no_source_hides_the_path_of_a_fault(typed, program, word):
    done = typed("run", program, "--no-source", "--json", "--", word)
    assert (done.returncode, "kernel.asc" in done.stdout + done.stderr) == (1, False)
    assert word == "crash" or "<source 1>" in done.stdout


@pytest.mark.parametrize(
    ("flags", "folders"),
    [
        ([], ["."]),
        (["--launch-count=5"], ["first/0", "first/1", "racy/0"]),
        (["--kernel-name=fir", "--launch-count=5"], ["first/0", "first/1"]),
        (["--launch-skip-before-match=1", "--launch-count=2"], ["first/0", "racy/0"]),
    ],
)
def test_msprof_selects_launches(typed, tmp_path, program, flags, folders):
    typed("op", "--output=out", *flags, program, "many", module="msprof")
    (root,) = (tmp_path / "out").iterdir()
    assert sorted(str(path.parent.relative_to(root)) for path in root.rglob("OpBasicInfo*")) == folders


def test_msprof_writes_the_chosen_metrics_and_notes_idle_flags(typed, tmp_path, program):
    done = typed(
        "op", "--aic-metrics=l2cache", "--warm-up=3", f"--application={program} fine", module="msprof"
    )
    assert (done.returncode, "--warm-up has no meaning" in done.stderr) == (0, True)
    assert sorted(path.name for path in tmp_path.glob("*/*.csv")) == ["L2Cache.csv", "OpBasicInfo.csv"]


def test_chips(typed):
    assert "Ascend910B4-1" in typed("chips").stdout
    assert "Ascend910_9391" in [chip["name"] for chip in json.loads(typed("chips", "--json").stdout)["chips"]]


def test_a_chip_named_in_chinese_runs_in_an_ascii_locale(typed, tmp_path, program, monkeypatch):
    (tmp_path / "mine.toml").write_bytes('format = 1\nname = "芯片"\nbase = "Ascend910B1"\n'.encode())
    for name, value in (("LC_ALL", "C"), ("PYTHONCOERCECLOCALE", "0"), ("PYTHONUTF8", "0")):
        monkeypatch.setenv(name, value)
    done = typed("run", program, "--chip", "mine.toml", "--", "once")
    assert done.returncode == 0 and "predicted" in done.stdout
