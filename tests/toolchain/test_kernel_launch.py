"""The older project layout: ascendc.cmake, a library of .cpp kernels, and ACLRT_LAUNCH_KERNEL."""

import shutil
import subprocess

import pytest

from npulens.errors import InputError
from npulens.toolchain.build import build
from npulens.toolchain.chip_text import built_for

pytestmark = pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")

PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(older CXX)
if(RUN_MODE STREQUAL cpu)
  find_package(tikicpulib REQUIRED)
endif()
include(${ASCEND_CANN_PACKAGE_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake)
ascendc_library(kernels ${KIND} kernel.cpp)
ascendc_include_directories(kernels PRIVATE shapes)
ascendc_compile_definitions(kernels PRIVATE HAVE_WORKSPACE -DHAVE_TILING)
add_executable(host main.cpp)
target_compile_options(host PRIVATE -Wall -Werror -D_GLIBCXX_USE_CXX11_ABI=0)
target_link_libraries(host PRIVATE host_intf_pub kernels platform)
"""
KERNEL = """
#include "kernel_operator.h"
#include "shape.h"
extern "C" __global__ __aicore__ void report(__gm__ int64_t* out, float scale, GM_ADDR workspace,
                                             Shape shape) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  out[0] = shape.rows * shape.columns * scale;
  out[1] = workspace - GetSysWorkSpacePtr();
  out[2] = g_coreType;
}
"""
MAIN = """
#include <cstdio>
#include "aclrtlaunch_report.h"
#include "shapes/shape.h"
int main() {
  void *out, *workspace;
  long seen[3];
  Shape shape{3, 4};
  aclrtSetDevice(0);
  aclrtMalloc(&out, sizeof seen, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&workspace, 17 << 20, ACL_MEM_MALLOC_HUGE_FIRST);
  ACLRT_LAUNCH_KERNEL(report)(1, nullptr, out, 2.5f, workspace, &shape);
  aclrtMemcpy(seen, sizeof seen, out, sizeof seen, ACL_MEMCPY_DEVICE_TO_HOST);
  std::printf("%s %ld %ld %ld", aclrtGetSocName(), seen[0], seen[1], seen[2]);
}
"""


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / "shapes").mkdir(parents=True)
    shape = "struct Shape { int rows, columns; };"
    files = {"CMakeLists.txt": PROJECT, "kernel.cpp": KERNEL, "main.cpp": MAIN, "shapes/shape.h": shape}
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize(
    ("kind", "arch", "soc", "core_type"),
    [("SHARED", "dav-2201", "Ascend910B3", 2), ("STATIC", "dav-2002", "Ascend310P1", 0)],
)
def test_a_project_builds_for_its_soc_and_launches(project, tmp_path, kind, arch, soc, core_type):
    program = build([project], tmp_path, arch=arch, soc=soc, defines=[f"KIND={kind}"])
    printed = subprocess.run([program], capture_output=True, text=True, check=True).stdout
    assert printed == f"{soc} 30 {16 << 20} {core_type}"
    assert built_for(program) == soc


def test_cpu_mode_says_what_to_use_instead(project, tmp_path):
    with pytest.raises(InputError, match="Use RUN_MODE npu or sim"):
        build([project], tmp_path, defines=["RUN_MODE=cpu"])
