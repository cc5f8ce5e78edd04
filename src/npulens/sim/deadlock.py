"""The error for a program that can never finish."""

from npulens.errors import KernelError
from npulens.program import Mode, Opcode, Pipe, Program

MAX_LINES = 6


class DeadlockError(KernelError):
    def __init__(self, program: Program, blocked: tuple[int, ...], unstarted_blocks: int) -> None:
        self.blocked = blocked
        """The waits at the heads of their pipes when nothing could move any more, in program order."""
        lines = list(dict.fromkeys(_describe(program, index) for index in blocked))
        message = [f"{program.kernel} can never finish: every pipe with work left is waiting."]
        message += lines[:MAX_LINES]
        if unstarted_blocks and any(_crosses_cores(program, index) for index in blocked):
            message.append(
                f"{unstarted_blocks} of its {program.block_dim} blocks cannot start until others end. "
                f"Launch at most {program.block_dim - unstarted_blocks} blocks if they wait for each other."
            )
        else:
            message.append("Give each wait a matching set that is issued on every path before it.")
        super().__init__("\n  ".join(message))


def _crosses_cores(program: Program, index: int) -> bool:
    return bool(program.instructions["opcode"][index] != Opcode.WAIT_FLAG)


def _describe(program: Program, index: int) -> str:
    row, stack = program.instructions[index], program.stack_of(index)
    pipe = Pipe(row["pipe"]).name
    awaited = {
        Opcode.WAIT_FLAG: f"flag {Pipe(row['peer_pipe']).name}_{pipe} with id {row['event']}",
        Opcode.WAIT_CROSS_CORE: f"cross-core flag {row['event']}",
    }.get(row["opcode"], "another core")
    awaited = f"mutex {row['event']}" if row["mode"] & Mode.MUTEX else awaited
    call = stack.api or program.name_of(index)
    return f"{stack.line or program.kernel}: {call} holds {pipe}, waiting for {awaited}."
