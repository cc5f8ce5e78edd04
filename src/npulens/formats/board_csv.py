"""Write the CSVs of `msprof op`, as the current release does for the chip."""

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from npulens.formats.board_columns import FORMULAS, MEASURES, Basis, RowFacts
from npulens.formats.csv_table import as_text
from npulens.profile import Core, Counter, Profile
from npulens.program import CoreKind, KernelKind

BASIC_INFO = "OpBasicInfo"
BASIC_INFO_KEY = "Task Duration(us)"
MISSING = "NA"
_COUPLED_TYPE = "AiCore"
PREFIX = {CoreKind.CUBE: "aic_", CoreKind.VECTOR: "aiv_"}


def cell(value: float | None) -> str:
    return MISSING if value is None else str(value) if isinstance(value, int) else f"{value:.6f}"


def facts_of(profile: Profile, core: Core) -> RowFacts:
    if profile.kind is KernelKind.MIX and profile.profiler == "910B":
        return RowFacts(core.counters, Basis.of_task(profile.duration_us), profile.limits)
    return RowFacts(core.counters, Basis.of_core(core.counters.get(Counter.TIME_US)), profile.limits)


def op_type(profile: Profile) -> str:
    if profile.kind is KernelKind.COUPLED:
        return _COUPLED_TYPE
    return "" if profile.kind is None else profile.kind.name.lower()


def mix_block_dim(profile: Profile) -> int | None:
    vectors = sum(core.kind == CoreKind.VECTOR for core in profile.cores)
    return vectors if profile.kind is KernelKind.MIX else None


def write_basic_info(path: Path, profile: Profile) -> None:
    fields = {
        "Op Name": as_text(profile.kernel or MISSING),
        "Op Type": op_type(profile) or MISSING,
        BASIC_INFO_KEY: cell(profile.duration_us),
        "Block Dim": cell(profile.block_dim),
        "Mix Block Dim": cell(mix_block_dim(profile)),
        "Device Id": "0",
        "Pid": MISSING,
        "Current Freq": cell(profile.clock_mhz and round(profile.clock_mhz)),
        "Rated Freq": cell(profile.rated_clock_mhz and round(profile.rated_clock_mhz)),
    }
    if profile.kind is KernelKind.COUPLED:
        del fields["Mix Block Dim"]
    _write(path, list(fields), [list(fields.values())])


def write_metric(path: Path, profile: Profile, header: Sequence[str]) -> None:
    if profile.kind is KernelKind.COUPLED:
        facts = _all_cores(profile)
        _write(path, list(header), [[cell(_value(facts, name.removeprefix("aic_"))) for name in header]])
    else:
        _write(path, ["block_id", "sub_block_id", *header], _metric_rows(profile, header))


def _all_cores(profile: Profile) -> RowFacts:
    """The one row of dav-2002. Counts are totals; times and bytes are a mean block's, once for each round."""
    rounds = math.ceil(len(profile.cores) / profile.limits.cube_cores) if profile.limits else 1
    counters = {
        counter: total * rounds / len(profile.cores) if counter.name.endswith(("_US", "_BYTES")) else total
        for counter in Counter
        if (total := profile.total(counter)) is not None
    }
    counters[Counter.L2_HIT_PERCENT] = profile.l2_hit_percent or 0.0
    return RowFacts(counters, Basis.of_core(counters.get(Counter.TIME_US)), profile.limits)


def _metric_rows(profile: Profile, header: Sequence[str]) -> Iterator[list[str]]:
    # A column of the other kind of core keeps its prefix, and so is in neither table.
    names = {kind: [column.removeprefix(prefix) for column in header] for kind, prefix in PREFIX.items()}
    for core in profile.cores:
        facts = facts_of(profile, core)
        yield [str(core.block), core.name, *(cell(_value(facts, name)) for name in names[core.kind])]


def _value(facts: RowFacts, name: str) -> float | None:
    if name in MEASURES:
        return facts.measure(MEASURES[name])
    return FORMULAS[name](facts) if name in FORMULAS else None


def _write(path: Path, header: list[str], rows: Iterable[list[str]]) -> None:
    """Every line ends with a comma, as the vendor's do."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*header, ""])
        writer.writerows([*row, ""] for row in rows)


def kernel_kind(name: str | None) -> KernelKind | None:
    kinds = {**KernelKind.__members__, _COUPLED_TYPE.upper(): KernelKind.COUPLED}
    return kinds.get((name or "").upper())
