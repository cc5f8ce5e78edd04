"""`msprof op simulator` and `npulens run --timeline`, on a compiled kernel."""

import json
import re

import click
import pytest

import npulens
from npulens.api.run import Settings, profile_target
from npulens.api.target import Target
from npulens.chips import load_chip
from npulens.cli import run
from npulens.cli.msprof import msprof
from npulens.formats.simulator_tree import TreeOptions
from npulens.profile.counters import Counter
from npulens.toolchain.build import build

KERNEL = """#include <unistd.h>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__aicore__ inline void Load(LocalTensor<half> tile, GlobalTensor<half> from) {
  DataCopy(tile, from, 1024);
}
__global__ __vector__ void copy(GM_ADDR data) {
  GlobalTensor<half> mine;
  mine.SetGlobalBuffer((__gm__ half*)data + GetBlockIdx() * 1024, 1024);
  TPipe pipe;
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
  pipe.InitBuffer(queue, 1, 2048);
  LocalTensor<half> tile = queue.AllocTensor<half>();
  TRACE_START(0x1);
  Load(tile, mine);
  TRACE_STOP(0x1);
  queue.EnQue(tile);
  tile = queue.DeQue<half>();
  DataCopy(mine, tile, 1024);
  queue.FreeTensor(tile);
}
int main(int count, char**) {
  uint8_t* data;
  aclrtMalloc((void**)&data, 8192, ACL_MEM_MALLOC_HUGE_FIRST);
  copy<<<4, nullptr, nullptr>>>(data);
  copy<<<1, nullptr, nullptr>>>(data);
  if (count > 1) pause();
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    (folder / "copy.asc").write_text(KERNEL)
    return build([folder / "copy.asc"], folder, arch="dav-2201", defines=["ASCENDC_TRACE_ON"])


@pytest.fixture
def simulate(program, tmp_path):
    def simulate(*flags):
        words = ["op", "simulator", f"--output={tmp_path}", *flags, str(program)]
        assert msprof.main(words, standalone_mode=False) == 0
        (folder,) = tmp_path.glob("OPPROF_*")
        return folder

    return simulate


def trace(folder):
    return json.loads((folder / "simulator/trace.json").read_text())


def test_one_launch(simulate, capfd):
    folder = simulate("--soc-version=Ascend910B3")
    assert not list(folder.glob("*.csv"))
    assert (trace(folder)["npulens"]["soc"], trace(folder)["npulens"]["predicted"]) == ("Ascend910B3", True)
    events = {event["name"]: event for event in trace(folder)["traceEvents"]}
    load, mark = events["MOV_OUT_TO_UB"], events["0x1"]
    assert re.findall(r"copy\.asc:(\d+)", load["args"]["code"]) == ["6", "16"]
    assert (load["pid"], load["tid"], load["args"]["process_bytes"]) == ("core1.veccore1", "MTE2", "2048")
    assert mark["tid"] == "USERMARK"
    assert mark["ts"] + mark["dur"] == pytest.approx(load["ts"] + load["dur"])
    assert (events["flow"]["ph"], events["GM_TO_UB"]["ph"]) == ("t", "C")
    assert events["QUEUE_CALL"]["args"]["detail"] == "Call:FreeTensor,"
    printed = capfd.readouterr().out
    assert re.search(
        r"core_name +duration_time\(us\) +running_time\(us\)\n(core\d.veccore\d( +[\d.]+){2}\n){4}", printed
    )


def test_the_tree_alone_gives_the_predictions_figures(simulate):
    folder = simulate()
    (whole,) = npulens.analyze(folder).launches
    (folder / "npulens.json").unlink()
    (tree,) = npulens.analyze(folder).launches
    assert (tree.kernel, tree.soc, tree.duration_us) == ("copy", "Ascend910B1", whole.duration_us)
    for counter in (Counter.TIME_US, Counter.MTE2_US, Counter.MTE3_US, Counter.GM_TO_UB_BYTES):
        assert tree.profile.values(counter) == pytest.approx(whole.profile.values(counter), abs=0.002)


def test_several_launches_and_chosen_cores(simulate, capfd):
    folder = simulate("--launch-count=2", "--core-id=1|7")
    (table, _) = sorted(folder.glob("copy/0/simulator/*/*instr_exe*"))
    assert re.fullmatch(r"core1\.veccore0_instr_exe_\d{17}\.csv", table.name)
    assert not (folder / "copy/1/simulator").exists()
    assert "did not run on core 1, 7" in capfd.readouterr().out


def test_the_chip_comes_from_the_library_path(simulate, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/opt/none:/opt/Ascend/tools/simulator/Ascend910B4/lib")
    assert trace(simulate())["npulens"]["soc"] == "Ascend910B4"


@pytest.mark.parametrize(
    ("metrics", "phases"),
    [
        ("pipeutilization", "MX"),
        ("PMSampling", "BCEMXst"),
        ("PipeUtilization,ResourceConflictRatio", "BEMXst"),
    ],
)
def test_metrics(simulate, metrics, phases):
    assert {event["ph"] for event in trace(simulate(f"--aic-metrics={metrics}"))["traceEvents"]} == set(
        phases
    )


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--core-id=9", "did not run on core 9"),
        ("--core-id=a|b", "not a list of core numbers"),
        ("--aic-metrics=Roofline", "no metric 'roofline'"),
        ("--timeline-window=5", "not START:END"),
        ("--timeline-window=5:nan", "START < END"),
        ("--timeline-window=500:", "Nothing runs in that window"),
        ("--timeline-limit=0", "at least 1"),
        ("--export=dump", "npulens analyze"),
    ],
)
def test_bad_flags_leave_nothing_behind(simulate, tmp_path, flag, message):
    with pytest.raises((npulens.InputError, click.BadParameter), match=message):
        simulate(flag)
    assert not list(tmp_path.iterdir())


def test_a_timeout_keeps_the_finished_launches(program, tmp_path):
    settings = Settings(load_chip("Ascend910B1"), tmp_path, timeline=TreeOptions(), timeout_s=3)
    result = profile_target(Target((program,), ("hang",)), settings)
    assert (result.exit_status, result.findings[-1].rule) == (1, "timeout")
    assert len(list(result.folder.glob("copy/*/simulator/trace.json"))) == 2


def test_run_with_a_limit_and_no_source(program, tmp_path, capfd):
    words = [str(program), f"--output={tmp_path}", "--timeline-limit=9", "--no-source", "--json"]
    assert run.command.main(words, standalone_mode=False) == 0
    assert "The traces keep 9 of" in capfd.readouterr().out
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {"trace.json", "visualize_data.bin", "npulens.json"} <= {path.name for path in files}
    assert not [path for path in files if re.search(rb"private|copy\.asc|DataCopy\(", path.read_bytes())]
