"""Run Ascend C kernels on a CPU and predict their timing on an Ascend NPU."""
