"""The one table of msKPP's vector instructions: each one's signature and data types."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from npulens.kpp import instructions as signature
from npulens.kpp import rules
from npulens.kpp.cost_models import InstrApiRegister
from npulens.kpp.layout import MOVABLE

_Signature = TypeVar("_Signature", bound=signature.VectorInstruction)

__all__: list[str] = []


def _define(
    name: str, base: type[_Signature], dtypes: str | Mapping[str, str], **traits: Any
) -> type[_Signature]:
    """`dtypes` lists the types that it keeps, or gives those that each type can become."""
    results = {dtype: dtype for dtype in dtypes.split()} if isinstance(dtypes, str) else dtypes
    rule = rules.Rule(name, {dtype: tuple(each.split()) for dtype, each in results.items()}, **traits)
    instruction = type(name, (base,), {"rule": rule, "__module__": "mskpp"})
    InstrApiRegister.register(rule.label)(instruction)
    __all__.append(name)
    return cast(type[_Signature], instruction)


_FLOAT = "FP16 FP32"
_SIGNED = f"{_FLOAT} INT16 INT32"
_INTEGER = "INT16 INT32 UINT16 UINT32"
_BITWISE = "INT16 UINT16"
_ANY_WORD = f"{_FLOAT} BF16 {_INTEGER}"
_ANY = " ".join(MOVABLE)
_WIDENING = {"FP16": "FP16 FP32", "FP32": "FP32"}
_NARROWING = {"FP32": "FP16", "FP16": "INT8", "INT16": "INT8"}
_CASTS = {
    "FP16": "FP32 INT4 INT8 UINT8 INT16 INT32",
    "FP32": "FP16 BF16 FP32 INT16 INT32 INT64",
    "BF16": "FP32 INT32",
    "INT4": "FP16",
    "INT8": "FP16",
    "UINT8": "FP16",
    "INT16": "FP16 FP32",
    "INT32": "FP32 INT16 INT64",
    "INT64": "FP32 INT32",
}

vabs = _define("vabs", signature.Unary, _FLOAT)
vexp = _define("vexp", signature.Unary, _FLOAT)
vln = _define("vln", signature.Unary, _FLOAT)
vrec = _define("vrec", signature.Unary, _FLOAT)
vrsqrt = _define("vrsqrt", signature.Unary, _FLOAT)
vsqrt = _define("vsqrt", signature.Unary, _FLOAT)
vrelu = _define("vrelu", signature.Unary, f"{_FLOAT} INT32")
vnot = _define("vnot", signature.Unary, _BITWISE)
vshl = _define("vshl", signature.Unary, _INTEGER)
vshr = _define("vshr", signature.Unary, _INTEGER)
vcopy = _define("vcopy", signature.Unary, _ANY_WORD)
vgather = _define("vgather", signature.Unary, _ANY_WORD)
vgatherb = _define("vgatherb", signature.Unary, _ANY_WORD)
vcmp = _define("vcmp", signature.Unary, _FLOAT, packs_output=True)
vtranspose = _define("vtranspose", signature.Unary, _ANY, shape=rules.transposed_shape)

vadd = _define("vadd", signature.Binary, _SIGNED)
vsub = _define("vsub", signature.Binary, _SIGNED)
vmul = _define("vmul", signature.Binary, _SIGNED)
vmax = _define("vmax", signature.Binary, _SIGNED)
vmin = _define("vmin", signature.Binary, _SIGNED)
vaddrelu = _define("vaddrelu", signature.Binary, f"{_FLOAT} INT16")
vsubrelu = _define("vsubrelu", signature.Binary, f"{_FLOAT} INT16")
vdiv = _define("vdiv", signature.Binary, _FLOAT)
vmadd = _define("vmadd", signature.Binary, _FLOAT)
vmaddrelu = _define("vmaddrelu", signature.Binary, _FLOAT)
vand = _define("vand", signature.Binary, _BITWISE)
vor = _define("vor", signature.Binary, _BITWISE)
vaddreluconv = _define("vaddreluconv", signature.Binary, _NARROWING)
vsubreluconv = _define("vsubreluconv", signature.Binary, _NARROWING)
vcmpv = _define("vcmpv", signature.Binary, _FLOAT, packs_output=True)
vsel = _define("vsel", signature.Binary, _FLOAT, y_like_x=False)
vmrgsort = _define("vmrgsort", signature.Binary, _FLOAT, y_like_x=False)
vbitsort = _define(
    "vbitsort", signature.Binary, _ANY_WORD, shape=rules.sorted_shape, y_like_x=False, packs_output=True
)

vadds = _define("vadds", signature.WithScalar, _SIGNED)
vmuls = _define("vmuls", signature.WithScalar, _SIGNED)
vmaxs = _define("vmaxs", signature.WithScalar, _SIGNED)
vmins = _define("vmins", signature.WithScalar, _SIGNED)
vlrelu = _define("vlrelu", signature.WithScalar, _FLOAT)
vcmpvs = _define("vcmpvs", signature.WithScalar, _FLOAT, packs_output=True)

vaxpy = _define("vaxpy", signature.Axpy, _WIDENING)
vmla = _define("vmla", signature.MultiplyAdd, _WIDENING)
vconv = _define("vconv", signature.Convert, _CASTS)
vconv_deq = _define("vconv_deq", signature.Convert, {"INT16": "INT8", "INT32": "FP16"})
vconv_vdeq = _define("vconv_vdeq", signature.Convert, {"INT16": "INT8"})
vmulconv = _define("vmulconv", signature.BinaryConvert, {"FP16": "INT8 UINT8"})

vcadd = _define("vcadd", signature.Reduce, _FLOAT, shape=rules.reduced_shape)
vcgadd = _define("vcgadd", signature.Reduce, _FLOAT, shape=rules.reduced_shape)
vcgmax = _define("vcgmax", signature.Reduce, _FLOAT, shape=rules.reduced_shape)
vcgmin = _define("vcgmin", signature.Reduce, _FLOAT, shape=rules.reduced_shape)
vcmax = _define("vcmax", signature.Reduce, _FLOAT, shape=rules.reduced_shape)
vcmin = _define("vcmin", signature.Reduce, _FLOAT, shape=rules.reduced_shape)
vcpadd = _define("vcpadd", signature.Reduce, _FLOAT, shape=rules.reduced_shape)
vreduce = _define("vreduce", signature.Keep, _ANY_WORD, shape=rules.given_shape)
vreducev2 = _define("vreducev2", signature.Keep, _ANY_WORD, shape=rules.given_shape)
vbrcb = _define("vbrcb", signature.Broadcast, _ANY_WORD, shape=rules.broadcast_shape, priced_on_output=True)
vector_dup = _define("vector_dup", signature.Fill, _ANY_WORD, shape=rules.given_shape, priced_on_output=True)

rv_vadd = _define("rv_vadd", signature.Binary, _ANY)
rv_vsub = _define("rv_vsub", signature.Binary, _ANY)
rv_vmax = _define("rv_vmax", signature.Binary, _ANY)
rv_vmin = _define("rv_vmin", signature.Binary, _ANY)
rv_vabsdif = _define("rv_vabsdif", signature.Binary, _ANY)
rv_vadds = _define("rv_vadds", signature.WithScalar, _ANY)
