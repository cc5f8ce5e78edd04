"""What would order two instructions, by the means that the kernel already uses."""

import numpy as np

from npulens.checker.evidence import Evidence
from npulens.checker.mutexes import mutexes_held
from npulens.checker.spelling import C_SCOPES
from npulens.program import Access, CrossCoreScope, Memory, Mode, Opcode, Origin, Pipe


def remedy(evidence: Evidence, first: int, second: int) -> str:
    cores = evidence.core_of[[first, second]]
    blocks = evidence.program.cores["block"][cores]
    if cores[0] != cores[1] and _only_write_gm(evidence, first, second):
        return "Two cores write one range. Check each block's offset and tail length, or use SetAtomicAdd."
    if blocks[0] != blocks[1]:
        return _between_blocks(evidence, first, second)
    if cores[0] != cores[1]:
        return _between_cores(evidence, first, second)
    if evidence.pipe(first) == evidence.pipe(second):
        return _within_a_pipe(evidence, second)
    if _relies_on_mutexes(evidence, first, second):
        return _by_mutex(evidence, first, second)
    return _by_flag(evidence, first, second)


def _only_write_gm(evidence: Evidence, *instructions: int) -> bool:
    tables = map(evidence.program.operands_of, instructions)
    uses = [each["access"][each["memory"] == Memory.GM] for each in tables]
    return all(len(each) and Access.READ not in each for each in uses)


def _between_blocks(evidence: Evidence, first: int, second: int) -> str:
    return (
        f"Call SyncAll() after {evidence.place(first)} and before {evidence.place(second)}, or give each "
        "block a range of its own."
    )


def _between_cores(evidence: Evidence, first: int, second: int) -> str:
    program, spelling = evidence.program, evidence.spelling
    rows, kinds = program.instructions, program.cores["kind"][evidence.core_of[[first, second]]]
    waits = np.flatnonzero(rows["opcode"] == Opcode.WAIT_CROSS_CORE)
    if kinds[0] == kinds[1]:
        scope = CrossCoreScope.VECTOR_PAIR
    elif CrossCoreScope.ONE_VECTOR in rows["count"][waits]:
        scope = CrossCoreScope.ONE_VECTOR
    else:
        scope = CrossCoreScope.BLOCK
    source, target = evidence.pipe(first), evidence.pipe(second)
    # Only mode 4 takes PIPE_S. What the scalar unit has done comes before a set on any pipe.
    takes_scalar = scope is CrossCoreScope.ONE_VECTOR
    names_pipe = takes_scalar or (target != "S" and (rows["pipe"][waits] != Pipe.S).any())
    wait = spelling.wait_cross_core if names_pipe else spelling.wait_cross_core_on_all
    source = "MTE3" if source == "S" and not takes_scalar else source
    names = {"mode": int(scope), "scope": C_SCOPES[scope], "source": source, "target": target}
    text = _placed(evidence, first, second, spelling.set_cross_core.format(**names), wait.format(**names))
    own = waits[(waits < second) & (evidence.core_of[waits] == evidence.core_of[second])][-1:]
    for last in own[evidence.precedes(np.full(len(own), first), own)] if len(own) else ():
        text += f" {evidence.call(last)} at {evidence.place(last)} holds only {evidence.pipe(last)}."
    return text


def _within_a_pipe(evidence: Evidence, second: int) -> str:
    pipe = evidence.pipe(second)
    text = (
        f"{pipe} may start one instruction before the last has ended. Put "
        f"{evidence.spelling.barrier.format(pipe=pipe)} between them."
    )
    return text + " A mutex does not order a pipe with itself." * bool(mutexes_held(evidence, second))


def _relies_on_mutexes(evidence: Evidence, first: int, second: int) -> bool:
    """The core locks one on either pipe, and has no flag of the user's between the two."""
    rows = evidence.program.instructions[evidence.program.span_of(evidence.core_of[first])]
    pipes = evidence.program.instructions["pipe"][[first, second]]
    sets = rows[(rows["opcode"] == Opcode.SET_FLAG) & np.isin(rows["pipe"], pipes)]
    unlocks = (sets["mode"] & Mode.MUTEX) != 0
    flags = ~unlocks & (sets["origin"] == Origin.USER) & np.isin(sets["peer_pipe"], pipes)
    return bool(unlocks.any() and not flags.any())


def _by_mutex(evidence: Evidence, first: int, second: int) -> str:
    spelling = evidence.spelling
    guards = [
        f"{evidence.place(each)} between "
        + f"{spelling.lock} and {spelling.unlock}".format(pipe=evidence.pipe(each))
        for each in (first, second)
    ]
    held = [" and ".join(mutexes_held(evidence, each)) or "no mutex" for each in (first, second)]
    return (
        f"Put {guards[0]}, and {guards[1]}, with the same id. "
        f"As it is, the first holds {held[0]} and the second {held[1]}."
    )


def _by_flag(evidence: Evidence, first: int, second: int) -> str:
    spelling, between = evidence.spelling, evidence.program.instructions[first:second]
    names = {"source": evidence.pipe(first), "target": evidence.pipe(second)}
    text = _placed(
        evidence, first, second, spelling.set_flag.format(**names), spelling.wait_flag.format(**names)
    )
    barriers = (between["opcode"] == Opcode.BARRIER) & (between["origin"] == Origin.USER)
    barriers &= between["pipe"] == evidence.program.instructions["pipe"][second]
    for last in first + np.flatnonzero(barriers & (between["pipe"] != Pipe.V))[-1:]:
        text += f" The barrier at {evidence.place(last)} orders {evidence.pipe(last)} only with itself."
    return text


def _placed(evidence: Evidence, first: int, second: int, signal: str, wait: str) -> str:
    return f"Put {signal} after {evidence.place(first)} and {wait} before {evidence.place(second)}."
