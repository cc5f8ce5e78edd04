"""From Ascend C source to an executable, and from its run to Programs."""
