"""The memory diagram, in SVG coordinates: the memories that a launch used, and the traffic between them.

                +-> L0A -+
HBM <-> L2 <-> L1        Cube -> L0C -> back to L1 or L2
         |      +-> L0B -+
         +---> UB <-> Vector

An Ascend 950 adds paths between UB and the cube's memories, and a data cache for SIMT threads.
"""

import math
from dataclasses import dataclass, replace

from npulens.profile import Counter, Profile
from npulens.profile.bottleneck import idle_kind
from npulens.profile.roofline import Roofline, hbm_bytes
from npulens.program import CoreKind


@dataclass(frozen=True)
class Box:
    name: str
    x: int
    y: int
    width: int
    height: int
    pipe: str = ""
    """Of an arithmetic unit."""
    remark: str = ""


@dataclass(frozen=True)
class Route:
    title: str
    pipe: str
    corners: tuple[tuple[int, int], ...]
    label_at: tuple[int, int]
    counter: Counter | None = None
    roof: str = ""
    """The name of the roof whose peak is this route's."""

    @property
    def path(self) -> str:
        return "M" + "L".join(f"{x} {y}" for x, y in self.corners)

    @property
    def tip(self) -> tuple[int, int, float]:
        """Where it ends, and its heading there in degrees."""
        (from_x, from_y), (x, y) = self.corners[-2:]
        return x, y, math.degrees(math.atan2(y - from_y, x - from_x))


@dataclass(frozen=True)
class Flow:
    route: Route
    size_bytes: float | None
    share: float | None
    """Of the whole chip's peak, over the launch's duration."""


@dataclass(frozen=True)
class Side:
    """What belongs to one kind of core, or to the memory that all share."""

    title: str
    height: int
    boxes: tuple[Box, ...]
    routes: tuple[Route, ...]
    top: int = 0
    flows: tuple[Flow, ...] = ()


@dataclass(frozen=True)
class Diagram:
    height: int
    sides: list[Side]


_C = Counter
_GAP = 14
_CUBE = Side(
    "Cube cores",
    290,
    (
        Box("L1", 470, 70, 80, 150),
        Box("L0A", 690, 70, 70, 56),
        Box("L0B", 690, 164, 70, 56),
        Box("Cube", 870, 70, 80, 150, "cube"),
        Box("L0C", 1060, 70, 70, 150),
    ),
    (
        Route("GM to L1", "MTE2", ((310, 110), (466, 110)), (398, 110), _C.GM_TO_L1_BYTES, "GM to L1"),
        Route("L1 to GM", "MTE3", ((470, 180), (314, 180)), (398, 180), _C.L1_TO_GM_BYTES, "L1 to GM"),
        Route("L1 to L0A", "MTE1", ((550, 98), (686, 98)), (618, 98), _C.L0A_WRITE_BYTES, "GM/L1 to L0A"),
        Route("L1 to L0B", "MTE1", ((550, 192), (686, 192)), (618, 192), _C.L0B_WRITE_BYTES, "GM/L1 to L0B"),
        Route("L0A to the cube", "cube", ((760, 98), (866, 98)), (813, 98), _C.L0A_READ_BYTES),
        Route("L0B to the cube", "cube", ((760, 192), (866, 192)), (813, 192), _C.L0B_READ_BYTES),
        Route("The cube to L0C", "cube", ((950, 110), (1056, 110)), (1003, 110), _C.L0C_WRITE_BYTES),
        Route("L0C to the cube", "cube", ((1060, 180), (954, 180)), (1003, 180), _C.L0C_READ_BYTES),
        Route(
            "L0C to L1",
            "fixpipe",
            ((1095, 70), (1095, 34), (510, 34), (510, 66)),
            (813, 34),
            _C.L0C_TO_L1_BYTES,
            "L0C to L1",
        ),
        Route(
            "L0C to GM",
            "fixpipe",
            ((1095, 220), (1095, 256), (314, 256)),
            (618, 256),
            _C.L0C_TO_GM_BYTES,
            "L0C to GM",
        ),
    ),
)
_VECTOR = Side(
    "Vector cores",
    170,
    (Box("Unified buffer", 470, 30, 290, 116), Box("Vector", 950, 30, 180, 116, "vector")),
    (
        Route("GM to UB", "MTE2", ((310, 58), (466, 58)), (398, 58), _C.GM_TO_UB_BYTES, "GM to UB"),
        Route("UB to GM", "MTE3", ((470, 122), (314, 122)), (398, 122), _C.UB_TO_GM_BYTES, "UB to GM"),
        Route(
            "Vector reads",
            "vector",
            ((760, 58), (946, 58)),
            (855, 58),
            _C.VECTOR_READ_BYTES,
            "Vector Read UB",
        ),
        Route(
            "Vector writes",
            "vector",
            ((950, 122), (764, 122)),
            (855, 122),
            _C.VECTOR_WRITE_BYTES,
            "Vector Write UB",
        ),
    ),
)

_WITH_THREADS = replace(
    _VECTOR,
    height=300,
    boxes=(_VECTOR.boxes[0], Box("Data cache", 470, 162, 290, 116), replace(_VECTOR.boxes[1], height=248)),
    routes=(
        *_VECTOR.routes,
        Route(
            "GM to the data cache",
            "vector",
            ((310, 190), (466, 190)),
            (398, 190),
            _C.GM_TO_DCACHE_BYTES,
            "GM to data cache",
        ),
        Route(
            "The data cache to GM",
            "vector",
            ((470, 254), (314, 254)),
            (398, 254),
            _C.DCACHE_TO_GM_BYTES,
            "Data cache to GM",
        ),
        Route("Threads' loads", "vector", ((760, 190), (946, 190)), (855, 190), _C.DCACHE_READ_BYTES),
        Route("Threads' stores", "vector", ((950, 254), (764, 254)), (855, 254), _C.DCACHE_WRITE_BYTES),
    ),
)
_BETWEEN = Side(
    "",
    40,
    (),
    (
        Route(
            "L0C to UB",
            "fixpipe",
            ((1115, -84), (1115, 13), (725, 13), (725, 80)),
            (920, 13),
            _C.L0C_TO_UB_BYTES,
            "L0C to UB",
        ),
        Route("L1 to UB", "MTE1", ((530, -84), (530, 80)), (585, 15), _C.L1_TO_UB_BYTES, "L1 to UB"),
        Route("UB to L1", "MTE3", ((490, 84), (490, -80)), (435, 15), _C.UB_TO_L1_BYTES, "UB to L1"),
    ),
)
"""A strip between the two sides, whose routes reach into both."""


def memory_diagram(profile: Profile, roofline: Roofline | None) -> Diagram | None:
    """None where no path's traffic is known. The idle side of a mix kernel is left out."""
    peaks = {roof.name: roof.peak_per_s for roof in roofline.paths} if roofline else {}

    def flow(route: Route, size_bytes: float | None) -> Flow:
        peak, duration_us = peaks.get(route.roof), profile.duration_us
        share = size_bytes / duration_us * 1e6 / peak if size_bytes and peak and duration_us else None
        return Flow(route, size_bytes, share)

    def flows_of(side: Side) -> tuple[Flow, ...]:
        return tuple(flow(route, route.counter and profile.total(route.counter)) for route in side.routes)

    crossing = tuple(each for each in flows_of(_BETWEEN) if each.size_bytes)
    has_threads = profile.total(_C.DCACHE_READ_BYTES) or profile.total(_C.DCACHE_WRITE_BYTES)
    sides, top = list[Side](), 0
    for kind, side in ((CoreKind.CUBE, _CUBE), (CoreKind.VECTOR, _WITH_THREADS if has_threads else _VECTOR)):
        flows = flows_of(side)
        if crossing or (kind != idle_kind(profile) and any(each.size_bytes for each in flows)):
            top += (_GAP + _BETWEEN.height) * bool(crossing and sides)
            sides.append(replace(side, top=top, flows=flows))
            top += side.height + _GAP
    if crossing:
        sides.append(replace(_BETWEEN, top=_CUBE.height + _GAP, flows=crossing))
    if not sides:
        return None
    shared = _shared(profile, top - _GAP)
    read, through = profile.total(_C.L2_READ_MISS_BYTES), hbm_bytes(profile)
    written = None if read is None or through is None else through - read
    flows = tuple(map(flow, shared.routes, (read, written)))
    return Diagram(shared.height, [*sides, replace(shared, flows=flows)])


def _shared(profile: Profile, height: int) -> Side:
    hits = profile.l2_hit_percent
    boxes = (
        Box("HBM", 1, 1, 80, height - 2),
        Box("L2", 230, 1, 80, height - 2, remark="" if hits is None else f"{hits:.0f}% hits"),
    )
    above, below = height // 2 - 27, height // 2 + 37
    routes = (
        Route("HBM to L2", "MTE2", ((81, above), (226, above)), (154, above), roof="GM Read + Write"),
        Route("L2 to HBM", "MTE3", ((230, below), (85, below)), (156, below), roof="GM Read + Write"),
    )
    return Side("", height, boxes, routes)
