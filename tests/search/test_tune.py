"""`tune`, from end to end."""

import csv
import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from kernels import compile_program

import npulens
from npulens.search.journal import FILE_NAME

SOURCE = """\
#include <cstdlib>
#include <vector>
#include "acl/acl.h"
#include "kernel_operator.h"
#include "sizes.h"
using namespace AscendC;
enum Flaw { kNone, kRace, kHang, kWrongValues, kNoTail };

__global__ __vector__ void relay(GM_ADDR x, GM_ADDR y, uint32_t tile, int flaw) {
  GlobalTensor<half> in, out;
  in.SetGlobalBuffer((__gm__ half*)x);
  out.SetGlobalBuffer((__gm__ half*)y);
  TPipe pipe;
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
  pipe.InitBuffer(queue, BUFFERS, tile * sizeof(half));
  if (flaw == kHang) WaitFlag<HardEvent::V_MTE2>(5);
  for (uint32_t at = 0; at < kLength - (flaw == kNoTail) * tile; at += tile) {
    const uint32_t count = kLength - at < tile ? kLength - at : tile;
    auto part = queue.AllocTensor<half>();
    DataCopy(part, in[flaw == kWrongValues ? 0 : at], count);
    if (flaw != kRace) queue.EnQue(part), part = queue.DeQue<half>();
    DataCopy(out[at], part, count);
    queue.FreeTensor(part);
  }
}

int main(int, char** words) {
  std::vector<uint16_t> x(kLength), y(kLength);
  for (uint32_t i = 0; i < kLength; ++i) x[i] = i;
  uint8_t *from, *to;
  aclrtMalloc((void**)&from, 2 * kLength, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc((void**)&to, 2 * kLength, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(from, 2 * kLength, x.data(), 2 * kLength, ACL_MEMCPY_HOST_TO_DEVICE);
  relay<<<1, nullptr, nullptr>>>(from, to, atoi(words[1]), atoi(words[2]));
  aclrtMemcpy(y.data(), 2 * kLength, to, 2 * kLength, ACL_MEMCPY_DEVICE_TO_HOST);
  return x != y;
}
"""
HEADER = "constexpr uint32_t kLength = 32768;\nconstexpr uint32_t BUFFERS = 1;\n"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sizes.h").write_text(HEADER)
    (tmp_path / "relay.asc").write_text(SOURCE)
    return tmp_path / "relay.asc"


def saved(source):
    path = source.parent / "TUNE_relay" / FILE_NAME
    return path.read_text().splitlines()[1:] if path.exists() else []


def command(*words):
    return [sys.executable, "-m", "npulens", "tune", "relay.asc", *words, "--", "{TILE}", "0"]


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_the_best_is_the_fastest_and_the_source_is_untouched(source):
    words = command("--param", "TILE=1024,8192,65536", "--param", "BUFFERS=1,2", "--json")
    document = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    trials = {tuple(each["params"].values()): each for each in document["trials"]}
    assert trials[8192, 2]["duration_us"] < trials[8192, 1]["duration_us"] < trials[1024, 1]["duration_us"]
    assert (trials[65536, 2]["status"], trials[65536, 2]["duration_us"]) == ("capacity", None)
    assert "relay.asc:15: InitBuffer needs 256 KiB" in trials[65536, 2]["reason"]
    assert document["best"]["duration_us"] == min(each["duration_us"] or 1e9 for each in trials.values())
    assert (
        trials[1024, 1]["duration_us"] == npulens.run(source, [1024, 0], output=None).launches[0].duration_us
    )
    assert source.with_name("sizes.h").read_text() == HEADER
    folder = source.parent / document["folder"]
    assert len(list(csv.DictReader((folder / "tune.csv").read_text().splitlines()))) == 6
    assert (folder / "tune.html").read_text().count("<circle") == 2 * 5


def test_a_faulty_variant_never_wins(source):
    tuning = npulens.tune(source, {"FLAW": "0:4"}, [4096, "{FLAW}"])
    statuses = [trial.status for trial in sorted(tuning.trials, key=lambda trial: trial.params["FLAW"])]
    assert statuses == ["ok", "race", "deadlock", "program-failed", "incomplete"]
    assert (tuning.best.params, tuning.best.verified) == ({"FLAW": 0}, True)


def test_a_killed_search_goes_on_where_it_was(source):
    words = command("--param", "TILE=1024:2048:32", "--jobs", "1")
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: len(saved(source)) >= 3)
        process.kill()
    before = saved(source)
    with (source.parent / "TUNE_relay" / FILE_NAME).open("a") as journal:
        journal.write('\n{"params":{"TI')
    assert "33 variants" in subprocess.run(words, capture_output=True, text=True, check=True).stdout
    assert saved(source)[: len(before)] == before
    assert len(saved(source)) == 33 + 2  # With the torn line, and the winner's second run.


def test_a_change_is_noticed_and_the_old_trials_are_kept(source, capsys):
    first = npulens.tune(source, {"TILE": [4096]}, ["{TILE}", 0])
    second = npulens.tune(source, {"TILE": [4096]}, ["{TILE}", 0], soc="Ascend910B4")
    assert "The chip changed" in capsys.readouterr().err
    assert first.best.duration_us != second.best.duration_us
    assert len(list(second.folder.glob("trials*.jsonl"))) == 2


def test_a_budget_searches_a_large_space(source):
    tuning = npulens.tune(
        source, {"TILE": "1024:65536:16"}, ["{TILE}", 0], where=["TILE % 32 == 0"], budget=16
    )
    tiles = [trial.params["TILE"] for trial in tuning.trials]
    assert (len(set(tiles)), {tile % 32 for tile in tiles}) == (16, {0})
    assert tuning.best.params["TILE"] >= 32768


def test_a_cluster_that_loses_a_worker_loses_no_trial(source, tmp_path_factory):
    from distributed import LocalCluster

    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True) as cluster:
        start = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        start += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        elsewhere = {"cwd": tmp_path_factory.mktemp("worker"), "stderr": subprocess.DEVNULL}
        with subprocess.Popen(start, **elsewhere) as lost, subprocess.Popen(start, **elsewhere) as kept:
            try:
                cluster.wait_for_workers(2, timeout=120)
                words = command(
                    "--param", "TILE=1024:2048:32", "--cluster", cluster.scheduler_address, "--json"
                )
                with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
                    wait_until(lambda: len(saved(source)) >= 4)
                    os.kill(lost.pid, signal.SIGKILL)
                    assert len(saved(source)) < 33
                    trials = json.loads(process.communicate()[0])["trials"]
            finally:
                lost.kill()
                kept.kill()
    assert sorted(trial["params"]["TILE"] for trial in trials) == list(range(1024, 2049, 32))
    assert {trial["status"] for trial in trials} == {"ok"}
    assert len(saved(source)) == 33 + 1


def test_an_unreachable_cluster(source, monkeypatch):
    monkeypatch.setattr("npulens.search.workers.CONNECT_TIMEOUT_S", 0.5)
    with socket.socket() as silent, pytest.raises(npulens.InputError, match="No Dask scheduler answers"):
        silent.bind(("127.0.0.1", 0))
        npulens.tune(source, {"TILE": [4096]}, ["{TILE}", 0], cluster=f"127.0.0.1:{silent.getsockname()[1]}")


def test_an_executable_is_tuned_on_the_chip_that_it_was_built_for(source):
    program = compile_program(SOURCE.replace('#include "sizes.h"', HEADER), ["--npu-soc=Ascend910B4"])
    tuning = npulens.tune(program, {"TILE": [4096]}, ["{TILE}", 0], jobs=1)
    on_b4 = npulens.run(program, [4096, 0], soc="Ascend910B4", output=None)
    assert tuning.best.duration_us == on_b4.launches[0].duration_us
