"""Whatever the source, the rewriter moves no line, or else refuses it with a line. No compiler runs here."""

import re
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from npulens.errors import InputError
from npulens.toolchain import kernel_kind, outline
from npulens.toolchain.preprocessed import TOKEN, Preprocessed
from npulens.toolchain.rewriter import Role, Unit, kernel_key, rewrite

SAMPLES = [
    """template <int N = 2> struct A { template <int C = 1> __aicore__ void f();
    template <> __aicore__ void f<0>() { do { --n; } while (n); }
    template <class T> struct B; template <> struct B<int> { }; };""",
    """extern "C" __global__ __mix__(1, 2) void k(__gm__ float* x, int n = 1) {
    __ubuf__ float t[8], u[2]; auto p = (__ubuf__ half*)32; auto q = reinterpret_cast<__cbuf__ int*>(0);
    again: for (;;) while (n) goto again; }
    int main() { a::k<int><<<8, nullptr, s>>>(x); }""",
    """__simd_vf__ void v(int n) { for (uint16_t i = 0; i < n; ++i) { RegTensor<float> r;
    a = asc_update_addr_reg_b16(128); } __VEC_SCOPE__ { } }""",
    """__ubuf__ alignas(32) int shared; enum E { kA }; constexpr int kB = 2;
    __simt_callee__ int& at(volatile int* p) { return p[kB]; }
    __global__ __launch_bounds__(64) void s(int* y) { auto f = [&](int i) { return y[i] / i; };
    for (int i = threadIdx.x; i < 9; i += 2) if (i) y[i] = asc_shfl(*y, 0); else y[i] = (float)f(i) ? 1 : 2;
    while (k == 1) k = *y; switch (k) { case 1: asc_atomic_add(y, static_cast<int>(z->w.v<2>())); } }""",
]
ODD_WORDS = [
    *('R"x(\n})x"', 'R"(', '"', "'", "\\", "\xe4\xb8\x85", "\x00", "\r", "\n", "1'0", "#", "@", "<<<", "..."),
    *("[aicore]", "operator", "else", "do", "case", "decltype", "sizeof", "KERNEL_TASK_TYPE_DEFAULT"),
    *("()", "{}", "[]", "<>", "\n#pragma unroll\n", '\n# 7 "k.asc"\n', '\n# 1 "\\x" 3\n'),
]
WORDS = sorted({*(found[0] for found in TOKEN.finditer(" ".join(SAMPLES))), *ODD_WORDS})


def rewritten(text, role=Role.WHOLE, launch_stubs=False):
    source = Preprocessed(f'# 1 "k.asc"\n{text}\n')
    functions = outline.device_functions(source)
    cores = {
        kernel_key(source, each): kernel_kind.stated_cores(source, each)
        or kernel_kind.inferred_cores(source, each, cube_only=False)
        for each in functions
        if each.is_kernel
    }
    unit = Unit("0", cores, True, False, launch_stubs=launch_stubs, has_threads=True)
    return rewrite(source, functions, unit, role)


def damaged(sample, changes):
    """Each change puts some words in the place of some others."""
    words = re.findall(r"\w+|<<<|>>>|\n|[^\w\s()\[\]{}]+|\S", sample)
    for place, count, inserted in changes:
        place %= len(words) + 1
        words[place : place + count] = inserted
    return " ".join(words)


def line_breaks(text):
    return re.findall(r'\n(?:# \d+ ".*")?', text)


def check(text, role, launch_stubs):
    try:
        result = rewritten(text, role, launch_stubs)
    except InputError as error:
        assert re.match(r".*:\d+: ", str(error), re.DOTALL)
    else:
        assert line_breaks(result) == line_breaks(f"\n{text}\n")


CHANGES = st.tuples(st.integers(0, 255), st.integers(0, 3), st.lists(st.sampled_from(WORDS), max_size=3))


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.sampled_from(SAMPLES), st.lists(CHANGES, max_size=3), st.sampled_from(Role), st.booleans())
def test_damaged_source_keeps_its_lines_or_is_refused(sample, changes, role, launch_stubs):
    check(damaged(sample, changes), role, launch_stubs)


THREADS = "__global__ void k(int* y) { y[threadIdx.x] = asc_all(1); @ }"
REPEATED = {
    "kernels": ("@", "__global__ void k#(int* y) { for (;;) f(); }\n"),
    "SIMT kernels": ("@", "__global__ void k#(int* y) { y[threadIdx.x] = 1; }\n"),
    "bounded kernels": ("@", "__global__ __launch_bounds__(32) void k#(int* y) { y[threadIdx.x] = 1; }\n"),
    "launches": ("int main() { @ }", "k<<<1, 0>>>(#);\n"),
    "specialisations": ("@", "template <> __aicore__ void f<#>() {}\n"),
    "member specialisations": ("struct A { template <int N> void f(); @ };", "template <> void f<#>() {}\n"),
    "arrays": ("@", "__aicore__ void f#() { __ubuf__ int x[8]; }\n"),
    "constants": (f"@ {THREADS}", "constexpr int c# = 1;\n"),
    "callers": (f"@ {THREADS}", "__simt_callee__ int f#() { return asc_all(f%()); }\n"),
    "callees": (f"@ {THREADS.replace('@', 'f0();')}", "__aicore__ int f%() { return f#(); }\n"),
    "volatiles": (f"@ {THREADS}", "__simt_callee__ int f#(volatile int* p) { return *p; }\n"),
    "statements": (THREADS, "y[#] += y[%] * 2;\n"),
    "variables": (THREADS, "volatile int v# = y[#];\n"),
    "loops": (THREADS, "for (int i = 0; i < #; ++i) y[i] = asc_any(i);\n"),
    "comparisons": (THREADS.replace("@", "f(@ 0);"), "a# < b, "),
    "address registers": (
        "__simd_vf__ void f() { @ }",
        "for (int i = 0; i < 2; ++i) a = asc_create_iter_reg_b8(#);\n",
    ),
    "qualifiers": ("@", "__aicore__ __ubuf__ "),
    "open templates": (f"@ {THREADS}", "template < const "),
    "open launches": ("@", "k<<< "),
}


def steps_taken(text):
    """Lines of Python, which unlike seconds are the same on every machine."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        with suppress(InputError):
            rewritten(text)
    finally:
        sys.settrace(earlier)
    return count


def repeated(shape, count):
    frame, piece = REPEATED[shape]
    pieces = (piece.replace("#", str(each + 1)).replace("%", str(each)) for each in range(count))
    return frame.replace("@", "".join(pieces), 1).replace("@", "")


@pytest.mark.parametrize("shape", REPEATED)
def test_work_grows_in_proportion(shape):
    assert steps_taken(repeated(shape, 120)) < 4.6 * steps_taken(repeated(shape, 30))


@pytest.mark.parametrize(
    "chain", [f"*y = {'y[1] + ' * 3000} 0;", "if (*y) *y = 0; else " * 3000 + ";"], ids=["terms", "branches"]
)
def test_too_long_a_chain_in_a_simt_function_is_refused(chain):
    with pytest.raises(InputError, match=r"k\.asc:1: k nests or chains too many"):
        rewritten(THREADS.replace("@", chain))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("void f() {\n g(1;\n}", "k.asc:2: error: this `(` is not closed before the `}` at k.asc:3."),
        ("void f() {\n g(1));\n}", "k.asc:2: error: this `)` closes nothing."),
        ("\nvoid f() {\n {\n}", "k.asc:2: error: this `{` is not closed."),
    ],
)
def test_an_unbalanced_bracket_is_named(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        rewritten(text)


def test_brackets_in_literals_do_not_count():
    text = """f("(", '{', '\\'', R"x(}\n)" k<<< )x", 1'000);"""
    assert text in rewritten(text)
