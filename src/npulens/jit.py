"""Hot loops, written once and run either as Python or compiled by Numba.

    def _square(x): ...

    @hot_loop("the sum of squares")
    def total(values):
        return sum(_square(x) for x in values)

    total.select(len(values))(values)

Plain functions of npulens that a hot loop calls by their bare name are compiled with it. Importing Numba
takes longer than a small program takes to run uncompiled, so that happens only past `compile_above`.
Write the loops so that both ways agree: NumPy keeps a narrow scalar narrow where Numba widens it, so
convert with `int()` before arithmetic, and compute in float64. Do without NumPy's searches and reductions:
loading a loop that uses one imports SciPy, for a quarter of a second.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

from npulens.cache import entry, extended, is_whole

P = ParamSpec("P")
R = TypeVar("R")

_FIRST_USES = 2
_EXPECTED_REPEATS = 8
_NUMBERED = ("layout.py", "opcodes.py", "vocabulary.py")
_building = ContextVar("building", default=False)


@contextmanager
def building_loops() -> Iterator[None]:
    """Compile each loop that is used and not yet built, however small its work, for later runs."""
    token = _building.set(True)
    try:
        yield
    finally:
        _building.reset(token)


class HotLoop(Generic[P, R]):
    def __init__(self, function: Callable[P, R], title: str, compile_above: int, allocates: bool) -> None:
        self.python = function
        self.title = title
        self.compile_above = compile_above
        self.allocates = allocates
        self._selections = 0

    def select(self, work: int) -> Callable[P, R]:
        """The quicker way to do this much work, in the unit of `compile_above`."""
        self._selections += 1
        if "_dispatcher" in vars(self) or work > self.compile_above:
            return self.compiled
        if _building.get() and not self._is_built():
            return self.compiled
        # Loading what is already built pays sooner once Numba is in, or if the work is being repeated.
        is_repeated = self._selections > _FIRST_USES and work * _EXPECTED_REPEATS > self.compile_above
        is_worth_loading = is_repeated or (
            "numba" in sys.modules and work * _EXPECTED_REPEATS**2 > self.compile_above
        )
        return self.compiled if is_worth_loading and self._is_built() else self.python

    def _is_built(self) -> bool:
        return is_whole(self._folder)

    @cached_property
    def _folder(self) -> Path:
        """Numba notices a change only in the entry function's own file, so this is named for them all."""
        return entry("numba", f"{self.python.__name__}-{_digest(_reachable(self.python))}")

    def compiled(self, *args: P.args, **kwargs: P.kwargs) -> R:
        dispatcher = self._dispatcher
        if not dispatcher.signatures and not self._is_built():
            print(f"Compiling {self.title}. This happens once on each machine.", file=sys.stderr, flush=True)
        result: R = dispatcher(*args, **kwargs)
        return result

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        functions = _reachable(self.python)
        builtins = {"int": numba.int64}  # Numba's own int() leaves an unsigned number unsigned.
        scopes = {function.__module__: function.__globals__ | builtins for function in functions}
        twins = {}
        for function in functions:
            twin = FunctionType(function.__code__, scopes[function.__module__], None, function.__defaults__)
            twins[function] = numba.njit(
                twin,
                error_model="numpy",
                no_cfunc_wrapper=True,
                no_cpython_wrapper=function is not self.python,
                _nrt=self.allocates,
                forceinline=not self.allocates,
            )
        for scope in scopes.values():
            scope.update({name: twins[value] for name, value in scope.items() if _is_among(value, twins)})
        dispatcher = twins[functions[0]]
        dispatcher.compile = partial(self._load_or_compile, dispatcher)
        return dispatcher

    def _load_or_compile(self, dispatcher: Any, signature: object) -> object:
        """Numba calls this for each new set of argument types."""
        import numba

        with extended(self._folder):
            previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(self._folder)
            try:
                dispatcher.enable_caching()
            finally:
                numba.config.CACHE_DIR = previous
            if not self.allocates:
                # Loading would first set up the whole compiler, for 0.3 s, which such a loop has no use for.
                cache = dispatcher._cache
                cache.load_overload = getattr(cache, "_load_overload", cache.load_overload)
            return type(dispatcher).compile(dispatcher, signature)


def hot_loop(
    title: str, *, compile_above: int = 20_000, allocates: bool = True
) -> Callable[[Callable[P, R]], HotLoop[P, R]]:
    """`title` completes the sentence "Compiling ...".

    A loop that creates no array or list should say `allocates=False`: it then runs without reference counts.
    """
    return lambda function: HotLoop(function, title, compile_above, allocates)


def _is_among(value: object, functions: dict[FunctionType, Any]) -> bool:
    return isinstance(value, FunctionType) and value in functions


def _reachable(first: Any) -> list[FunctionType]:
    """The entry function, then every function of its package that it calls, however indirectly."""
    package = first.__module__.partition(".")[0]
    found = [first]
    for function in found:
        for value in map(function.__globals__.get, function.__code__.co_names):
            if (
                isinstance(value, FunctionType)
                and value.__module__.startswith(package)
                and value not in found
            ):
                found.append(value)
    return found


def _digest(functions: list[FunctionType]) -> str:
    """Of the functions' source files, and of the Program vocabulary whose numbers are compiled in."""
    paths = {Path(function.__code__.co_filename) for function in functions}
    here = Path(__file__)
    paths.update([here, *(here.parent / "program" / name for name in _NUMBERED)])
    place = os.fsencode(f"{here} {sys.version}")  # Numba keeps a build for each installation.
    return hashlib.sha256(b"".join([place, *(path.read_bytes() for path in sorted(paths))])).hexdigest()[:16]
