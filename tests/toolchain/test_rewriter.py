"""The language extensions, judged by what programs that use them do."""

import numpy as np
import pytest
from kernels import Kernels, compile_program

from npulens.chips import load_chip
from npulens.program import KernelKind, Memory
from npulens.toolchain.execute import execute

LAUNCHES = r"""
#define KERNEL(name) extern "C" __global__ __aicore__ void name
#define LAUNCH(kernel, blocks, ...) kernel<<<blocks, nullptr, nullptr>>>(__VA_ARGS__)
struct Tiling { int first, step; };
template <int N> struct Number { static constexpr int value = N; };

__global__ __vector__ void declared_first(int* out, int value = 7);
KERNEL(from_macro)(__gm__ int* out) { out[block_idx] = 1; }
template <class T, int N> __global__ __vector__ void templated(T* out) { *out = N; }
template <class N> __global__ __vector__ void nested(int* out) { *out = N::value; }
template <class... Ts> __global__ __vector__ void variadic(int* out, Ts... values) { *out = (values + ...); }
namespace outer::inner {
__vector__ __global__ void own_copy(int* out, Tiling tiling) {
  tiling.first += tiling.step * block_idx;
  *out++ += tiling.first;
}
}
__global__ __vector__ void declared_first(int* out, int value) { *out = value; }

int main() {
  int* out;
  aclrtMalloc((void**)&out, 64, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(out, 64, 0, 64);
  int* next = out + 2;
  LAUNCH(from_macro, 2, out);
  templated<int, (3 > 2) << 2><<<1, 0>>>(next++);
  nested<Number<5>><<<1,
      nullptr>>>(
      next++);
  if (next) variadic<<<1, 0, nullptr, nullptr>>>(next++, 1, 2, 3); else return 1;
  ::outer::inner::own_copy <<< 8 >> 1, nullptr, nullptr >>> (next++, {10, 1});
  declared_first<<<1, nullptr>>>(next++);
  for (int* each = out; each < next; ++each) printf("%d ", *each);
  printf("%d <<<x>>>()", __LINE__);
}
"""

KERNELS = Kernels(r"""
#include <cassert>
using namespace AscendC;
__global__ __vector__ void asserts(int size) { assert(size < 100); }
__global__ __vector__ void explains(int size) { assert(size > 4, "%d is under %.1f\\n", size, half(4)); }
__aicore__ constexpr int Sum(int n) { int total = 0; for (int i = 0; i < n; ++i) total += i; return total; }
struct Counter {
  int turns{0};
  __aicore__ inline Counter(int n) : turns{0} { while (n--) ++turns; }
};
__forceinline__ [aicore] int Twice(int n) { int total = 0; do total += 2; while (--n); return total; }

__global__ __vector__ void loops(int* out) {
  static_assert(Sum(4) == 6);
  int taken = 0;
  if (*out) for (int i = 0; i < 9; ++i) taken = 1;
  else taken = 2;
  out[0] = taken, out[1] = Counter(100).turns, out[2] = Twice(50);
}

__global__ __vector__ void arrays(uint32_t* out) {
  __ubuf__ float first[4][16], second[8];
  __ubuf__ float* pointer = second;
  out[0] = sizeof first, out[1] = (uint64_t)pointer - (uint64_t)first;
  const uint32_t address = (uint32_t)(uint64_t)pointer;
  *(__ubuf__ float*)address = 3;
  reinterpret_cast<__ubuf__ float*>(address + 4)[0] = sizeof(__ubuf__ char*);
  out[2] = ((const __ubuf__ float*)second)[0] * second[1];
}

__global__ __cube__ void cube_arrays(uint8_t* out) {
  __cbuf__ half l1[16];
  __ca__ half a[256];
  __cb__ half b[256];
  __cc__ float c[256];
  __biasbuf__ float bias[16];
  __fbuf__ uint64_t scales[16];
  for (void* each : std::initializer_list<void*>{l1, a, b, c, bias, scales})
    *out++ = int(npulens::memory_of(each));
}

__global__ __vector__ void workspace(__kfc_workspace__ GM_ADDR area) { *area = GetSysWorkSpacePtr() == area; }

struct Cubic { TBuf<TPosition::A1> a; __aicore__ void Process(); };
struct Flat { TBuf<TPosition::VECIN> v; __aicore__ void Process(); };
__aicore__ void Cubic::Process() {}
__aicore__ void Flat::Process() {}
__global__ __aicore__ void bare_vector() { Flat().Process(); }
__global__ __aicore__ void bare_cube() { Cubic().Process(); }
__global__ __aicore__ void bare_both() { Cubic().Process(); Flat().Process(); }
__global__ __aicore__ void by_task_type() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1); }
__global__ __cube__ void stated_cube() {}
__global__ __mix__ void bare_mix() {}
__schedmode__(1) __global__ __mix__(1, 2) void stated_mix() {}
""")

PASSES = r"""
template <int core = g_coreType> __aicore__ inline int Name() { return core == AscendC::AIC ? 10 : 1; }
__aicore__ inline int Macro() {
#ifdef __DAV_C220_CUBE__
  return 100;
#else
  return 200;
#endif
}
template <class T> struct Work {
  template <int32_t core = g_coreType> __aicore__ int operator()(T unit);
  template <> __aicore__ int operator()<AscendC::AIC>(T unit) { return 1000 * unit; }
  template <> __aicore__ int operator()<AscendC::AIV>(T unit) { return Size<void>::value * Pick<T>(); }
  template <class U> struct Size { static constexpr int value = 0; };
  template <> struct Size<void> { static constexpr int value = 2000; };
  template <class U> static int Pick() { return 0; }
  template <> static int Pick<int>() { return 1; }
};
template <int scale> __global__ __mix__(1, 2) void mixed(int* cube, int, int* vector) {
#ifdef __DAV_VEC__
  *vector += scale * (Name() + Macro() + Work<int>()(1));
#endif
  if ASCEND_IS_AIC { *cube += scale * (Name() + Macro() + Work<int>()(1)); }
}
int main() {
  int* out;
  aclrtMalloc((void**)&out, 8, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemset(out, 8, 0, 8);
  mixed<1><<<1, nullptr>>>(out, 0, out + 1);
  mixed<2><<<1, nullptr>>>(out, 0, out + 1);
#ifndef __NPU_ARCH__
  printf("%d %d", out[0], out[1]);
#endif
}
"""


def printed(source, tmp_path):
    with (tmp_path / "printed").open("w") as output:
        execution = execute(compile_program(source), [], load_chip("Ascend910B1"), stdout=output)
    assert (execution.exit_status, execution.fault) == (0, None)
    return (tmp_path / "printed").read_text(), execution.programs


def test_every_form_of_launch(tmp_path, any_compiler):
    text, programs = printed(LAUNCHES, tmp_path)
    last_line = LAUNCHES[: LAUNCHES.index("__LINE__")].count("\n") + 1
    assert text == f"1 1 4 5 6 {10 + 11 + 12 + 13} 7 {last_line} <<<x>>>()"
    assert [(each.kernel, each.block_dim) for each in programs] == [
        ("from_macro", 2),
        ("templated", 1),
        ("nested", 1),
        ("variadic", 1),
        ("own_copy", 4),
        ("declared_first", 1),
    ]


def test_host_cube_and_vector_each_get_their_own_code(tmp_path, any_compiler):
    assert printed(PASSES, tmp_path)[0] == f"{3 * 1110} {3 * 2 * 2201}"


OTHER_ARCHITECTURE = r"""
__host__ __aicore__ inline int twice(int value) { return 2 * value; }
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 2201
__aicore__ inline int choose() { return twice(1); }
#else
struct OnlyThere {};
__aicore__ inline int choose() { return AscendC::NotOnThisArchitecture(); }
#endif
__global__ __vector__ void kernel(int* out) { *out = choose(); }
int main() {
  int* out;
  aclrtMalloc((void**)&out, 4, ACL_MEM_MALLOC_HUGE_FIRST);
  kernel<<<1, nullptr>>>(out);
  printf("%d", twice(*out));
}
"""


def test_the_hosts_pass_ignores_device_code_for_another_architecture(tmp_path):
    assert printed(OTHER_ARCHITECTURE, tmp_path)[0] == "4"


def test_loops_keep_their_meaning_and_are_counted():
    ran = KERNELS.run("loops", outputs={"out": (np.int32, 3)})
    assert ran["out"].tolist() == [2, 100, 100]
    assert ran.program.cores["loop_turns"].tolist() == [150]


def test_on_chip_arrays_lie_one_after_another_at_addresses_that_casts_reach():
    assert KERNELS.run("arrays", outputs={"out": (np.uint32, 3)})["out"].tolist() == [256, 256, 3 * 8]


def test_each_address_space_names_its_memory():
    memories = KERNELS.run("cube_arrays", outputs={"out": (np.uint8, 6)})["out"].tolist()
    assert memories == [Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C, Memory.BT, Memory.FB]


def test_a_failed_assert_is_a_fault_at_its_line():
    fault = KERNELS.run("asserts", {"size": 100}, may_fault=True).fault
    assert (fault.rule, fault.stack.line.line) == ("assertion", KERNELS.line_of("assert(size"))
    assert "size < 100" in fault.message


def test_an_assert_prints_its_message():
    assert "`size > 4' 3 is under 4.0" in KERNELS.run("explains", {"size": 3}, may_fault=True).stdout


def test_the_marked_argument_is_the_system_workspace():
    assert KERNELS.run("workspace", outputs={"area": (np.uint8, 1)})["area"] == 1


@pytest.mark.parametrize(
    ("name", "kind", "cores"),
    [
        ("bare_vector", KernelKind.VECTOR, 1),
        ("bare_cube", KernelKind.CUBE, 1),
        ("bare_both", KernelKind.MIX, 3),
        ("by_task_type", KernelKind.MIX, 2),
        ("stated_cube", KernelKind.CUBE, 1),
        ("stated_mix", KernelKind.MIX, 3),
        ("bare_mix", KernelKind.MIX, 3),
    ],
)
def test_kernel_kind(name, kind, cores):
    program = KERNELS.run(name).program
    assert (program.kind, len(program.cores)) == (kind, cores)
