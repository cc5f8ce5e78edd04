"""The part of a Timeline that a trace keeps, so that viewers can still open it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from npulens.errors import InputError
from npulens.profile.timeline import CorePlace, Timeline

DEFAULT_LIMIT = 500_000


@dataclass(frozen=True)
class Window:
    groups: frozenset[int] | None = None
    """The `i` of each `core<i>` to keep. None keeps as many as fit."""
    start_us: float = 0
    end_us: float = math.inf
    limit: int = DEFAULT_LIMIT
    """Of instructions."""

    @staticmethod
    def of(
        core_ids: Iterable[int] | None, span_us: tuple[float, float] | None, limit: int | None
    ) -> "Window":
        """From a user's options, each None if not given."""
        start_us, end_us = span_us or (0, math.inf)
        if not 0 <= start_us < end_us:
            raise InputError(f"--timeline-window needs 0 <= START < END, not {start_us:g}:{end_us:g}.")
        if limit is not None and limit < 1:
            raise InputError(f"--timeline-limit must be at least 1, not {limit}.")
        return Window(
            None if core_ids is None else frozenset(core_ids), start_us, end_us, limit or DEFAULT_LIMIT
        )


class EmptyWindowError(InputError):
    """Nothing of a launch runs on the chosen cores, or at the chosen time."""


@dataclass(frozen=True)
class Cut:
    timeline: Timeline
    cut_in_time: bool
    """Some core that it shows lacks part of its run."""
    note: str | None
    """What was kept, unless that is everything on the chosen cores."""


def on_chosen_cores(timeline: Timeline, window: Window) -> Timeline:
    if window.groups is None:
        return timeline
    return timeline.select(np.isin(_groups(timeline), list(window.groups)))


def require_chosen_cores(timeline: Timeline, window: Window) -> None:
    if window.groups is not None and window.groups.isdisjoint(used := np.unique(_groups(timeline)).tolist()):
        raise EmptyWindowError(
            f"The kernel did not run on core {_listed(sorted(window.groups))}, but on core {_listed(used)}."
        )


def cut(timeline: Timeline, window: Window) -> Cut:
    """Past the limit, drop whole cores first, unless the user chose them; then drop the end of the run."""
    start, end, groups = timeline.slices["start_us"], timeline.slices["end_us"], _groups(timeline)
    keep = (end >= window.start_us) & (start <= window.end_us)
    if len(keep) and not keep.any():
        raise EmptyWindowError(
            f"Nothing runs in that window: the kernel runs from {start.min():.2f} to {end.max():.2f} us."
        )
    over_limit = np.count_nonzero(keep) > window.limit
    if over_limit and window.groups is None:
        fitting = np.count_nonzero(np.bincount(groups[keep]).cumsum() <= window.limit)
        keep &= groups < max(fitting, groups[keep].min() + 1)
    if np.count_nonzero(keep) > window.limit:
        rows = np.flatnonzero(keep)
        keep[rows[np.argsort(start[rows], kind="stable")[window.limit :]]] = False
    if keep.all():
        return Cut(timeline, False, None)
    kept_groups = np.unique(groups[keep])
    cut_in_time = not keep[np.isin(groups, kept_groups)].all()
    from_us, to_us = max(window.start_us, start[keep].min()), min(window.end_us, end[keep].max())
    note = (
        f"The traces keep {np.count_nonzero(keep):,} of {len(timeline):,} instructions: "
        f"core {_listed(kept_groups.tolist())}, from {from_us:.2f} to {to_us:.2f} us."
    )
    if over_limit:
        note += " Choose others with --core-id and --timeline-window, or raise --timeline-limit."
    return Cut(timeline.select(keep), cut_in_time, note)


def _groups(timeline: Timeline) -> NDArray[np.int32]:
    places = (CorePlace.parse(name) for name in timeline.cores)
    return np.array([place.group if place else 0 for place in places], np.int32).take(timeline.slices["core"])


def _listed(numbers: list[int]) -> str:
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{numbers[0]} to {numbers[-1]}"
    return ", ".join(map(str, numbers))
