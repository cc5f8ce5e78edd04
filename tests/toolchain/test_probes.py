"""Where probes go, shown on the text alone."""

import re

import pytest

from npulens.toolchain import outline
from npulens.toolchain.edits import apply
from npulens.toolchain.preprocessed import Preprocessed
from npulens.toolchain.probes import probes

HEAD = "constexpr int kSize = 4; template <int N> __simt_vf__ void f(float* x, int* k, S* s, int i, int n) {"


def rewritten(body):
    source = Preprocessed(f'# 1 "a.asc"\n{HEAD}{body}}}\n')
    return apply(source.text, probes(source, outline.device_functions(source)))


def probed(body):
    """With `access(site, x)` written `access(x)`, and no spaces."""
    text = rewritten(body).partition(HEAD)[2].rstrip()[:-1]
    return re.sub(r"::npulens::probe::|::npulens_sites\[\d+\],?|\s", "", text)


def sites(body):
    """The operation, instructions, round and fixed divisor of each."""
    rows = re.findall(r"ThreadOp::k(\w+), [\w:]+, (\d+), \d+, (\d+), (\d)", rewritten(body))
    return [(name, *map(int, numbers)) for name, *numbers in rows]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x[i] = x[n] * 2 + 1e-3f;", "access(x[i])=computed(access(x[n])*2+1e-3f);"),
        ("x[i] += .5f;", "computed(access(access(x[i]))+=.5f);"),
        ("*x++ = -*x;", "access(*computed(x++))=computed(-access(*x));"),
        ("float* p = &x[i], own[kSize];", "float*p=&x[i],own[kSize];"),
        ("s->next[i].a = sizeof(x[0]);", "access(base(s->next)[i].a)=sizeof(x[0]);"),
        ("s[i].reset(); s->g<2>(x[0]);", "s[i].reset();s->g<2>(access(x[0]));"),
        ("T* p = (T*)x; n = (int)*x * (n) * i;", "T*p=(T*)x;n=computed((int)access(*x)*(n)*i);"),
        ("n = i < n && n > i;", "n=computed(i<n&&n>i);"),
        ("n = g<T, 2>(i) >> 1;", "n=computed(g<T,2>(i)>>1);"),
        ("n = i / n + i / (kSize * N);", "n=computed(divided(i/n)+i/(kSize*N));"),
        ("auto& r = x[i]; r = 1;", "auto&r=x[i];access(r)=1;"),
        ("const auto [a, b] = s[i]; n = a * b;", "constauto[a,b]=access(s[i]);n=computed(a*b);"),
        ("auto& [a, b] = s[i]; b = 1;", "auto&[a,b]=s[i];access(b)=1;"),
        ("n = k[i]; i = k[i]; n = k[i];", "n=access(k[i]);i=k[i];n=access(k[i]);"),
        ("x[0] = x[i] * x[i];", "access(x[0])=computed(access(x[i])*x[i]);"),
        ("n = i ? k[0] : -k[0];", "n=computed(i?access(k[0]):-access(k[0]));"),
        ("(k[i] < n) ? (void)0 : stop();", "(computed(access(k[i])<n))?(void)0:stop();"),
        ("__ubuf__ int a, b[2]; a = b[0];", "__ubuf__inta,b[2];access(a)=access(b[0]);"),
        ("auto g = [&](int j) { return x[j]; };", "autog=[&](intj){returnaccess(x[j]);};"),
        ("n = asc_ldcg(k);", "n=asc_ldcg(through(k));"),
        ("if constexpr (N > 1) asc_syncthreads();", "ifconstexpr(N>1)(step(),asc_syncthreads());"),
        ("while (i) i -= n * n;", "while(i)if(step(),false){}elsecomputed(i-=n*n);"),
        ("switch (i) { case kSize + 1: x[0] = 1; }", "switch(i){casekSize+1:access(x[0])=1;}"),
        ("delete[] x; x[0] = 1;", "delete[]x;access(x[0])=1;"),
    ],
)
def test_memory_and_arithmetic_are_wrapped_and_nothing_else(body, expected):
    assert probed(body) == expected


@pytest.mark.parametrize(("operator", "use"), [("()", "view(i)"), ("[]", "view[i]")])
def test_an_operator_s_reference_is_accessed_once_by_its_caller(operator, use):
    view = f"struct V {{ float* p; __aicore__ float& operator{operator}(int i) const {{ return p[i]; }} }};"
    kernel = f"__global__ void k(V view) {{ int i = threadIdx.x; {use} = 1; }}"
    source = Preprocessed(f'# 1 "a.asc"\n{view}\n{kernel}\n')
    text = apply(source.text, probes(source, outline.device_functions(source)))
    assert re.findall(r"ThreadOp::k(Load|Store)", text) == ["Store"]


def test_loads_wait_together_unless_one_needs_another():
    rounds = [each[2] for each in sites("float a = x[i]; int j = k[i]; float b = x[j];")]
    assert rounds[0] == rounds[1] != rounds[2]


def test_a_loop_s_step_and_condition_come_after_its_body_and_invariants_are_free():
    found = sites("for (int j = 0; j < n * n; j += i * i) x[j] = n / i;")
    assert [each[:2] for each in found] == [("Store", 1), ("Integer", 1), ("Integer", 1), ("Branch", 1)]


@pytest.mark.parametrize(
    ("pragma", "loop", "turns"),
    [
        ("", "for (int j = i; j < n; ++j) t += x[j];", 1),
        ("unroll 4", "for (int j = i; j < n; ++j) t += x[j];", 4),
        ("unroll(2)", "for (int j = i; j < n; ++j) t += x[k[j]];", 2),
        ("unroll", "while (i < n) t += x[i++];", 8),
        ("", "for (int j = 0; j < N; j += 2) t += x[i + j];", 8),
        ("nounroll", "for (int j = 0; j < N; ++j) t += x[j];", 1),
        ("", "for (int j = 0; j < N; ++j) for (int m = 0; m < 3; ++m) t += x[j * n + m];", 8),
        ("", "for (int j = 0; j < N; ++j) own[j] = x[j];", 8),
        ("", "for (int j = 0; j < N; ++j) shared[j] = x[j];", 8),
        ("", "for (int j = 0; j < N; ++j) apart[j] = x[j];", 8),
        ("", "for (int j = 0; j < N; ++j) k[j] = x[j];", 0),
        ("", "for (int j = 0; j < N; ++j) { int m = k[i]; i = m + 1; }", 0),
        ("", "for (int j = 0; j < N; ++j) s = s->next;", 0),
        ("", "for (int j = 0; j < N; ++j) { t += x[j]; asc_syncthreads(); }", 0),
        ("", "for (int j = 0; j < N; ++j) if (x[j] > 0) break;", 0),
    ],
)
def test_loads_of_several_turns_go_together_if_the_loop_is_unrolled_and_nothing_orders_them(
    pragma, loop, turns
):
    start = "float t = 0, own[N]; __ubuf__ float shared[N]; float* __restrict__ apart = g();"
    text = rewritten(start + f"\n#pragma {pragma}\n" * bool(pragma) + loop)
    assert set(re.findall(r"kLoad, [^}]*, (\d+)}", text)) == {str(turns)}


def test_a_store_to_ub_does_not_hold_up_the_next_load():
    def rounds(body):
        return {each[2] for each in sites(body) if each[0] == "Load"}

    assert len(rounds("__ubuf__ float a[2]; a[0] = x[i]; a[1] = x[n];")) == 1
    assert len(rounds("k[0] = x[i]; k[1] = x[n];")) == 2


def test_an_unrolled_loop_spends_nothing_on_its_counter():
    assert [each[1] for each in sites("for (int j = 0; j < N; ++j) x[j] = 0;")] == [1, 0, 0, 0]


def test_a_maths_routine_is_made_of_plain_instructions_and_special_ones():
    assert [each[0] for each in sites("float t = expf(n);")] == ["Special"]
    assert [each[0] for each in sites("float t = tanhf(n);")] == ["Float", "Integer", "Special"]
    assert [each[0] for each in sites("float t = Simt::Cos(n);")] == ["Trigonometric", "Float", "Integer"]


def test_two_arms_that_assign_one_place_share_a_store():
    assert [each[0] for each in sites("if (i) { x[n] = 1; } else x[n] = 2;")] == ["Store"]


def test_an_atomic_is_a_reduction_only_if_its_result_is_dropped():
    found = sites("asc_atomic_add(k, 1); (void)asc_atomic_max(k, 1); n = asc_atomic_add(k, 1);")
    assert [each[0] for each in found] == ["Reduction", "Reduction", "Atomic"]


def test_a_divisor_is_fixed_if_it_comes_from_the_arguments_alone():
    assert [
        each[3] for each in sites("int d = n; x[threadIdx.x / d] = i / k[0];") if each[0] == "Integer"
    ] == [1, 0]
