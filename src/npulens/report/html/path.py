"""The critical path, told twice: by cause and by source line. Each telling adds up to the duration."""

from dataclasses import dataclass

from npulens.profile import PIPE_NAMES
from npulens.profile.critical_path import Cause, CriticalPath, PathPart
from npulens.program import Frame, Pipe
from npulens.report import wording

_ROWS = 6


@dataclass(frozen=True)
class Piece:
    label: str
    time_us: float
    pipe: str = ""
    """Gives it its colour. For a flag, it is the pipe that was waited for."""
    waiting: bool = False


@dataclass(frozen=True)
class PathView:
    causes: list[Piece]
    lines: list[tuple[Frame | None, list[Piece]]]
    """The last, with no line, is the launch and all other lines."""


def path_view(path: CriticalPath) -> PathView:
    causes = path.by_cause()
    pieces = [_piece(part) for part in causes[:_ROWS]]
    if rest_us := sum(part.time_us for part in causes[_ROWS:]):
        pieces.append(Piece("other causes", rest_us, "other"))
    frames = [frame for frame, _ in path.by_line() if frame][:_ROWS]
    lines = [(frame, [_piece(part) for part in path.parts if part.frame == frame]) for frame in frames]
    rest_us = sum(part.time_us for part in path.parts if part.frame not in frames)
    return PathView(pieces, [*lines, (None, [Piece("launch and other lines", rest_us, "other")])])


def _piece(part: PathPart) -> Piece:
    pipe = Pipe.V if part.cause is Cause.BANK_CONFLICT else Pipe.__members__.get(part.detail.split("_")[0])
    name = "other" if pipe is None else PIPE_NAMES.get(pipe, "other")
    return Piece(wording.cause(part), part.time_us, name, part.cause is not Cause.WORKING)
