"""Start the host program of `ascendc/runtime/operator/runner.cpp`, which documents its commands."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from npulens.errors import InputError, KernelError
from npulens.toolchain.execute import Execution
from npulens.toolchain.operator.libraries import built
from npulens.toolchain.operator.tensors import Array, Tensor

Reply = TypeVar("Reply")
Execute = Callable[[Path, Sequence[str]], Execution]
"""`execute`, with the chip and all else settled."""

_MAIN = (
    'extern "C" int npulens_runner(char**);\nint main(int, char** words) { return npulens_runner(words); }\n'
)


@dataclass
class Runner:
    work: Path
    execute: Execute
    _written: set[str] = field(default_factory=set)

    def run(self, *words: object) -> Execution:
        reply = self.work / "reply"
        execution = self.execute(built("runner", (), (), _MAIN, "main.cpp"), [str(reply), *map(str, words)])
        if execution.exit_status == InputError.exit_status and not execution.fault:
            raise InputError(reply.read_text("utf-8", "replace"))
        return execution

    def ask(self, reply_type: type[Reply], *words: object) -> Reply:
        execution = self.run(*words)
        if fault := execution.fault:
            error = InputError if execution.exit_status == InputError.exit_status else KernelError
            raise error(f"{fault.stack.line}: {fault.message}" if fault.stack else fault.message)
        if execution.exit_status or not (reply := (self.work / "reply").read_bytes()):
            raise KernelError(f"The operator's host code exited with status {execution.exit_status}.")
        return msgspec.json.decode(reply, type=reply_type)

    def path(self, key: str) -> Path:
        return self.work / f"{key}.bin"

    def described(self, key: str, tensor: Tensor) -> list[object]:
        return [tensor.type, self.path(key), len(tensor.shape), *tensor.shape]

    def written(self, key: str, tensor: Tensor) -> list[object]:
        """Like `described`, with the values in the file."""
        if key not in self._written:
            self._written.add(key)
            tensor.to_bytes(seed=key).tofile(self.path(key))
        return self.described(key, tensor)

    def read(self, key: str, tensor: Tensor) -> Array:
        return tensor.from_bytes(np.fromfile(self.path(key), np.uint8))
