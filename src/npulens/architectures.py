"""The architectures by name. It is apart from `chips`, so the compiler driver starts without NumPy."""

DEFAULT_ARCH = "dav-2201"
THREADS_ARCH = "dav-3510"
"""The one that has SIMT."""
COUPLED_ARCH = "dav-2002"
"""Its one kind of core runs every kernel, as the cube pass if the file takes several."""

ARCH_MACROS = {
    "dav-2002": {"__NPU_ARCH__": "2002", "__CCE_AICORE__": "200"},
    "dav-2201": {"__NPU_ARCH__": "2201", "__CCE_AICORE__": "220"},
    "dav-3510": {"__NPU_ARCH__": "3510", "__CCE_AICORE__": "310"},
}
