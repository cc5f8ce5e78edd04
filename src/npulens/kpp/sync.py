"""Core and VecScope, which say where instructions run, and the flags that order them."""

import re
import sys

from npulens.kpp.form import LANES, Flag, Form, Role
from npulens.kpp.layout import cached
from npulens.kpp.mistakes import integer, mistake, unknown, wrong_type
from npulens.kpp.recording import NO_CORE, current, record
from npulens.kpp.registers import RegisterUnits
from npulens.kpp.transfers import path_between
from npulens.program import Opcode

MAX_EVENT = 65535
_CORE_NAME = re.compile(r"[^\W_]{1,128}")


def pipe_title(core: str, lane: str) -> str:
    return f"{core}-{lane}" if core else lane


class Core:
    """Instructions inside the block go to this core's pipes. Entering a name again continues that core."""

    def __init__(self, core_type_name: str) -> None:
        if not isinstance(core_type_name, str) or not _CORE_NAME.fullmatch(core_type_name):
            raise mistake(f"A core's name is 1 to 128 letters or digits, not {core_type_name!r:.140}.")
        self.core_type_name = core_type_name
        self._outer: list[str] = []

    def __enter__(self) -> "Core":
        self._outer.append(self.get_core_type() or NO_CORE)
        if recording := current.get():
            recording.move_to(self.core_type_name)
        return self

    def __exit__(self, *exception: object) -> None:
        outer = self._outer.pop()
        if recording := current.get():
            recording.move_to(outer)

    @staticmethod
    def get_core_type() -> str | None:
        recording = current.get()
        return (recording and recording.core) or None

    @staticmethod
    def get_aicore_pipe_name(pipe_name: str) -> str:
        """What the statistics call this pipe of the current core."""
        return pipe_title(Core.get_core_type() or NO_CORE, pipe_name)

    @staticmethod
    def get_instr_pipe_name(src: str, dst: str) -> str:
        """The current core's pipe for copies between two memories."""
        return Core.get_aicore_pipe_name(path_between(src, dst)[0])


class VecScope:
    """A vector function: the only place for instructions on VEC tensors."""

    def __init__(self, vec_scope_name: str) -> None:
        if not isinstance(vec_scope_name, str):
            raise wrong_type("A VecScope's name", "a string", vec_scope_name)
        self.vec_scope_name = vec_scope_name

    def __enter__(self) -> "VecScope":
        if recording := current.get():
            if recording.scope:
                raise mistake("A VecScope cannot be inside another.")
            recording.scope = RegisterUnits()
        return self

    def __exit__(self, *exception: object) -> None:
        if recording := current.get():
            recording.scope = None


def set_flag(pipe_src: str, pipe_dst: str, event_id: int) -> None:
    """Raise a flag once the work so far on `pipe_src` is complete."""
    record(_checked_flag(Role.SET, pipe_src, pipe_dst, event_id), sys._getframe(1), [])


def wait_flag(pipe_src: str, pipe_dst: str, event_id: int) -> None:
    """Hold `pipe_dst` until the flag is raised. A flag's nth wait pairs with its nth set."""
    record(_checked_flag(Role.WAIT, pipe_src, pipe_dst, event_id), sys._getframe(1), [])


def _checked_flag(role: Role, source: str, target: str, event: int) -> Form:
    if not (isinstance(source, str) and isinstance(target, str)):
        raise wrong_type("A flag's pipes", "strings", (source, target))
    if type(event) is not int or not 0 <= event <= MAX_EVENT:
        event = integer("event_id", event, 0, MAX_EVENT)
    return _flag_form(role, source, target, event)


@cached
def _flag_form(role: Role, source: str, target: str, event: int) -> Form:
    source_lane, target_lane = lane_of(source), lane_of(target)
    flag = Flag(source, target, event)
    if role == Role.SET:
        return Form("SET_FLAG", role, source_lane, Opcode.SET_FLAG, outputs=0, flag=flag)
    return Form("WAIT_FLAG", role, target_lane, Opcode.WAIT_FOR, outputs=0, flag=flag)


def lane_of(flag_end: str) -> str:
    core, _, lane = flag_end.rpartition("_")
    if lane not in LANES or (core and not _CORE_NAME.fullmatch(core)):
        raise unknown("pipe", flag_end, LANES)
    return lane
