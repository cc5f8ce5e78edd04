"""One call of an operator or of a bare kernel: check the request, build, launch, and collect the outputs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import prod
from numbers import Real
from pathlib import Path

import msgspec
import numpy as np

from npulens.errors import InputError, KernelError
from npulens.program import Access, Memory
from npulens.toolchain.execute import Execution
from npulens.toolchain.operator.attributes import attribute_bytes
from npulens.toolchain.operator.kernel import (
    Choice,
    Kernel,
    Variant,
    kernel_library,
    kernels_in,
    operator_library,
)
from npulens.toolchain.operator.project import Definition, Option, Parameter, Project, open_project
from npulens.toolchain.operator.request import Request
from npulens.toolchain.operator.runner import Runner
from npulens.toolchain.operator.tensors import TYPES, Array, Tensor, tensor_of

Tensors = dict[str, list[Tensor]]

_SHAPE_WORDS = 9
_WIDE_SHAPE = 1 << 31
"""A kernel writes a shape as its rank, which may carry this bit, and eight sizes."""


class _Plan(msgspec.Struct):
    variant: Variant
    block_dim: int
    ub_bytes: int
    workspace_bytes: int
    clears_outputs: bool
    choices: list[Choice]
    shapes: list[list[tuple[int, ...]]]
    """Of each tensor of each output."""


def call_operator(folder: Path, flags: Sequence[str], request: Request, runner: Runner) -> Execution:
    if request.block_dim is not None or request.threads or request.ub_bytes:
        raise InputError(
            "An operator's tiling function sets its launch, so leave block_dim, threads and ub_bytes out."
        )
    project = open_project(folder, flags, runner)
    definition = _definition(project, request)
    given = {name: _tensors(name, value) for name, value in {**request.outputs, **request.inputs}.items()}
    _require_fit(definition, given, request.attributes)
    plan = runner.ask(_Plan, "plan", project.host_library, *_plan_words(definition, given, request, runner))
    library = operator_library(project, definition, plan.choices, plan.variant)
    outputs = _planned_outputs(definition, plan)
    inputs = {each.name: given.get(each.name, []) for each in definition.inputs}
    words: list[object] = []
    for parameter in definition.inputs:
        words += _argument(parameter, inputs, "inout" if parameter.name in outputs else "in", runner)
    for parameter in definition.outputs:
        if parameter.starts_cleared or plan.clears_outputs:
            for instance, tensor in enumerate(outputs[parameter.name]):
                zeros = np.zeros(tensor.shape, TYPES[tensor.type].numpy)
                runner.written(f"{parameter.name}.{instance}", replace(tensor, values=zeros))
        words += _argument(parameter, outputs, "out", runner)
    shapes = Tensor("uint64", (len(definition.shaped_by_kernel()), _SHAPE_WORDS))
    if definition.shaped_by_kernel():
        words += ["tensor", "out", *runner.described("shapes", shapes)]
    tiling = Tensor("uint8", (runner.path("tiling").stat().st_size,))
    words += ["workspace", plan.workspace_bytes, "tensor", "in", *runner.described("tiling", tiling)]
    execution = runner.run("launch", library, plan.block_dim, plan.ub_bytes, *words)
    lists = {each.name for each in definition.outputs if each.option is Option.DYNAMIC}
    execution = _with_outputs(execution, inputs, outputs, lists, runner)
    if execution.exit_status or not definition.shaped_by_kernel():
        return execution
    written = zip(definition.shaped_by_kernel(), runner.read("shapes", shapes).tolist(), strict=True)
    cut = {name: _cut_to(name, execution.outputs[name], shape) for name, shape in written}
    return replace(execution, outputs={**execution.outputs, **cut})


def _cut_to(name: str, room: Array, words: list[int]) -> Array:
    rank, *sizes = words
    rank &= ~_WIDE_SHAPE
    if rank > len(sizes) or prod(sizes[:rank]) > room.size:
        raise KernelError(
            f"The kernel gave {name} the rank {rank} and the sizes {sizes[:rank]}, but it has room for "
            f"{room.size} elements. Give its largest shape as for an input."
        )
    return room.ravel()[: prod(sizes[:rank])].reshape(sizes[:rank])


def call_kernel(path: Path, flags: Sequence[str], request: Request, runner: Runner) -> Execution:
    kernels = kernels_in(path.resolve(), flags)
    name = request.name or (next(iter(kernels)) if len(kernels) == 1 else "")
    if not (found := kernels.get(name.partition("<")[0].split("::")[-1])):
        raise InputError(
            f"Name one kernel of {path}. Its __global__ functions: {', '.join(kernels) or 'none'}."
        )
    given = {**request.outputs, **request.inputs, **request.attributes}
    expected = f"{found.name} takes {', '.join(found.parameters)}."
    _require_names("argument", given, found.parameters, found.parameters, expected)
    _require_launch(found, request)
    inputs: Tensors = {}
    outputs: Tensors = {}
    words: list[object] = []
    for parameter in found.parameters:
        value = given[parameter]
        if value is None:
            words += ["null"]
        elif isinstance(value, Real):
            words += ["number", int(value) if isinstance(value, bool) else value]
        else:
            tensor, is_output = tensor_of(parameter, value), parameter in request.outputs
            (outputs if is_output else inputs)[parameter] = [tensor]
            is_blank = tensor.values is None and parameter not in request.inputs
            describe = runner.described if is_blank else runner.written
            words += ["tensor", "out" if is_output else "in", *describe(f"{parameter}.0", tensor)]
    flags = [*flags, "--enable-simt"] if request.threads else flags
    library = kernel_library(replace(found, name=name), flags, threads=request.threads)
    execution = runner.run("launch", library, request.block_dim, request.ub_bytes, *words)
    if not request.threads and execution.fault and execution.fault.message.startswith("A block has 0 "):
        raise InputError(f"{found.name} is a SIMT kernel. Give the size of a block, as in threads=256.")
    return _with_outputs(execution, inputs, outputs, (), runner)


def _require_launch(kernel: Kernel, request: Request) -> None:
    def is_size(value: object, least: int = 1, limit: int = 1 << 16) -> bool:
        return isinstance(value, int | np.integer) and least <= int(value) < limit

    if not is_size(request.block_dim):
        raise InputError(f"{kernel.name} has no tiling function, so it needs a block_dim from 1 to 65535.")
    if len(request.threads) > 3 or not all(map(is_size, request.threads)):
        raise InputError("threads is a count, or up to three for x, y and z, as in threads=(32, 8).")
    if not is_size(request.ub_bytes, least=0, limit=1 << 32):
        raise InputError(f"ub_bytes is a number of bytes, not {request.ub_bytes!r}.")


def _definition(project: Project, request: Request) -> Definition:
    defined = project.registered.operators
    named = [each for each in defined if request.name in (None, each.name)]
    if len(named) != 1:
        names = ", ".join(each.name for each in defined)
        raise InputError(f"{project.folder} defines {names}. Choose one with --operator.")
    return named[0]


def _tensors(name: str, value: object) -> list[Tensor]:
    values = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return [tensor_of(name, each) for each in values]


def _require_names(
    what: str, given: Iterable[str], known: Sequence[str], needed: Sequence[str], hint: str
) -> None:
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"There is no {what} {', '.join(unknown)}. {hint}")
    if missing := [name for name in needed if name not in given]:
        raise InputError(f"Give the {what} {', '.join(missing)}. {hint}")


def _require_fit(definition: Definition, given: Tensors, attributes: Mapping[str, object]) -> None:
    parameters, hint = (*definition.inputs, *definition.outputs), str(definition)
    needed = [each.name for each in definition.inputs if each.option in (Option.REQUIRED, Option.DYNAMIC)]
    _require_names(
        "input", [name for name in given if given[name]], [p.name for p in parameters], needed, hint
    )
    needed = [each.name for each in definition.attributes if each.option is Option.REQUIRED]
    _require_names("attribute", attributes, [each.name for each in definition.attributes], needed, hint)
    for parameter in parameters:
        if parameter.option is not Option.DYNAMIC and len(given.get(parameter.name, ())) > 1:
            raise InputError(f"{parameter.name} is one tensor, not a list. For several shapes, use --sweep.")


def _plan_words(definition: Definition, given: Tensors, request: Request, runner: Runner) -> list[object]:
    words: list[object] = [definition.name, runner.path("tiling")]
    for index, parameter in enumerate(definition.inputs):
        for instance, tensor in enumerate(given.get(parameter.name, ())):
            words += ["input", index, *runner.written(f"{parameter.name}.{instance}", tensor)]
    list_length = next((len(given[p.name]) for p in definition.inputs if p.option is Option.DYNAMIC), 1)
    for index, parameter in enumerate(definition.outputs):
        for tensor in given.get(parameter.name, ()):
            words += ["output", index, *runner.described("none", tensor)]
        if parameter.name not in given:
            count = list_length if parameter.option is Option.DYNAMIC else 1
            words += ["infer", *["output", index, "undefined", runner.path("none"), 0] * count]
    for index, attribute in enumerate(definition.attributes):
        if attribute.name in request.attributes:
            path = runner.path(f"attribute{index}")
            path.write_bytes(
                attribute_bytes(attribute.name, attribute.kind, request.attributes[attribute.name])
            )
            words += ["attribute", index, path]
    return words


def _planned_outputs(definition: Definition, plan: _Plan) -> Tensors:
    outputs = {}
    choices = plan.choices[len(definition.inputs) :]
    for parameter, (type_name, _), shapes in zip(definition.outputs, choices, plan.shapes, strict=True):
        if any(dim < 0 for shape in shapes for dim in shape):
            raise InputError(
                f"Shape inference leaves {parameter.name} unknown. Give its shape as for an input."
            )
        outputs[parameter.name] = [Tensor(type_name, shape) for shape in shapes]
    return outputs


def _argument(parameter: Parameter, tensors: Tensors, use: str, runner: Runner) -> list[object]:
    """An output named like an input shares its file, and so its memory."""
    own = tensors[parameter.name]
    words: list[object] = ["list", len(own)] if parameter.option is Option.DYNAMIC else ["tensor"]
    for instance, tensor in enumerate(own):
        words += [use, *runner.described(f"{parameter.name}.{instance}", tensor)]
    return words if own else ["null"]


def _with_outputs(
    execution: Execution, inputs: Tensors, outputs: Tensors, lists: Iterable[str], runner: Runner
) -> Execution:
    if execution.exit_status:
        return execution
    random = [name for name, tensors in inputs.items() if any(each.values is None for each in tensors)]
    for program in execution.programs:
        operands = program.operands
        if random and not np.any((operands["memory"] == Memory.GM) & (operands["access"] != Access.READ)):
            raise InputError(
                f"{program.kernel} did no work: it wrote nothing to GM. The values of {', '.join(random)} "
                "were random. If they hold lengths, counts or indices, give real ones, as in "
                f"{random[0]}=FILE.npy; otherwise the kernel has no branch for these shapes and types."
            )
    arrays = {
        f"{name}.{instance}" if name in lists else name: runner.read(f"{name}.{instance}", tensor)
        for name, tensors in outputs.items()
        for instance, tensor in enumerate(tensors)
    }
    return replace(execution, outputs=arrays)
