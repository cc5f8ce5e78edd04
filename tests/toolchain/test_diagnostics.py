import re
import shutil
import subprocess

import pytest

from npulens.errors import InputError
from npulens.toolchain.build import build

SOURCE = """\
#include "kernel_operator.h"
using namespace AscendC;
__global__   __vector__ void kernel(GM_ADDR x) { for (int i = 0; i < 2; ++i) /* 中文 */ missing = i;
\tAscendC::FutureApi(x);
}
int main() {
  aclrtFutureCall();
  kernel<<<1, 2, 3, 4, 5>>>(nullptr);
}
"""


def errors_of(tmp_path, source):
    path = tmp_path / "目录 one" / "add.asc"
    path.parent.mkdir()
    path.write_bytes(source)
    with pytest.raises(InputError) as raised:
        build([path], tmp_path)
    return str(raised.value).replace(f"{path.parent}/", "")


def test_errors_name_the_users_line_and_column(tmp_path, any_compiler):
    errors = errors_of(tmp_path, SOURCE.encode())
    assert f"add.asc:3:{SOURCE.splitlines()[2].index('missing') + 1}: error: " in errors
    assert "add.asc:4:11: error: 'FutureApi' is not supported by npulens yet" in errors
    assert "add.asc:7:3: error: 'aclrtFutureCall' is not supported by npulens yet" in errors
    inside_our_template = next(line for line in errors.splitlines() if line.startswith("add.asc:8:"))
    assert "a launch is written" in inside_our_template


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b'\n#include "simt_api/future.h"', "add.asc:2:10: error: 'simt_api/future.h' is not supported"),
        (
            b'#include "aclnnop/aclnn_pad.h"',
            "add.asc:1:10: error: .* that it generates from an operator folder",
        ),
        (b'#include "mine.h"', "add.asc:1:10: error: .*mine.h.*(No such file|not found)"),
        (b"int main() {\n add<<<1, 0>>(); }", "add.asc:2: a launch is written"),
        (b"__global__ __mix__(2, 2) void add() {}", "add.asc:1: __mix__ takes"),
        (b"__global__ __aicpu__ int add(void*) {}", "add.asc:1:12: .* nor is the rest of the AI CPU's API"),
        (b"__global__ __vector__ void add() {}", "no main"),
        ("int main() {}".encode("utf-16"), "save it again as UTF-8"),
    ],
)
def test_unusable_source(tmp_path, source, message):
    assert re.search(message, errors_of(tmp_path, source))


def test_a_missing_compiler_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.delenv("NPULENS_CXX", raising=False)
    assert "apt install g++" in errors_of(tmp_path, b"int main() {}")


@pytest.mark.parametrize("command", [" ", 'g++ "-O2'])
def test_a_compiler_variable_that_is_no_command_is_named(tmp_path, monkeypatch, command):
    monkeypatch.setenv("NPULENS_CXX", command)
    assert "named by NPULENS_CXX" in errors_of(tmp_path, b"int main() {}")


@pytest.mark.skipif(not (shutil.which("g++") and shutil.which("clang++")), reason="needs both compilers")
def test_what_only_clang_takes_goes_to_clang(tmp_path, monkeypatch):
    source = b"struct P { int a, b; }; int main() { return P{.b = 2, .a = 3}.a; }"
    monkeypatch.setenv("NPULENS_CXX", "g++")
    assert "but clang can" in errors_of(tmp_path, source)
    monkeypatch.delenv("NPULENS_CXX")
    assert subprocess.run([build([next(tmp_path.rglob("add.asc"))], tmp_path)]).returncode == 3


def test_a_missing_family_is_named_with_or_without_its_namespace(tmp_path, any_compiler):
    uses = [
        ("AIPP", "AippParams", "AscendC::AippParams<int8_t> image;"),
        ("Kfc", "KfcWorkspace", "KfcWorkspace messages(x);"),
        ("HCCL", "Hccl", "Hccl<> group;"),
        ("Conv3D", "ConvCommonApi", "auto format = ConvCommonApi::ConvFormat::NDC1HWC0;"),
        ("Conv3D", "Conv3dApi", "Conv3dApi::Conv3D<half> convolution;"),
    ]
    lines = ['#include "kernel_operator.h"', "__global__ __vector__ void add(GM_ADDR x) {"]
    errors = errors_of(tmp_path, "\n".join([*lines, *(use for *_, use in uses), "}"]).encode())
    for line, (family, name, _) in enumerate(uses, 3):
        message = f"'{name}' is not supported by npulens yet, nor is the rest of {family}."
        assert re.search(rf"add.asc:{line}:\d+: error: {message}", errors)


def test_a_name_from_a_header_that_is_left_out_says_which(tmp_path, any_compiler):
    source = b"""#include "kernel_operator.h"
    __global__ __mix__ void add(__gm__ float* x, TCubeTiling cube, GM_ADDR tiling) {
      asc_dump(x, 1, 8);
      asc_init();
      AscendC::MatmulType<AscendC::TPosition::GM, CubeFormat::ND, half> a;
      GET_TILING_DATA(data, tiling);
      lanes = 1;
    }"""
    errors = dict(re.findall(r"add.asc:(\d+):\d+: error: (.*)", errors_of(tmp_path, source)))
    assert errors.pop("3") == """'asc_dump' needs #include "utils/debug/asc_dump.h"."""
    assert errors.pop("4") == """'asc_init' needs #include "c_api/asc_simd.h"."""
    assert errors.pop("5").endswith('needs #include "lib/matmul_intf.h".')
    assert "REGISTER_TILING_DEFAULT(YourTiling)" in errors.pop("6")
    assert list(errors) == ["7"] and "dav-3510" not in errors["7"]
