"""An order of the steps in which nothing comes before what it waits for.

Scripts often describe one core to its end and then the next, so a wait may come long before its set. The
order here is the script's, except that a core pauses at such a wait. Hazards in GM are read off this order,
so they never contradict the flags. Only where its own later work is needed does a core issue out of turn.
"""

import heapq

import numpy as np

from npulens.kpp.hazards import Edges
from npulens.kpp.mistakes import ModelDeadlock
from npulens.kpp.steps import Column, Steps
from npulens.kpp.sync import pipe_title
from npulens.program import NONE

MAX_PIPES_SHOWN = 8


def rank_steps(steps: Steps, edges: Edges, hopeless: dict[int, str], every_pipe: bool) -> Column:
    """Each step's position. A deadlock names the first few stuck pipes, or `every_pipe`."""
    forward = edges.where(edges.earlier > edges.later)
    if not len(forward.later) and not hopeless:
        return np.arange(len(steps), dtype=np.int32)
    order = _sort(steps, Edges.joined(edges, _chains(steps.queue)), _may_overtake(steps, forward), hopeless)
    rank = np.full(len(steps), NONE, np.int32)
    rank[order] = np.arange(len(order))
    if len(order) < len(steps):
        raise ModelDeadlock(_describe(steps, edges, hopeless, rank == NONE, every_pipe))
    return rank


def _chains(group: Column) -> Edges:
    """From each step to the next of its group."""
    order = np.argsort(group, kind="stable")
    return Edges(order[:-1], order[1:]).where(group[order[:-1]] == group[order[1:]])


def _may_overtake(steps: Steps, forward: Edges) -> list[bool]:
    """The steps between a wait and a later set of the same core."""
    own = forward.where(steps.core[forward.earlier] == steps.core[forward.later])
    opened = np.bincount(own.later + 1, minlength=len(steps) + 1)
    closed = np.bincount(own.earlier + 1, minlength=len(steps) + 1)
    return list((np.cumsum(opened - closed) > 0).tolist())


def _sort(steps: Steps, edges: Edges, may_overtake: list[bool], hopeless: dict[int, str]) -> list[int]:
    count = len(steps)
    unmet = np.bincount(edges.later, minlength=count)
    unmet[list(hopeless)] += 1
    by_earlier = np.argsort(edges.earlier, kind="stable")
    followers = edges.later[by_earlier].data
    bounds = np.searchsorted(edges.earlier[by_earlier], np.arange(count + 1)).data
    chain = _chains(steps.core)
    successor = np.full(count, NONE)
    successor[chain.earlier] = chain.later
    oldest = np.unique(steps.core, return_index=True)[1].tolist()
    core_of, next_on_core, missing = steps.core.data, successor.data, unmet.tolist()

    done = bytearray(count)
    order: list[int] = []
    in_turn: list[int] = []
    out_of_turn: list[int] = []

    def offer(step: int) -> None:
        heapq.heappush(in_turn if may_overtake[step] or oldest[core_of[step]] == step else out_of_turn, step)

    for step in np.flatnonzero(unmet == 0).tolist():
        offer(step)
    while in_turn or out_of_turn:
        step = heapq.heappop(in_turn or out_of_turn)
        if done[step]:
            continue
        done[step] = True
        order.append(step)
        if oldest[core_of[step]] == step:
            head = step
            while head != NONE and done[head]:
                head = next_on_core[head]
            oldest[core_of[step]] = head
            if head != NONE and not missing[head]:
                offer(head)
        for follower in followers[bounds[step] : bounds[step + 1]]:
            missing[follower] -= 1
            if not missing[follower]:
                offer(follower)
    return order


def _describe(steps: Steps, edges: Edges, hopeless: dict[int, str], stuck: Column, every_pipe: bool) -> str:
    waiting = np.flatnonzero(stuck)
    heads = waiting[np.unique(steps.queue[waiting], return_index=True)[1]].tolist()
    heads.sort(key=lambda step: (step not in hopeless, step))
    unmet = edges.where(stuck[edges.earlier] & np.isin(edges.later, heads))
    blocker = dict(zip(unmet.later.tolist(), unmet.earlier.tolist(), strict=True))

    def describe(step: int) -> str:
        form = steps.form_of(step)
        pipe = pipe_title(steps.core_names[steps.core[step]], form.lane)
        if step in hopeless:
            return f"{form.name} on {pipe} waits for {hopeless[step]}."
        other = blocker[step]
        return f"{form.name} on {pipe} waits for the {steps.form_of(other).name} at {steps.line_of(other)}."

    shown = heads if every_pipe else heads[:MAX_PIPES_SHOWN]
    lines = [f"{steps.line_of(shown[0])}: Deadlock: {describe(shown[0])}"]
    lines += [f"  {steps.line_of(step)}: {describe(step)}" for step in shown[1:]]
    if len(shown) < len(heads):
        lines.append(f"  {len(heads) - len(shown)} more pipes are stuck; debug_mode=True lists them.")
    return "\n".join(lines)
