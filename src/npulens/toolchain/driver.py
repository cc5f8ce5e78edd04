"""The compiler driver: what `bisheng` does with its arguments."""

import re
from pathlib import Path

from npulens.errors import InputError
from npulens.staging import scratch_folder
from npulens.toolchain import runtime
from npulens.toolchain.compiler import Compiler, find_compiler, find_tool, second_compiler
from npulens.toolchain.diagnostics import NOT_SUPPORTED, explain, explain_link
from npulens.toolchain.options import Options, Product, Source
from npulens.toolchain.preprocessed import ENCODING, MAX_SOURCE_BYTES, sections, too_large
from npulens.toolchain.processes import run_tool, termination_as_interrupt
from npulens.toolchain.translate import Translation

_ASCEND_C = re.compile(r"\b(__global__|__aicore__|__simt_vf__|__simt_callee__)\b|<<<.*>>>\s*\(")


def drive(options: Options) -> None:
    sources = [each for each in options.inputs if isinstance(each, Source)]
    if not options.inputs or (options.product is Product.OBJECT and not sources):
        raise InputError(
            "No input files. Name a source file, as in: bisheng add.asc -o add --npu-arch=dav-2201"
        )
    if options.product is Product.OBJECT and options.output and len(sources) > 1:
        raise InputError("-o names one object, but there are several source files.")
    if options.output and any(options.output.resolve() == source.path.resolve() for source in sources):
        raise InputError(f"-o {options.output} would overwrite the source file.")
    compiler = find_compiler()
    with termination_as_interrupt(), scratch_folder() as scratch:
        linked: list[str | Path] = []
        for number, each in enumerate(options.inputs):
            if isinstance(each, str):
                linked.append(each)
                continue
            target = scratch / f"{each.path.stem}.{number}.o"
            if options.product is Product.OBJECT:
                target = options.output or Path(f"{each.path.stem}.o")
            _compile(each, options, compiler, scratch, target)
            linked.append(target)
        if options.product is Product.STATIC_LIBRARY:
            _archive(linked, options.output or Path("a.a"))
        elif options.product is not Product.OBJECT:
            _link(linked, options, compiler)


def _compile(source: Source, options: Options, compiler: Compiler, scratch: Path, target: Path) -> None:
    try:
        if source.path.stat().st_size > MAX_SOURCE_BYTES:
            raise too_large(source.path)
        text = source.path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {source.path}: {error.strerror}.") from error
    if b"\0" in text:
        raise InputError(f"{source.path} is not UTF-8 text. If it is UTF-16, save it again as UTF-8.")
    host = _host_arguments(source, options, compiler)
    is_marked = {source.language, source.path.suffix[1:].lower()} & {"asc", "cce"}
    if is_marked or _holds_device_code(host, compiler, scratch):
        _translate(source, options, compiler, scratch, target)
        if "-MF" in options.dependency_flags:
            _drop_own_dependencies(Path(options.dependency_flags[options.dependency_flags.index("-MF") + 1]))
        return
    status, output = compiler.run(*options.dependency_flags, "-c", *host, "-o", target)
    if status:
        raise InputError(explain(output))


def _translate(source: Source, options: Options, compiler: Compiler, scratch: Path, target: Path) -> None:
    try:
        Translation(source.path, options, compiler, scratch).run(target)
    except InputError as error:
        if NOT_SUPPORTED in str(error) or not (second := second_compiler(compiler)):
            raise
        try:
            Translation(source.path, options, second, scratch).run(target)
        except InputError as second_error:
            raise (second_error if NOT_SUPPORTED in str(second_error) else error) from None


def _host_arguments(source: Source, options: Options, compiler: Compiler) -> list[str | Path]:
    macros = [f"-D{name}={text}" for name, text in options.macros.items()]
    flags = [*compiler.kernel_flags, *options.host_flags, *macros, *options.search_flags]
    language = ["-x", "c"] if source.path.suffix == ".c" else [options.standard, "-x", "c++"]
    return [*flags, "-isystem", runtime.header_folder(), *language, source.path]


def _holds_device_code(host_arguments: list[str | Path], compiler: Compiler, scratch: Path) -> bool:
    """A `.cpp` file may, itself or through the headers that it includes."""
    output = scratch / "plain.ii"
    status, printed = compiler.run("-E", *host_arguments, "-o", output)
    if status:
        raise InputError(explain(printed))
    text = output.read_text(ENCODING)
    return "/npulens/keywords.h" in text or any(
        _ASCEND_C.search(text, section.start, section.end) for section in sections(text) if section.is_users
    )


def _drop_own_dependencies(rules: Path) -> None:
    """A build tool takes a file that has gone, as our scratch files have, for one that has changed."""
    own = rb"(?:\\ |\S)*/(?:npulens-\w+/settings\.h|precompiled/\w+/prelude\.h\S*):?"
    rules.write_bytes(re.sub(own, b"", rules.read_bytes()))


def _archive(linked: list[str | Path], output: Path) -> None:
    output.unlink(missing_ok=True)
    objects = [each for each in linked if str(each).endswith(".o")]
    status, printed = run_tool([find_tool("ar", package="binutils"), "rcs", output, *objects])
    if status:
        raise InputError(printed.strip())


def _link(linked: list[str | Path], options: Options, compiler: Compiler) -> None:
    library = runtime.library(compiler)
    shape = ["-shared"] if options.product is Product.SHARED_LIBRARY else []
    # An executable that names the runtime can be told from any other, even if only its libraries use it.
    # The old kind of path outranks LD_LIBRARY_PATH, which may still name an earlier version's runtime.
    own: list[str | Path] = ["-Wl,--no-as-needed,--disable-new-dtags", library]
    own += ["-Xlinker", "-rpath", "-Xlinker", library.parent]
    status, output = compiler.run(*shape, "-pthread", *own, *linked, "-o", options.output or "a.out")
    if status:
        raise InputError(explain_link(output))
