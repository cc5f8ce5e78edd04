"""The vendor's build commands, as typed into a shell after `eval "$(npulens env)"`."""

import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

import npulens
from npulens.api.target import Target, choose_chip
from npulens.cli import env
from npulens.errors import InputError
from npulens.toolchain.build import build

FILES = {
    "value.h": "inline __aicore__ int Value() { return VALUE; }\n",
    "kernel.asc": """
        #include "value.h"
        __global__ __vector__ void fill(int* out) { *out = Value(); }
        void launch_fill(int* out) { fill<<<1, nullptr, nullptr>>>(out); }
    """,
    "main.cpp": """
        #include <stdio.h>
        #include "acl/acl.h"
        void launch_fill(int* out);
        int main() {
          int *device, host;
          aclrtMalloc((void**)&device, 4, ACL_MEM_MALLOC_HUGE_FIRST);
          launch_fill(device);
          aclrtMemcpy(&host, 4, device, 4, ACL_MEMCPY_DEVICE_TO_HOST);
          printf("value %d\\n", host);
        }
    """,
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        find_package(ASC REQUIRED)
        project(sample LANGUAGES ASC CXX)
        add_library(kernel SHARED kernel.asc)
        target_compile_options(kernel PRIVATE $<$<COMPILE_LANGUAGE:ASC>:-dc --npu-arch=dav-2201>)
        ascendc_compile_definitions(kernel PRIVATE -DVALUE=${VALUE})
        add_executable(demo main.cpp)
        target_include_directories(demo PRIVATE $ENV{ASCEND_HOME_PATH}/include)
        target_link_libraries(demo PRIVATE kernel tiling_api register runtime_camodel m)
    """,
}
needs_cmake = pytest.mark.skipif(not shutil.which("cmake"), reason="CMake is not installed")


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my 算子"
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def shell(folder: Path, script: str) -> subprocess.CompletedProcess:
    setup = CliRunner().invoke(env.command).stdout
    return subprocess.run(["sh", "-ec", setup + script], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    "script",
    [
        "bisheng main.cpp kernel.asc -o demo --npu-arch=dav-2201 -DVALUE=5",
        """bisheng -c kernel.asc -o kernel.asc.o --npu-arch=dav-2201 --run-mode=sim -D VALUE=5
        bisheng -c main.cpp -I$ASCEND_HOME_PATH/include
        bisheng -Wl,--disable-new-dtags -L/tools/simulator/dav_2201/lib -Wl,-rpath,/tools/simulator \\
          -lruntime_camodel -lnpu_drv_camodel -lm -lstdc++ -lascendcl kernel.asc.o main.o -o demo""",
        "bisheng -lib kernel.asc -o libk.a -DVALUE=5; bisheng main.cpp -L. -lk -o demo",
    ],
)
def test_command_lines(project, script):
    assert shell(project, f"{script}\nenv -i ./demo").stdout == "value 5\n"


@needs_cmake
def test_cmake_rebuilds_only_after_a_change(project):
    done = shell(
        project,
        """cmake -B build -DVALUE=5 -DCMAKE_ASC_RUN_MODE=sim -DCMAKE_ASC_ARCHITECTURES=dav-2201
        cmake --build build; build/demo; cmake --build build
        echo 'inline int Value() { return 6; }' > value.h; cmake --build build; build/demo""",
    )
    assert [line for line in done.stdout.splitlines() if line.startswith("value")] == ["value 5", "value 6"]
    assert done.stdout.count("Building ASC") == 2


@needs_cmake
@pytest.mark.parametrize(("default", "value"), [("dav-3510", 3510), (None, 2201)])
def test_cmake_builds_for_the_default_that_a_project_states_after_finding_the_package(
    project, default, value
):
    cached = f'set(CMAKE_ASC_ARCHITECTURES {default} CACHE STRING "")\n' if default else ""
    text = (project / "CMakeLists.txt").read_text().replace("dav-2201", "${CMAKE_ASC_ARCHITECTURES}")
    (project / "CMakeLists.txt").write_text(text.replace("add_library(", f"{cached}add_library("))
    done = shell(project, "cmake -B build -DVALUE=__NPU_ARCH__; cmake --build build; build/demo")
    assert done.stdout.endswith(f"value {value}\n")


@needs_cmake
def test_a_project_folder_is_a_target(project, tmp_path):
    executable = build([project], tmp_path, defines=["VALUE=9"])
    assert subprocess.check_output([executable]) == b"value 9\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "No input files"),
        ("gone.asc", "Cannot read gone.asc"),
        ("kernel.asc -o kernel.asc", "would overwrite the source"),
        ("kernel.asc --npu-arch=dav-9", "dav-9 is not supported"),
        ("kernel.asc -D =5", "-D =5 does not start with a macro's name"),
        ("kernel.asc --frobnicate", "--frobnicate is not supported"),
        ("main.cpp", "main.cpp:8: error: 'launch_fill(int*)' is used, but no file defines it"),
    ],
)
def test_unusable_arguments(project, arguments, message):
    done = shell(project, f"bisheng {arguments}")
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "defines", "soc"),
    [
        (
            'set(CMAKE_ASC_ARCHITECTURES "dav-3510" CACHE STRING "dav-2201 or dav-3510")',
            [],
            "Ascend950PR_9589",
        ),
        ("SET( CMAKE_ASC_ARCHITECTURES dav-3510 )", ["CMAKE_ASC_ARCHITECTURES=dav-2002"], "Ascend310P3"),
        ("# --npu-arch=dav-2201\nadd_compile_options(--npu-arch=dav-3510)", [], "Ascend950PR_9589"),
        ("if(NEW)\n f(--npu-arch=dav-3510)\nelse()\n f(--npu-arch=dav-2201)\nendif()", [], "Ascend910B1"),
        ("", ["SOC_VERSION=ascend910b3"], "Ascend910B3"),
    ],
)
def test_a_project_runs_on_the_chip_that_it_is_configured_for(tmp_path, text, defines, soc):
    (tmp_path / "CMakeLists.txt").write_text(text)
    assert choose_chip(None, None, target=Target.of(tmp_path, (), defines, ())).name == soc


@needs_cmake
def test_a_project_that_fixes_its_architecture_is_not_predicted_for_another(project):
    with pytest.raises(InputError, match="is built for dav-2201, but Ascend950PR_9589 is a dav-3510 chip"):
        npulens.run(project, soc="Ascend950PR_9589", defines={"VALUE": 1}, output=None)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("__simd_vf__ inline void scale() {}", "new.asc:2: error: scale is a vector function"),
        ("__simt_vf__ void f() {} __global__ void k() { asc_vf_call<f>(8); }", "k is a kernel with SIMT"),
        ("__global__ void fill(int* x) { x[threadIdx.x] = 1; }", "new.asc:2: error: fill is a kernel"),
        ("__aicore__ void f() { AscendC::Impl::Detail::SplitMMatmulPolicy<>(); }", "'SplitMMatmulPolicy'"),
    ],
)
def test_code_for_the_950_says_which_architecture_it_needs(project, code, message):
    (project / "new.asc").write_text(f'#include "lib/matmul_intf.h"\n{code}\n')
    first = shell(project, "bisheng -c new.asc").stderr.splitlines()[0]
    assert message in first
    assert "exists only on dav-3510" in first
