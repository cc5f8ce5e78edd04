"""`launch`: call an operator or a bare kernel from Python, with arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from npulens.api.execution import Stream
from npulens.api.run import Settings, profile_target
from npulens.api.target import AnyPath, Defines, Target, choose_chip
from npulens.errors import KernelError
from npulens.program import Severity
from npulens.report.result import Result
from npulens.toolchain.operator.request import Request


def launch(
    target: AnyPath,
    inputs: Mapping[str, object],
    *,
    outputs: Mapping[str, object] | None = None,
    attrs: Mapping[str, object] | None = None,
    operator: str | None = None,
    kernel: str | None = None,
    block_dim: int | None = None,
    threads: int | Sequence[int] = (),
    ub_bytes: int = 0,
    soc: str | None = None,
    chip: AnyPath | None = None,
    npu_arch: str | None = None,
    defines: Defines = (),
    includes: Sequence[AnyPath] = (),
    output: AnyPath | None = None,
    checks: bool = True,
    advice: bool = False,
    timeout_s: float | None = None,
    stdout: Stream = None,
) -> Result:
    """Run an operator folder, or a `__global__` function of a source file, in a process of its own.

    The arrays come back in the result's `outputs`, and the prediction in its `launches[0]`. A tensor is an
    array, anything with DLPack, or text as for `--input`. A bare kernel needs `block_dim`, and each of its
    parameters in `inputs` or `outputs`. A SIMT kernel also needs `threads`, the size or shape of a block.
    `ub_bytes` is the launch's dynamic UB. `operator` or `kernel` chooses among several. A kernel that
    crashes, hangs or fails a check raises KernelError.
    """
    block = tuple(threads) if isinstance(threads, Sequence) else (threads,)
    request = Request(inputs, outputs or {}, attrs or {}, kernel or operator, block_dim, block, ub_bytes)
    what = replace(Target.of(target, (), defines, includes, enable_simt=bool(block)), request=request)
    settings = Settings(
        choose_chip(soc, chip, npu_arch, what),
        output=None if output is None else Path(output),
        checks=checks,
        advice=advice,
        timeout_s=timeout_s,
        stdout=stdout,
    )
    result = profile_target(what, settings)
    if errors := [finding for finding in result.findings if finding.severity is Severity.ERROR]:
        lines = (f"{each.stack.line}: {each.message}" if each.stack else each.message for each in errors)
        raise KernelError("\n".join(lines))
    return result
