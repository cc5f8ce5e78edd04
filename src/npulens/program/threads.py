"""What a block of SIMT threads executed. A SIMT_VF instruction's `m` is a row of THREAD_BLOCK."""

from enum import Enum

from npulens.program.layout import row

THREAD_BLOCK = row(("thread_count", "u4"))

ENUMS: dict[str, type[Enum]] = {}
ROWS = {"ThreadBlockRow": THREAD_BLOCK}
TABLES = {"thread_blocks": THREAD_BLOCK}
"""By field of Program."""
