"""The vendor's headers that are only a part, or an older name, of one of ours."""

from collections.abc import Iterable

_FUNCTIONS = ("acos", "asin", "atan", "cos", "erf", "power", "sin", "tan", "tanh")
_BASIC_TOPICS = (
    *("atomic", "cache", "common", "data_copy", "determine_compute_sync", "dump_tensor", "fixpipe", "limits"),
    *("mm", "proposal", "scalar", "set_atomic", "sys_var", "utils", "block_sync"),
)
_VECTOR_TOPICS = (
    *("bilinearinterpolation", "binary", "binary_scalar", "brcb", "cmpsel", "createvecindex", "duplicate"),
    *("gather", "gather_mask", "mulcast", "reduce", "scatter", "ternary_scalar", "transpose", "unary"),
    "vconv",
)
_REGISTER_TOPICS = (
    *("addrreg", "datacopy", "gather_mask", "histograms", "maskreg", "membar", "pack", "vec_arange"),
    *("vec_binary", "vec_binary_scalar", "vec_cmpsel", "vec_duplicate", "vec_fused", "vec_interleave"),
    *("vec_reduce", "vec_ternary_scalar", "vec_unary", "vec_vconv"),
)
_BASIC_PARTS = (
    *(f"kernel_{name}" for name in ("common", "log", "macros", "tensor", "tpipe", "type", "utils")),
    *(f"kernel_{name}_intf" for name in ("basic", "operator", "prof_trace", "vec")),
    *(f"kernel_struct_{name}" for name in ("binary", "fixpipe", "unary")),
    *(f"kernel_operator_{name}_intf" for name in _BASIC_TOPICS),
    *(f"kernel_operator_vec_{name}_intf" for name in _VECTOR_TOPICS),
    *(f"reg_compute/kernel_reg_compute_{name}_intf" for name in _REGISTER_TOPICS),
    *(
        "reg_compute/kernel_reg_compute_intf",
        "reg_compute/kernel_reg_compute_utils",
        "kernel_operator_layout",
    ),
)
_CONTEXTS = ("infer_datatype", "infer_shape", "tiling", "tiling_parse")


def _under(folders: Iterable[str], names: Iterable[str]) -> list[str]:
    return [f"{folder}{name}" for name in names for folder in folders]


_ALIASES = {
    "kernel_operator.h": (
        *_under(("", "basic_api/"), _BASIC_PARTS),
        *_under(("adv_api/math/", "lib/math/"), (*_FUNCTIONS, "fma", "trunc")),
        *(f"lib/math/kernel_operator_{name}_intf" for name in _FUNCTIONS),
        *(f"lib/{name}/kernel_operator_{name}_intf" for name in ("pad", "sigmoid")),
        *("adv_api/reduce/reduce", "impl/dav_c220/kernel_operator_reg_others_impl"),
    ),
    "lib/matmul_intf.h": ("lib/matrix/matmul/matmul",),
    "tiling/tiling_api.h": ("lib/matrix/matmul/tiling", "lib/matmul/matmul_tiling", "lib/matmul/bmm_tiling"),
    "simt_api/asc_simt.h": (
        *(f"simt_api/device_{name}functions" for name in ("", "atomic_", "sync_", "warp_")),
        *("simt_api/common_functions", "simt_api/device_types"),
    ),
    "basic/debug.h": _under(("utils/debug/asc_",), ("assert", "printf", "time")),
    "register/op_def_registry.h": (
        *_under(("register/op_",), ("config_registry", "def", "impl_registry")),
        *_under(("exe_graph/runtime/",), ("shape", "storage_shape", *(f"{n}_context" for n in _CONTEXTS))),
        "graph/operator",
    ),
    "graph/types.h": ("graph/ge_error_codes",),
    "log/log.h": ("log/ops_log", "error/ops_error"),
    "platform/platform_info.h": ("platform/platform_infos_def",),
    "acl/acl.h": ("acl/acl_base", "acl/acl_rt"),
    "aclnn/acl_meta.h": ("aclnn/aclnn_base",),
}


def alias_headers() -> dict[str, bytes]:
    """The text of each, by its path under `ascendc/`."""
    return {
        f"include/{name}.h": f'#include "{header}"\n'.encode()
        for header, names in _ALIASES.items()
        for name in names
    }
