"""What the user asks of an operator or a bare kernel."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path


@dataclass(frozen=True)
class Request:
    inputs: Mapping[str, object] = field(default_factory=dict)
    outputs: Mapping[str, object] = field(default_factory=dict)
    attributes: Mapping[str, object] = field(default_factory=dict)
    name: str | None = None
    """Of the operator or kernel, where there are several."""
    block_dim: int | None = None
    threads: tuple[int, ...] = ()
    """The shape of a block, if it is a bare SIMT kernel."""
    ub_bytes: int = 0
    """A bare kernel's dynamic UB."""

    def at(self, values: Mapping[str, object]) -> "Request":
        return replace(self, inputs=filled(self.inputs, values), attributes=filled(self.attributes, values))


def is_operator(path: Path) -> bool:
    return (path / "op_host").is_dir() and (path / "op_kernel").is_dir()


def filled(given: Mapping[str, object], values: Mapping[str, object]) -> dict[str, object]:
    """Inputs or attributes, with each `{NAME}` in their text replaced by its value."""

    def fill(item: object) -> object:
        if isinstance(item, list):
            return [fill(each) for each in item]
        if isinstance(item, str):
            return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), item)
        return item

    return {name: fill(item) for name, item in given.items()}
