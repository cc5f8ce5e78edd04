"""The rewriting of code that SIMT threads run. What it calls is declared in `npulens/threads.h`."""

from npulens.toolchain.simt.bounds import bound_edits
from npulens.toolchain.simt.functions import hybrid_kernels, is_simt_kernel, thread_functions
from npulens.toolchain.simt.lockstep import lockstep_edits

__all__ = ["bound_edits", "hybrid_kernels", "is_simt_kernel", "lockstep_edits", "thread_functions"]
