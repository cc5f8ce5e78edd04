"""A call stack holds the user's lines, and none of npulens's headers under the user's name."""

from kernels import compile_program

from npulens.chips import load_chip
from npulens.toolchain.execute import execute

# The large array keeps the body from being inlined into the kernel's entry, which is in a header.
SOURCE = """\
template <class T> __global__ __vector__ void fill() {
  volatile T values[4096];
  values[0] = 1;
  AscendC::Duplicate(AscendC::LocalTensor<T>(AscendC::TPosition::VECCALC, 0, 64), T(values[0]), 64);
}
__global__ __vector__ void plain() {}
int main() { fill<float><<<1, nullptr, nullptr>>>(); }
"""


def test_the_stack_of_a_template_kernel_ends_at_the_kernel(any_compiler):
    program = execute(compile_program(SOURCE), [], load_chip("Ascend910B1")).programs[0]
    stack = program.stacks[program.instructions["stack"][-1]]
    assert [(frame.line, frame.function) for frame in stack.frames] == [(4, "fill")]
    assert stack.api == "Duplicate"
