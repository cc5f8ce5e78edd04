"""What each call of the SIMT API makes a thread do, by its name. The older names differ in case."""

import re
from typing import NamedTuple


class Work(NamedTuple):
    operation: str
    """A ThreadOp, as C++ spells it."""
    instructions: int = 1
    operations: int = 1


class PointerUse(NamedTuple):
    operation: str
    arguments: tuple[int, ...]
    hint: str = "kNone"


_PLAIN = (
    "floor|ceil|trunc|l*rint|l*round|nearbyint|fabs|fmin|fmax|fdim|copysign|ldexp|scalbl?n|frexp|modf|i?logb"
)
_COMPOSITE = (
    "pow|fmod|remainder|remquo|a(?:sin|cos|tan)h?|atan2|(?:sin|cos|tan)h|(?:sin|cos|tan|sincos)pi|expm1|log1p"
    "|r?cbrt|r?hypot|r?norm(?:[34]d)?|erf(?:c|cx|inv|cinv)?|normcdf(?:inv)?|[lt]gamma|nextafter"
)
_WORK = {
    r"asc_syncthreads|ThreadBarrier|sync": Work("kBarrier"),
    r"asc_threadfence|ThreadFence": Work("kFence"),
    r"(?:asc_)?(?:shfl\w*|ballot|any|all|activemask)|asc_threadfence_block": Work("kWarp"),
    r"asc_reduce_\w+|WarpReduce\w+": Work("kWarp", 5),
    r"Warp\w+Sync|WarpActiveMask": Work("kWarp"),
    r"(?:h2?)?(?:exp(?:2|10)?|log(?:2|10)?|r?sqrt|rcp)f?|__fdividef": Work("kSpecial"),
    rf"(?:h2?)?(?:{_COMPOSITE})f?": Work("kComposite"),
    r"(?:h2?)?(?:sin|cos|tan)f?|(?:[jy][01n]|cyl_bessel_i[01])f": Work("kTrigonometric"),
    r"sincosf?": Work("kTrigonometric", 2, 2),
    r"fdividef|__hdiv(?:x2)?": Work("kFloatDivide"),
    r"fmaf?|__hfma\w*|__hcmadd": Work("kFloat", 1, 2),
    r"__u?mul64hi|u?llm(?:in|ax)|ll?abs": Work("kWideInteger"),
    r"__(?:u?mul\w+|brev|u?sad|clz|popc|ffs|byte_perm|u?rhadd|uhadd)|u?min|u?max|abs": Work("kInteger"),
    rf"(?:h2?)?(?:{_PLAIN})f?|is(?:nan|inf|finite)|signbit|__saturatef|__h\w+|__[a-z0-9]+2\w+": Work(
        "kFloat"
    ),
}
_POINTERS = {
    r"(?:asc_atomic_|Atomic)(?:add|sub|min|max|and|or|xor|inc|dec|exch|cas)": PointerUse("kAtomic", (0,)),
    r"asc_ldcg": PointerUse("kLoad", (0,), "kBypass"),
    r"asc_ldca": PointerUse("kLoad", (0,), "kKeep"),
    r"asc_stcg": PointerUse("kStore", (0,), "kBypass"),
    r"asc_stwt": PointerUse("kStore", (0,)),
    r"sincos(?:pi)?f": PointerUse("kStore", (1, 2)),
    r"frexpf|modff": PointerUse("kStore", (1,)),
    r"remquof": PointerUse("kStore", (2,)),
}
SYNCHRONISING = frozenset({"kBarrier", "kFence", "kWarp"})
WITHOUT_RESULT = re.compile(r"(?i)(?:asc_atomic_|Atomic)(?:add|sub|min|max|and|or|xor|inc|dec)")
"""These have a cheaper form, for when their result is not used."""


def work_of(name: str) -> Work | None:
    return next((work for pattern, work in _WORK.items() if re.fullmatch(pattern, name, re.IGNORECASE)), None)


def pointer_use_of(name: str) -> PointerUse | None:
    return next(
        (use for pattern, use in _POINTERS.items() if re.fullmatch(pattern, name, re.IGNORECASE)), None
    )
