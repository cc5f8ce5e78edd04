"""What a script can get wrong. Each error is also the built-in one that msKPP raises in its place."""

import operator
import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any

from npulens.errors import InputError, KernelError
from npulens.program import Frame

_NOT_THE_SCRIPT = ("npulens.", "mskpp.", "contextlib")


def script_frame() -> Frame:
    """The innermost running line that is not ours."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_NOT_THE_SCRIPT):
        frame = frame.f_back
    return Frame(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)


class ModelError(InputError, ValueError):
    """Its message opens with the script's line."""


class ModelTypeError(InputError, TypeError):
    """Its message opens with the script's line."""


class ModelDeadlock(KernelError, RuntimeError):
    """Some of the model's instructions can never start."""


class ModelWarning(UserWarning):
    """The model runs, but a board would not run it as written."""


def mistake(cause: str) -> ModelError:
    return ModelError(f"{script_frame()}: {cause}")


def wrong_type(name: str, expected: str, value: object) -> ModelTypeError:
    return ModelTypeError(f"{script_frame()}: {name} must be {expected}, not {value!r:.80}.")


def unknown(what: str, value: object, known: Iterable[str]) -> ModelError:
    return mistake(f"Unknown {what} {value!r:.80}. The known ones are {', '.join(known)}.")


def integer(name: str, value: Any, least: int | None = None, most: int | None = None) -> int:
    """A Python or NumPy integer, but not a bool."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise wrong_type(name, "an integer", value)
    number = operator.index(value)
    if least is not None and number < least:
        raise mistake(f"{name} must be at least {least}, not {number}.")
    if most is not None and number > most:
        raise mistake(f"{name} must be at most {most}, not {number}.")
    return number


def boolean(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise wrong_type(name, "True or False", value)
    return value
