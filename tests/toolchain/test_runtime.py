"""The runtime's build, on a stand-in of three small files."""

import ctypes

import pytest

from npulens.errors import InputError
from npulens.toolchain import runtime
from npulens.toolchain.compiler import find_compiler

FILES = {
    "include/outer.h": b'#include "inner.h"',
    "include/inner.h": b"#define VALUE 1",
    "runtime/uses.cpp": b'#include "outer.h"\nextern "C" int value() { return VALUE; }',
    "runtime/apart.cpp": b"int apart;",
}


@pytest.fixture
def build_with(tmp_path, monkeypatch):
    monkeypatch.setenv("NPULENS_CACHE", str(tmp_path / "缓存 folder"))

    def build(changes):
        monkeypatch.setattr(runtime, "sources", lambda: FILES | changes)
        return runtime.library(find_compiler())

    return build


def test_an_edit_rebuilds_only_the_objects_that_include_it(build_with, tmp_path):
    first, second = build_with({}), build_with({"include/inner.h": b"#define VALUE 2"})
    assert [ctypes.CDLL(str(library)).value() for library in (first, second)] == [1, 2]
    assert build_with({}) == first
    assert len(list(tmp_path.rglob("object.o"))) == 3


def test_a_failed_build_leaves_nothing_to_be_reused(build_with, tmp_path):
    with pytest.raises(InputError, match="did not build"):
        build_with({"runtime/uses.cpp": b"nonsense"})
    assert not [*tmp_path.rglob("*.partial"), *tmp_path.rglob("*.so")]


def test_a_cache_that_cannot_be_written(build_with, tmp_path):
    (tmp_path / "缓存 folder").touch()
    with pytest.raises(InputError, match="Set NPULENS_CACHE"):
        build_with({})
