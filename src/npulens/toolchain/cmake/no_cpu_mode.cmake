message(FATAL_ERROR "npulens has no tikicpulib. Use RUN_MODE npu or sim: with npulens, both run on the CPU.")
