"""From return addresses to call stacks in the user's own code, through one addr2line run for each module."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from npulens.program import Frame, Stack
from npulens.toolchain.compiler import find_tool
from npulens.toolchain.diagnostics import is_users
from npulens.toolchain.processes import run_tool

_PLACE = re.compile(r"(.*):(\d+)(?: \(discriminator \d+\))?")
_ARGUMENTS = re.compile(r"(?<=\w)(?<!operator)<[^<>]*>")
_BRACKETS = re.compile(r"<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]")
_SYSTEM_FOLDERS = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/")
_CLOSURE = "lambda"
_NOT_CALLS = (_CLOSURE, "enter_kernel")
"""An inlined call that has no symbol of its own goes by the name of the kernel's closure or its entry."""
_VECTOR_SCOPE = "VectorFunction"
"""What the rewriter puts first in a vector function. It stands for the call of that function."""


class Address(NamedTuple):
    module: str
    offset: int
    """Of a byte inside the instruction."""


class Symbols:
    def __init__(self, addresses: Iterable[Address]) -> None:
        by_module: dict[str, set[int]] = defaultdict(set)
        for module, offset in addresses:
            if not module.startswith(_SYSTEM_FOLDERS):
                by_module[module].add(offset)
        self._frames = {
            Address(module, offset): frames
            for module, offsets in by_module.items()
            for offset, frames in zip(sorted(offsets), _look_up(module, sorted(offsets)), strict=False)
        }

    def stack(self, addresses: Sequence[Address], kernel: str = "") -> Stack:
        """`addresses` run from the innermost call outwards."""
        frames = [frame for address in addresses for frame in self._frames.get(address, ())]
        own = [index for index, frame in enumerate(frames) if frame.line and is_users(frame.file)]
        if not own:
            return Stack(())
        users = [frames[index] for index in own]
        if kernel and users[-1].function == _CLOSURE:  # The rewriter made the kernel's body a closure.
            users[-1] = replace(users[-1], function=kernel)
        api = frames[own[0] - 1].function if own[0] else ""
        api = "" if api in _NOT_CALLS else api
        if api == _VECTOR_SCOPE:
            return Stack(tuple(users[1:] or users), users[0].function)
        return Stack(tuple(users), api)


def _look_up(module: str, offsets: list[int]) -> list[list[Frame]]:
    """For each offset, the function that holds it and those that it was inlined into."""
    tool = find_tool("addr2line", "llvm-addr2line", package="binutils")
    # Asked once, GNU's gives an inlined function that has no symbol the name of the one around it.
    twice = "".join(f"{each:#x}\n" * 2 for each in offsets)
    status, output = run_tool([tool, "-afiC", "-e", module], feed=twice)
    found: list[list[Frame]] = []
    function = None
    for line in [] if status else output.splitlines():
        if re.fullmatch(r"0x[0-9a-f]+", line):
            found.append([])
        elif line.startswith(f"{tool}:"):
            continue
        elif function is None:
            function = _bare_name(line)
        else:
            place = _PLACE.fullmatch(line)
            file, number = (os.path.normpath(place[1]), int(place[2])) if place else ("??", 0)
            found[-1].append(Frame(file, number, function))
            function = None
    return found[1::2]


def _bare_name(signature: str) -> str:
    """`void AscendC::Add<half>(LocalTensor<half> const&)` is `Add`."""
    # A template's argument may be a constant that is local to a closure.
    while _ARGUMENTS.search(signature):
        signature = _ARGUMENTS.sub("", signature)
    if "operator()" in signature:
        return _CLOSURE
    if operator := re.search(r"::(operator\W[^(]*)", signature):
        return operator[1]
    signature = re.sub(r"^[^(]*\(&(.*)\) (\[\d+\])+$", r"\1", signature)  # It returns an array.
    while _BRACKETS.search(signature):
        signature = _BRACKETS.sub("", signature)
    names = [name for name in re.findall(r"~?\w+", signature) if name not in ("const", "volatile")]
    return names[-1] if names else ""
