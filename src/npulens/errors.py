"""The errors that reach a user, each with the exit status that the commands give it."""

INTERRUPTED = 130
"""The exit status after Ctrl-C."""


class NpulensError(Exception):
    """Its message is complete: the place, the cause, and what to do."""

    exit_status = 2


class InputError(NpulensError):
    """The input could not be used: usage, a compile error, an unsupported API, a limit."""


class KernelError(NpulensError):
    """The kernel or its host program is at fault: it failed, crashed or can never finish."""

    exit_status = 1
