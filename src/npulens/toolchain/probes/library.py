"""What each call of the SIMT API makes a thread do, by its name. The older names differ in case.

The vendor's maths library is not published with its costs. Each routine is taken to be the usual one: so many
multiply-adds and integer steps, around the hardware's own exponentials, logarithms and roots.
"""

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
_TRIGONOMETRIC = r"(?:h2?)?(?:sin|cos|tan|sincos|[jy][01n])f?"
_ROUTINES = {
    # Instructions on floats, those on integers, and those of the special function unit.
    "exp|log|r?sqrt|rcp": (0, 0, 1),
    "(?:exp|log)(?:2|10)": (1, 0, 1),
    "nextafter": (2, 6, 0),
    "r?hypot|r?norm(?:[34]d)?": (8, 2, 1),
    "r?cbrt": (8, 1, 3),
    "(?:sin|cos|tan)h": (10, 1, 2),
    "expm1|log1p|erf|a(?:sin|cos|tan)": (14, 2, 1),
    "(?:sin|cos)(?:pi)?": (14, 4, 0),
    "tan(?:pi)?": (14, 4, 1),
    "sincos(?:pi)?": (20, 6, 0),
    "a(?:sin|cos|tan)h|atan2|erfc?inv|normcdfinv": (22, 4, 2),
    "pow|erfcx?|normcdf": (32, 6, 3),
    "[lt]gamma|[jy][01n]|cyl_bessel_i[01]": (48, 8, 4),
}
_WORK = {
    r"asc_syncthreads|ThreadBarrier|sync": Work("kBarrier"),
    r"asc_threadfence|ThreadFence": Work("kFence"),
    r"(?:asc_)?(?:shfl\w*|ballot|any|all|activemask)|asc_threadfence_block": Work("kWarp"),
    r"asc_reduce_\w+|WarpReduce\w+": Work("kWarp", 5),
    r"Warp\w+Sync|WarpActiveMask": Work("kWarp"),
    r"asc_nop": Work("kPause"),
    r"asc_dcci_single": Work("kFlushLine"),
    r"asc_dcci_entire": Work("kFlushCache"),
    r"__fdividef": Work("kSpecial"),
    r"(?:h2?)?(?:fmod|remainder|remquo)f?": Work("kComposite"),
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
_ORDERING = frozenset({"kBarrier", "kFence", "kWarp", "kPause", "kFlushLine", "kFlushCache"})
WITHOUT_RESULT = re.compile(r"(?i)(?:asc_atomic_|Atomic)(?:add|sub|min|max|and|or|xor|inc|dec)")
"""These have a cheaper form, for when their result is not used."""


def work_of(name: str) -> list[Work]:
    """A routine counts as one operation, however many instructions it takes."""
    for pattern, (floats, integers, specials) in _ROUTINES.items():
        if re.fullmatch(rf"(?:h2?)?(?:{pattern})f?", name, re.IGNORECASE):
            counts = {"kFloat": floats, "kInteger": integers, "kSpecial": specials}
            parts = [(kind, count) for kind, count in counts.items() if count]
            return [Work(*part, operations=int(not place)) for place, part in enumerate(parts)]
    return [work for pattern, work in _WORK.items() if re.fullmatch(pattern, name, re.IGNORECASE)][:1]


def reduces_angle(name: str) -> bool:
    return bool(re.fullmatch(_TRIGONOMETRIC, name, re.IGNORECASE))


def orders_loads(name: str) -> bool:
    """Such a call stays where it is written, and no load is moved across it."""
    return any(work.operation in _ORDERING for work in work_of(name))


def pointer_use_of(name: str) -> PointerUse | None:
    return next(
        (use for pattern, use in _POINTERS.items() if re.fullmatch(pattern, name, re.IGNORECASE)), None
    )
