"""Compile one Ascend C file to an object: preprocess, rewrite, compile.

Most files take one pass. One that chooses code at compile time by core type, or whose host code changes with
`__NPU_ARCH__`, is compiled once each for the host, the cube core and the vector core, as the vendor's
compiler does. Each device pass then keeps its own copy of every function, and all are joined in one object.
"""

import re
import sys
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from npulens.architectures import ARCH_MACROS, COUPLED_ARCH, DEFAULT_ARCH, THREADS_ARCH
from npulens.cache import digest
from npulens.errors import InputError
from npulens.toolchain import launch_stubs, outline, simt
from npulens.toolchain.api_names import whereabouts
from npulens.toolchain.compiler import Compiler, find_tool
from npulens.toolchain.diagnostics import explain
from npulens.toolchain.kernel_kind import (
    CORES_OF_TARGET,
    CUBE,
    MIX,
    VECTOR,
    Cores,
    inferred_cores,
    stated_cores,
)
from npulens.toolchain.options import Options
from npulens.toolchain.prelude import Prelude, definitions, prelude, switches
from npulens.toolchain.preprocessed import ENCODING, Preprocessed
from npulens.toolchain.probes import probed_places
from npulens.toolchain.processes import in_parallel, run_tool
from npulens.toolchain.rewriter import ANNOTATIONS, QUALIFIERS, Role, Unit, kernel_key, rewrite

_START = "#pragma npulens start\n"
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|//.*|/\*(?s:.*?)(?:\*/|\Z)')
_TESTS_CORE = re.compile(r"\bg_coreType\b|\b__DAV_\w*(CUBE|VEC)__\b")
_TESTS_ARCH = re.compile(r"\b__(NPU_ARCH|CCE_AICORE|NPU_HOST|NPU_DEVICE|ASC_NPU_HOST)__\b")
_USES_SIMT = re.compile(r"\b(simt_api|__simt_\w+|threadIdx|Simt)\b")
_SIMT_SWITCH = "NPULENS_SIMT"
"""Puts the SIMT API into the prelude."""
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:[ \t]+(.*)|$)", re.MULTILINE)


@dataclass
class Pass:
    role: Role
    source: Preprocessed
    functions: list[outline.DeviceFunction] = field(init=False)

    def __post_init__(self) -> None:
        self.functions = outline.device_functions(self.source)

    def host_words(self) -> list[str]:
        words = list(self.source.words)
        for function in reversed(self.functions):
            del words[function.body.start - len(function.head) : function.body.stop]
        return words


@dataclass
class Translation:
    path: Path
    options: Options
    compiler: Compiler
    scratch: Path
    macros: dict[str, str] = field(default_factory=dict)
    """Those that change our headers."""

    def run(self, output: Path) -> None:
        if self.options.arch not in ARCH_MACROS:
            known = ", ".join(ARCH_MACROS)
            raise InputError(
                f"--npu-arch={self.options.arch} is not supported by npulens yet. It has {known}."
            )
        self.macros = {name: text for name, text in self.options.macros.items() if name in switches()}
        passes = self._passes()
        if self.options.arch != THREADS_ARCH:
            _refuse_newer_models(passes[-1], self.options.arch)
        unit = self._unit(passes, output)
        if folder := self.options.launch_headers:
            for kernel in filter(launch_stubs.has_stub, passes[0].functions):
                launch_stubs.write_header(folder, passes[0].source, kernel)
        if len(passes) == 1:
            self._compile(passes[0], unit, output)
            return
        needed = {
            Role.HOST: True,
            Role.CUBE: any(cores.cubes for cores in unit.cores.values()),
            Role.VECTOR: any(cores.vectors for cores in unit.cores.values()),
        }
        done = in_parallel(lambda each: self._compile_part(each, unit), [p for p in passes if needed[p.role]])
        parts = [self.scratch / f"{each.role.value}.o" for each in done]
        _require(self.compiler.run("-r", "-nostdlib", *parts, "-o", output))

    def _unit(self, passes: list[Pass], output: Path) -> Unit:
        defined = self.options.macros
        return Unit(
            digest(self.path.resolve(), output.resolve()),
            self._cores(passes),
            self.options.auto_sync,
            self.compiler.is_clang,
            self._coupled,
            launch_stubs=self.options.launch_headers is not None,
            workspace_index=-1 - ("HAVE_TILING" in defined) if "HAVE_WORKSPACE" in defined else None,
            has_threads=self.options.arch == THREADS_ARCH,
            enable_simt=self.options.enable_simt,
        )

    @property
    def _coupled(self) -> bool:
        return self.options.arch == COUPLED_ARCH

    def _built_for(self) -> dict[str, str]:
        """Tells the runtime which chip to be, where that is not its default one."""
        if not self.options.soc and self.options.arch == DEFAULT_ARCH:
            return {}
        from npulens.chips import default_soc, load_chip  # Slow: they import NumPy.
        from npulens.toolchain.chip_text import describe

        chip = load_chip(self.options.soc or default_soc(self.options.arch))
        return {"NPULENS_BUILT_FOR": f'"{describe(chip)}"'}

    def _passes(self) -> list[Pass]:
        self._switch_simt_on(_without_comments(self.path))
        whole = self._preprocess(Role.WHOLE)
        files = [path for path in whole.source.user_files() if self.scratch not in path.parents]
        written = "\n".join(map(_without_comments, files))
        if self._switch_simt_on(written) | self._hoist_switches(written):
            whole = self._preprocess(Role.WHOLE)
        tests_core = not self._coupled and _TESTS_CORE.search(written)
        if not tests_core and not _TESTS_ARCH.search(written):
            return [whole]
        host = self._preprocess(Role.HOST)
        has_kernels = any(each.is_kernel for each in [*whole.functions, *host.functions])
        if not tests_core and (host.host_words() == whole.host_words() or not has_kernels):
            return [whole]
        if not has_kernels:
            _refuse_exported(whole)
        return [host, self._preprocess(Role.CUBE), self._preprocess(Role.VECTOR)]

    def _switch_simt_on(self, written: str) -> bool:
        """True if the text needs it, and it was off."""
        if self.options.arch != THREADS_ARCH:
            if self.options.enable_simt:
                raise InputError(
                    f"--enable-simt needs --npu-arch={THREADS_ARCH}: {self.options.arch} has no SIMT."
                )
            return False
        if _SIMT_SWITCH in self.macros or not (self.options.enable_simt or _USES_SIMT.search(written)):
            return False
        self.macros[_SIMT_SWITCH] = "1"
        return True

    def _hoist_switches(self, written: str) -> bool:
        """A `#define` ahead of our headers would come too late for the prelude, so it moves up."""
        if not any(name in switches() for name, _ in _DEFINITION.findall(written)):
            return False
        source = self._preprocess(Role.WHOLE, "-dD").source
        own = (
            each for each in source.sections if each.is_users and self.scratch not in Path(each.file).parents
        )
        text = "".join(source.text[section.start : section.end] for section in own)
        found = {name: value for name, value in _DEFINITION.findall(text) if name in switches()}
        self.macros |= found
        return bool(found)

    def _cores(self, passes: list[Pass]) -> dict[str, Cores]:
        """A kernel with no stated kind gets every core that any pass finds work for."""
        found: dict[str, Cores] = {}
        for each in passes:
            for kernel in (function for function in each.functions if function.is_kernel):
                cores = (
                    CUBE
                    if self._coupled
                    else (
                        stated_cores(each.source, kernel)
                        or (simt.is_simt_kernel(each.source, kernel, self.options.enable_simt) and VECTOR)
                        or CORES_OF_TARGET.get(self.options.core_target)
                        or inferred_cores(each.source, kernel, "ASCENDC_CUBE_ONLY" in self.macros)
                    )
                )
                key = kernel_key(each.source, kernel)
                found[key] = cores if found.get(key, cores) == cores else MIX
        return found

    def _prelude(self) -> Prelude:
        flags = [self.options.standard, *self.compiler.kernel_flags, *self.options.host_flags]
        return prelude(self.compiler, flags, {**ARCH_MACROS[self.options.arch], **self.macros})

    def _preprocess(self, role: Role, *flags: str) -> Pass:
        settings, output = self.scratch / "settings.h", self.scratch / "preprocessed.ii"
        kept = {name: name for name in sorted(QUALIFIERS | ANNOTATIONS)}
        macros = {**kept, **self._built_for(), f"NPULENS_{role.name}_PASS": "1"}
        text = f"{definitions(macros)}#include <npulens/pass.h>\n{definitions(self.options.macros)}"
        settings.write_text(_START + text, encoding="utf-8", errors="surrogateescape")
        search = [*self._prelude().preprocess_flags, "-include", settings, *self.options.search_flags]
        arguments = [*search, *self.options.dependency_flags, *flags, "-E", "-x", "c++", self.path]
        _require(self.compiler.run(*arguments, "-o", output))
        text = output.read_bytes().decode(ENCODING)
        if self.compiler.is_clang:  # It expands the prelude, which the next step gets precompiled.
            text = text[: text.index("\n") + 1] + _without_include_stack(text.partition(_START)[2])
        return Pass(role, Preprocessed(text))

    def _compile(self, each: Pass, unit: Unit, output: Path) -> None:
        text = rewrite(each.source, each.functions, unit, each.role)
        rewritten = self.scratch / f"{each.role.value}.ii"
        rewritten.write_bytes(text.encode(ENCODING))
        status, messages = self.compiler.run(*self._prelude().compile_flags, "-c", rewritten, "-o", output)
        # A probe cannot wrap everything, such as a bit field. Errors are also clearer without them.
        if status and (places := probed_places(messages, text) - unit.unprobed):
            self._compile(each, replace(unit, unprobed=unit.unprobed | places), output)
            for place in sorted(places):
                print(f"npulens: {place}: what threads do on this line is not counted.", file=sys.stderr)
        elif status:
            hint = partial(whereabouts, self.compiler, self.options.arch, text)
            raise InputError(explain(messages, text, hint))

    def _compile_part(self, each: Pass, unit: Unit) -> None:
        part = self.scratch / f"{each.role.value}.o"
        self._compile(each, unit, part)
        if each.role is not Role.HOST:
            private = part.with_suffix(".private.o")
            _require(
                self.compiler.run("-r", "-nostdlib", "-Wl,--force-group-allocation", part, "-o", private)
            )
            _localise(private, part)


def _refuse_newer_models(each: Pass, arch: str) -> None:
    """Registers and threads would otherwise fail further on, for reasons that do not name the cause."""
    hybrid = simt.hybrid_kernels(each.source, each.functions)
    for function in each.functions:
        body = pairwise(each.source.words[function.body.start : function.body.stop])
        if "__simd_vf__" in function.head:
            model = "a vector function"
        elif function in hybrid or (function.is_kernel and ("threadIdx", ".") in body):
            model = "a kernel with SIMT threads"
        else:
            continue
        raise InputError(
            f"{each.source.place_of(function.parameters)}: error: {function.name} is {model}, which exists "
            f"only on {THREADS_ARCH}, but this build is for {arch}. Build it with --npu-arch={THREADS_ARCH}."
        )


def _refuse_exported(whole: Pass) -> None:
    """Another file's kernel could only link to the host pass's version of a device function."""
    for function in whole.functions:
        is_private = {"inline", "static", "template", "constexpr", "__inline__"} & {*function.head}
        if not is_private and not outline.enclosing_class(whole.source, function.parameters):
            place = whole.source.place_of(function.parameters)
            raise InputError(
                f"{place}: {function.name} is in a file that tests the core type at compile time but holds "
                "no kernel. That is not supported by npulens yet: make it inline, in a header."
            )


def _without_comments(path: Path) -> str:
    return _STRING_OR_COMMENT.sub(r"\1 ", path.read_text(ENCODING))


def _without_include_stack(text: str) -> str:
    return re.sub(r'^(# \d+ ".*") [12]\b', r"\1", text, flags=re.MULTILINE)


def _localise(source: Path, output: Path) -> None:
    """Hide all that a device pass defines, apart from the state that our headers share with the runtime."""
    _, listing = run_tool([find_tool("nm", package="binutils"), "-P", "-g", "--defined-only", source])
    symbols = [line.split()[:2] for line in listing.splitlines()]
    shared = {name for name, kind in symbols if kind in "Vu" and re.match(r"_Z+N(7npulens|7AscendC)", name)}
    names = source.with_suffix(".symbols")
    names.write_text("".join(f"{name}\n" for name, _ in symbols if name not in shared), encoding="utf-8")
    _require(
        run_tool([find_tool("objcopy", package="binutils"), f"--localize-symbols={names}", source, output])
    )


def _require(result: tuple[int, str]) -> None:
    status, output = result
    if status:
        raise InputError(explain(output))
