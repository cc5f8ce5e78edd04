"""What the user asks of an operator or a bare kernel."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Request:
    inputs: Mapping[str, object] = field(default_factory=dict)
    outputs: Mapping[str, object] = field(default_factory=dict)
    attributes: Mapping[str, object] = field(default_factory=dict)
    name: str | None = None
    """Of the operator or kernel, where there are several."""
    block_dim: int | None = None


def is_operator(path: Path) -> bool:
    return (path / "op_host").is_dir() and (path / "op_kernel").is_dir()
