"""The order that a script asks for: by flags, by tags, and by reading a tensor that it fills further down."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from npulens.kpp.form import Flag, Role
from npulens.kpp.hazards import Edges
from npulens.kpp.recording import Recording
from npulens.kpp.steps import Accesses, Column, Steps
from npulens.program import NONE


class Tag(NamedTuple):
    value: int
    buffer: int
    offset: int


@dataclass
class Links:
    flags: Edges
    """From each set to its wait."""
    data: Edges
    early_reads: Column
    """Whether each access is a read that waits for a write further down."""
    unawaited: list[int] = field(default_factory=list)
    """Sets that no wait pairs with."""
    hopeless: dict[int, str] = field(default_factory=dict)
    """Steps that wait for something that never happens, and what that is."""


def find_links(recording: Recording, steps: Steps, accesses: Accesses) -> Links:
    links = Links(_edges([]), _edges([]), np.zeros(len(accesses.step), bool))
    _pair_flags(steps, links)
    _pair_tags(recording, steps, accesses, links)
    _pair_first_writes(recording, steps, accesses, links)
    return links


def _edges(pairs: list[tuple[int, int]]) -> Edges:
    return Edges(*np.array(pairs, np.int32).reshape(-1, 2).T)


def _pair_flags(steps: Steps, links: Links) -> None:
    numbers: dict[Flag | None, int] = {None: 0}
    flag = steps.column(lambda form: numbers.setdefault(form.flag, len(numbers)), np.int64)
    flagged = np.flatnonzero(flag)
    if not len(flagged):
        return
    crosses = np.array([each is not None and each.crosses_cores for each in numbers])[flag[flagged]]
    key = flag[flagged] * len(steps.core_names) + np.where(crosses, 0, steps.core[flagged])
    is_wait = steps.column(lambda form: form.role == Role.WAIT, bool)[flagged]
    sides = []
    for side in (~is_wait, is_wait):
        order = np.argsort(key[side], kind="stable")
        keys = key[side][order]
        turn = np.arange(len(keys)) - np.searchsorted(keys, keys)
        sides.append((flagged[side][order], keys * len(flagged) + turn))
    (sets, set_turns), (waits, wait_turns) = sides
    _, paired_sets, paired_waits = np.intersect1d(set_turns, wait_turns, True, return_indices=True)
    links.flags = Edges(sets[paired_sets], waits[paired_waits])
    links.unawaited = np.sort(np.delete(sets, paired_sets)).tolist()
    for step in np.delete(waits, paired_waits).tolist():
        links.hopeless[step] = f"a set_flag{steps.form_of(step).flag} that never comes"


def _pair_tags(recording: Recording, steps: Steps, accesses: Accesses, links: Links) -> None:
    """A core that expects a tag as often as it is set pairs in turn; otherwise it takes the latest set.

    A tag belongs to the slice that was loaded, and serves any other slice that has no such tag of its own.
    """

    def tagged(tags: dict[int, int], slot: int) -> Iterator[tuple[int, int, Tag]]:
        access = np.searchsorted(accesses.step, list(tags)) + slot
        found = map(Tag, tags.values(), accesses.buffer[access].tolist(), accesses.offset[access].tolist())
        return zip(tags, access.tolist(), found, strict=True)

    setters: defaultdict[Tag, list[int]] = defaultdict(list)
    for step, _, tag in tagged(recording.tags_set, 0):
        setters[tag].append(step)
        setters[tag._replace(offset=NONE)].append(step)
    readers: defaultdict[tuple[Tag, int], list[tuple[int, int]]] = defaultdict(list)
    for step, access, tag in tagged(recording.tags_expected, 1):
        tag = tag if tag in setters else tag._replace(offset=NONE)
        readers[tag, int(steps.core[step])].append((step, access))
    pairs = []
    for (tag, _), reads in readers.items():
        sets = setters[tag]
        for turn, (step, access) in enumerate(reads):
            if not sets:
                links.hopeless[step] = f"expect_value={tag.value}, which no load into its source sets"
                continue
            setter = sets[turn if len(sets) == len(reads) else max(bisect_left(sets, step) - 1, 0)]
            pairs.append((steps.carrier[setter], steps.carrier[step]))
            links.early_reads[access] = setter > step
    links.data = _edges(pairs)


def _pair_first_writes(recording: Recording, steps: Steps, accesses: Accesses, links: Links) -> None:
    ready = accesses.column(lambda layout: layout.ready, bool)
    for validity in (True, False):
        marked = [number for number, value in recording.validity.items() if value == validity]
        ready[np.isin(accesses.buffer_numbers, marked)[accesses.buffer]] = validity
    waiting = np.flatnonzero(~ready & ~accesses.writes)
    if not len(waiting):
        return
    reader, writer = accesses.step[waiting], accesses.first_step(accesses.writes)[accesses.buffer[waiting]]
    for access in waiting[(writer == NONE) | (writer == reader)].tolist():
        links.hopeless[int(steps.carrier[accesses.step[access]])] = (
            f"{accesses.layout_of(access)}, which nothing has written. Load it, or give it is_inited=True"
        )
    early = writer > reader
    links.early_reads[waiting[early]] = True
    links.data = Edges.joined(links.data, Edges(steps.carrier[writer[early]], steps.carrier[reader[early]]))
