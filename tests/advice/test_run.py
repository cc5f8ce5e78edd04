import json

import pytest
from kernels import compile_program

import npulens

SOURCE = """
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;

__global__ __vector__ void copy(GM_ADDR x, int races) {
  GlobalTensor<float> gm;
  gm.SetGlobalBuffer((__gm__ float*)x);
  LocalTensor<float> tile(TPosition::VECIN, 0, 64);
  for (int at = 0; at < 1024; at += 64) {
    DataCopy(tile, gm[at], 64);
    if (!races) PipeBarrier<PIPE_ALL>();
    DataCopy(gm[1024 + at], tile, 64);
    PipeBarrier<PIPE_ALL>();
  }
}

int main(int argc, char**) {
  uint8_t* x;
  aclrtMalloc((void**)&x, 8192, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(x, 8192, 0, 8192);
  copy<<<1, nullptr, nullptr>>>(x, argc - 1);
}
"""


def test_advice_is_ranked_and_kept_with_the_critical_path(tmp_path):
    result = npulens.run(compile_program(SOURCE), output=tmp_path)
    (launch,) = json.loads((result.folder / "npulens.json").read_text())["launches"]
    gains = [finding["gain_percent"] for finding in launch["findings"]]
    assert len(gains) > 1 and gains == sorted(gains, reverse=True)
    small = next(finding for finding in launch["findings"] if finding["rule"] == "small-transfer")
    assert (small["line"], small["priority"], small["gain_basis"]) == (11, "high", "estimate")
    assert sum(part["time_us"] for part in launch["critical_path"]) == pytest.approx(
        launch["duration_us"], abs=1e-5
    )

    (read_back,) = npulens.analyze(result.folder).launches
    assert read_back.findings == result.findings
    assert read_back.profile.critical_path == result.launches[0].profile.critical_path


def test_a_kernel_with_an_error_gets_no_advice():
    result = npulens.run(compile_program(SOURCE), ["races"], output=None)
    assert result.exit_status == 1 and all(finding.gain_percent is None for finding in result.findings)


def test_advice_can_be_turned_off():
    assert not npulens.run(compile_program(SOURCE), output=None, advice=False).findings
