import json
import shutil
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import npulens
from npulens import InputError, KernelError
from npulens.api.sweep import sweep

HERE = Path(__file__).parent
AXPY, PICK = HERE.parents[2] / "examples" / "axpy", HERE / "pick"
SHAPES = {"x": "fp16[8]", "y": "fp16[8]"}
LIST = [np.int32([1]), np.int32([10, 20, 30])]

FILL = """
#include "kernel_operator.h"
__global__ __vector__ void fill(GM_ADDR out, uint32_t count, float value) {
  AscendC::GlobalTensor<float> tensor;
  tensor.SetGlobalBuffer((__gm__ float*)out);
  if (!count) __builtin_trap();
  for (uint32_t i = 0; i < count; ++i) tensor.SetValue(i, value + i);
}
"""


class Foreign:
    """A tensor of another library."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_run_reads_npy_files_and_saves_outputs(tmp_path):
    x = np.arange(15, dtype=np.float16).reshape(3, 5)
    np.save(tmp_path / "x.npy", np.asfortranarray(x).astype(">f2"))
    inputs = {"x": tmp_path / "x.npy", "y": Foreign(x)}
    result = npulens.run(AXPY, inputs=inputs, attrs={"alpha": "2"}, output=tmp_path, advice=False)
    np.testing.assert_array_equal(np.load(result.folder / "outputs" / "z.npy"), 3 * x)


def test_lists_optional_inputs_and_template_keys():
    inputs = {"xs": LIST, "count": np.int32([2])}
    assert npulens.launch(PICK, inputs, attrs={"which": 1}).outputs["y"].tolist() == [110, 120, 0]
    result = npulens.launch(PICK, {**inputs, "bias": np.int32([5])}, attrs={"which": 1, "extra": "1,2"})
    assert result.outputs["y"].tolist() == [18, 28, 0]


@pytest.mark.parametrize("program", ["pick_aclnn/main.cpp", "pick_aclnn"])
def test_aclnn_program(program, capfd):
    result = npulens.check([PICK, HERE / program])
    assert "y: 13 23 0" in capfd.readouterr().out
    assert [launch.kernel for launch in result.launches] == ["pick"]
    assert result.exit_status == 0


@pytest.mark.parametrize(
    ("inputs", "attrs", "message"),
    [
        ({"x": "fp16[8]"}, {}, r"(?s)Give the input y.*y \(fp16, fp32\)"),
        ({**SHAPES, "w": "fp16[8]"}, {}, "There is no input w"),
        ({**SHAPES, "y": "fp17[8]"}, {}, "fp17 is not a type"),
        ({**SHAPES, "y": "fp16[8,-1]"}, {}, "whole numbers"),
        ({**SHAPES, "y": "fp16[99999999,99999999]"}, {}, "over the limit"),
        ({**SHAPES, "y": __file__}, {}, "not a whole array"),
        ({**SHAPES, "y": "fp32[8]"}, {}, "(?s)does not take x=fp16 y=fp32.*x=fp32 y=fp32 z=fp32"),
        ({**SHAPES, "y": "fp16[9]"}, {}, r"(?s)tiling function of Axpy failed.*axpy.cpp:\d+: x and y must"),
        (SHAPES, {"alpha": "much"}, "alpha is of type float"),
        (SHAPES, {"beta": 1}, "There is no attribute beta"),
    ],
)
def test_bad_input_names_its_cause(inputs, attrs, message):
    with pytest.raises(InputError, match=message):
        npulens.launch(AXPY, inputs, attrs=attrs)


def test_key_without_a_branch(tmp_path):
    kernel = shutil.copytree(AXPY, tmp_path / "axpy") / "op_kernel" / "axpy.cpp"
    kernel.write_text(kernel.read_text().replace("TILING_KEY_IS(1)", "TILING_KEY_IS(5)"))
    with pytest.raises(InputError, match=r"no TILING_KEY_IS\(1\) branch. It has 2, 5"):
        npulens.launch(tmp_path / "axpy", SHAPES)


def test_an_aclnn_programs_faults_stand_at_its_own_line(tmp_path):
    kernel = shutil.copytree(PICK, tmp_path / "pick") / "op_kernel" / "pick.cpp"
    kernel.write_text(f"{kernel.read_text()}\nnot_a_type oops;\n")
    with pytest.raises(InputError, match=r"main.cpp:\d+: .*pick.cpp:\d+:1: error"):
        npulens.check([tmp_path / "pick", HERE / "pick_aclnn" / "main.cpp"])


def test_hand_written_aclnn_code_is_said_to_be_left_out(tmp_path, capfd):
    folder = shutil.copytree(PICK, tmp_path / "pick")
    (folder / "op_host" / "aclnn_pick.cpp").write_text('#include "opdev/op_executor.h"')
    npulens.check([folder, HERE / "pick_aclnn" / "main.cpp"])
    assert "hand-written aclnn code in aclnn_pick.cpp is not run" in capfd.readouterr().err


def write_project(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def test_an_output_takes_the_shape_that_the_kernel_writes(tmp_path):
    files = {
        "op_host/count.cpp": """struct Count : ops::OpDef {
              explicit Count(const char* name) : OpDef(name) {
                Input("n").DataType({ge::DT_INT32});
                Output("y").DataType({ge::DT_INT32}).OutputShapeDependOnCompute();
                AICore().SetTiling([](gert::TilingContext* context) { return context->SetBlockDim(1); });
              }
            };
            OP_ADD(Count);""",
        "op_kernel/count.cpp": """#include "kernel_operator.h"
            __global__ __vector__ void count(int* n, int* y, uint64_t* shape, GM_ADDR space, GM_ADDR tiling) {
              for (int i = 0; i < 6; ++i) y[i] = i;
              shape[0] = 0x80000002, shape[1] = *n, shape[2] = 2;
            }""",
    }
    write_project(tmp_path, files)
    count = partial(npulens.launch, tmp_path, outputs={"y": "int32[6]"})
    assert count({"n": np.int32([2])}).outputs["y"].tolist() == [[0, 1], [2, 3]]
    with pytest.raises(KernelError, match=r"sizes \[4, 2\], but it has room for 6"):
        count({"n": np.int32([4])})


def test_an_operator_in_place_whose_host_files_share_a_function(tmp_path):
    files = {
        "op_host/twice.h": "map<int, int> Table() { return {}; }",
        "op_host/tiling.cpp": """#include "twice.h"
            IMPL_OP(Twice).Tiling([](gert::TilingContext* context) { return context->SetBlockDim(1); });""",
        "op_host/definition.cpp": """#include "twice.h"
            struct Twice : ops::OpDef {
              explicit Twice(const char* name) : OpDef(name) {
                Input("y").DataType({ge::DT_INT16}), Output("y").DataType({ge::DT_INT16});
              }
            };
            OP_ADD(Twice);""",
        "op_kernel/twice.cpp": """#include "kernel_operator.h"
            __global__ __vector__ void twice(GM_ADDR y, GM_ADDR y_ref, GM_ADDR workspace, GM_ADDR tiling) {
              *(__gm__ DTYPE_Y_REF*)y_ref = 2 * *(__gm__ DTYPE_Y*)y;
            }""",
    }
    write_project(tmp_path, files)
    assert npulens.launch(tmp_path, {"y": np.int16([21])}).outputs["y"].tolist() == [42]


def test_no_work_on_random_input():
    with pytest.raises(InputError, match=r"pick did no work.*xs were random"):
        npulens.launch(PICK, {"xs": ["int32[4]"], "count": np.int32([0])}, attrs={"which": 0})


def test_bare_kernel_and_its_crash(tmp_path):
    (source := tmp_path / "fill.asc").write_text(FILL)

    def fill(count):
        return npulens.launch(source, {"count": count, "value": 0.5}, outputs={"out": "fp32[3]"}, block_dim=1)

    assert fill(3).outputs["out"].tolist() == [0.5, 1.5, 2.5]
    with pytest.raises(KernelError, match="crashed"):
        fill(0)
    with pytest.raises(InputError, match="count is an integer of 32 bits"):
        fill(-1)


def test_sweep(tmp_path):
    inputs = dict.fromkeys("xy", "fp16[{N},4096]")
    swept = sweep("N=1,4", target=AXPY, inputs=inputs, attrs={"alpha": "2"}, output=tmp_path, advice=False)
    runs = json.loads((swept.folder / "sweep.json").read_text())["runs"]
    assert [(run["params"]["N"], run["launches"][0]["block_dim"]) for run in runs] == [(1, 1), (4, 4)]
    assert (swept.folder / "report.html").read_text().count("<circle cx") == 2


def test_tune_takes_an_operator(tmp_path):
    inputs = dict.fromkeys("xy", "fp16[{N},4096]")
    tuning = npulens.tune(AXPY, {"N": [480, 1]}, inputs=inputs, jobs=1, output=tmp_path)
    assert [(trial.params["N"], trial.status) for trial in tuning.trials] == [(1, "ok"), (480, "ok")]


def test_an_ascend_950_operator_picks_its_chip_and_takes_fp8_and_dynamic_ub():
    x = np.float32([1, -2, 0.5, 448]).astype(ml_dtypes.float8_e4m3fn)
    result = npulens.launch(HERE / "reverse", {"x": x})
    assert result.launches[0].soc == "Ascend950PR_9589"
    assert result.outputs["y"].astype(np.float32).tolist() == [448, 0.5, -2, 1]
    assert not result.launches[0].faulty


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """`roles`, among the shared files and leftovers of a repository of many operators."""
    root = tmp_path_factory.mktemp("repository")
    folder = shutil.copytree(HERE / "roles", root / "math" / "roles")
    (folder / "op_host" / "leftover.cc").write_text('#include "gone.h"')
    (folder / "CMakeLists.txt").write_text("target_sources(optiling PRIVATE op_host/roles.cpp)")
    (root / "common").mkdir()
    (root / "common" / "CMakeLists.txt").write_text(
        'target_compile_definitions(all INTERFACE LABEL="tiling" KIND=$<IF:$<BOOL:${OPEN}>,"[own]","">)'
    )
    return folder


@pytest.mark.parametrize(("mode", "expected"), [(0, [1, 4, 0]), (2, [2, 12, 0])])
def test_a_selection_sets_the_kind_of_kernel_and_its_tiling_structure(repository, mode, expected):
    result = npulens.launch(repository, {}, outputs={"y": "int32[3]"}, attrs={"mode": mode})
    assert result.outputs["y"].tolist() == expected
    assert result.launches[0].soc == "Ascend910_9391"


def test_a_key_that_no_selection_has(repository):
    with pytest.raises(InputError, match="No ASCENDC_TPL_ARGS_SEL has the arguments of the tiling key 3"):
        npulens.launch(repository, {}, outputs={"y": "int32[3]"}, attrs={"mode": 3})


REVERSE = """
__global__ void reverse(const float* x, float* y) {
  extern __ubuf__ float tile[];
  const int size = blockDim.x * blockDim.y, own = threadIdx.y * blockDim.x + threadIdx.x;
  tile[own] = x[blockIdx.x * size + own];
  asc_syncthreads();
  y[blockIdx.x * size + own] = tile[size - 1 - own];
}
"""


def test_a_bare_simt_kernel_takes_its_threads_and_dynamic_ub(tmp_path):
    source, x = tmp_path / "reverse.asc", np.arange(128, dtype=np.float32).reshape(2, 64)
    source.write_text(REVERSE)
    call = partial(npulens.launch, source, {"x": x}, outputs={"y": "fp32[2,64]"}, block_dim=2)
    np.testing.assert_array_equal(call(threads=(32, 2), ub_bytes=256).outputs["y"], x[:, ::-1])
    with pytest.raises(InputError, match="Give the size of a block"):
        call(npu_arch="dav-3510")
    with pytest.raises(InputError, match="threads is a count"):
        call(threads="32; x")
