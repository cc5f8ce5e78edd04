"""The JSON that the commands print, and that `run` keeps as npulens.json. Unknown figures are null."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path, PurePath, PurePosixPath
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from npulens.errors import InputError
from npulens.profile import PIPE_NAMES, Core, Counter, HotInstruction, HotLine, Limits, Profile, Source
from npulens.profile.bottleneck import balances, pipe_loads, verdict_of
from npulens.profile.critical_path import CriticalPath, PathPart
from npulens.program import CoreKind, Finding, Frame, GainBasis, KernelKind, Priority, Severity, Stack
from npulens.report.changes import changes_of
from npulens.report.result import Comparison, Launch, Result
from npulens.user_files import require_size

FILE_NAME = "npulens.json"
SCHEMA = 1
MAX_BYTES = 4 << 30

_LEAST = 1e-12  # Ratios of smaller amounts leave the range of a float.
_Amount = Annotated[float, Meta(ge=0, le=1e20)]
_CoreKind = Literal["cube", "vector"]
_KernelKind = Literal["cube", "vector", "mix", "coupled"]

_CORE_KINDS: dict[CoreKind, _CoreKind] = {CoreKind.CUBE: "cube", CoreKind.VECTOR: "vector"}
_KERNEL_KINDS: dict[KernelKind, _KernelKind] = {
    KernelKind.CUBE: "cube",
    KernelKind.VECTOR: "vector",
    KernelKind.MIX: "mix",
    KernelKind.COUPLED: "coupled",
}
_PIPES = {name: pipe for pipe, name in PIPE_NAMES.items()}
_COUNTER_NAMES = {counter: counter.name.lower() for counter in Counter}
_COUNTERS = {name: counter for counter, name in _COUNTER_NAMES.items()}


class _Place(Struct, kw_only=True):
    file: str | None = None
    line: int | None = None
    api: str = ""
    stack: list[Frame] = []


class _Finding(_Place, kw_only=True):
    rule: str
    severity: Severity
    message: str
    gain_percent: float | None = None
    gain_basis: GainBasis | None = None
    priority: Priority | None = None
    count: int = 1
    related: list[_Place] = []


class _Line(Struct):
    file: str
    line: int
    function: str
    calls: int
    time_us: _Amount
    pipe: str | None
    text: str | None
    core: _CoreKind | None = None


class _Core(Struct):
    block: int
    kind: _CoreKind
    sub_block: int
    counters: dict[str, _Amount]


class _Launch(Struct, kw_only=True):
    kernel: str | None
    soc: str | None = None
    block_dim: int | None = None
    duration_us: _Amount | None = None
    findings: list[_Finding] = []
    predicted: bool = True
    source: Source = Source.NPULENS
    failed: bool = False
    expected_error_percent: float | None = None
    kind: _KernelKind | None = None
    clock_mhz: float | None = None
    rated_clock_mhz: float | None = None
    path: str = "."
    notes: tuple[str, ...] = ()
    roofline: Any = None  # These three follow from the rest, and are not read back.
    pipes: Any = None
    balance: Any = None
    critical_path: tuple[PathPart, ...] | None = None
    lines: list[_Line] = []
    instructions: tuple[HotInstruction, ...] = ()
    limits: Limits | None = None
    cores: list[_Core] = []


class _Versioned(Struct):
    schema: int


class _Document(_Versioned, kw_only=True):
    notes: tuple[str, ...] = ()
    launches: list[_Launch]


def json_line(fields: Mapping[str, object]) -> bytes:
    """The document of any command. Its fields may hold paths."""
    return msgspec.json.encode({"schema": SCHEMA, **fields}, enc_hook=_printable) + b"\n"


def result_fields(result: Result) -> dict[str, object]:
    return {
        "predicted": result.predicted,
        "folder": result.folder,
        "notes": result.notes,
        "launches": [_launch_record(launch) for launch in result.launches],
    }


def result_json(result: Result) -> bytes:
    return json_line(result_fields(result))


def comparison_json(comparison: Comparison) -> bytes:
    document = {
        "pairs": [
            {
                "speedup": pair.speedup,
                "changes": [asdict(change) | {"percent": change.percent} for change in changes_of(pair)],
                "before": _launch_record(pair.before),
                "after": _launch_record(pair.after),
            }
            for pair in comparison.pairs
        ],
        "only_before": [_launch_record(launch) for launch in comparison.only_before],
        "only_after": [_launch_record(launch) for launch in comparison.only_after],
    }
    return json_line(document)


def is_result(path: Path) -> bool:
    """npulens.json, or the saved output of `--json` under any name, as opposed to a trace."""
    with path.open("rb") as file:
        return path.name == FILE_NAME or (path.suffix.lower() == ".json" and b'"schema"' in file.read(256))


def read_result(path: Path) -> Result:
    require_size(path, MAX_BYTES, "a result of npulens")
    try:
        text = path.read_text(encoding="utf-8-sig")
        schema = msgspec.json.decode(text, type=_Versioned).schema
        if schema != SCHEMA:
            raise InputError(f"{path} has schema {schema}, but this npulens reads {SCHEMA}. Upgrade npulens.")
        document = msgspec.json.decode(text, type=_Document)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        place = f", at byte {path.stat().st_size}" if "truncated" in str(error) else ""
        raise InputError(f"{path} cannot be read: {error}{place}. Copy it again, or remove it.") from error
    return Result(tuple(map(_launch_of, document.launches)), path.parent, document.notes)


def _printable(path: PurePath) -> str:
    """A file's name may hold bytes that are not UTF-8, and JSON may not."""
    return str(path).encode(errors="replace").decode()


def _launch_record(launch: Launch) -> _Launch:
    profile = launch.profile
    return _Launch(
        kernel=profile.kernel,
        soc=profile.soc,
        block_dim=profile.block_dim,
        duration_us=profile.duration_us,
        findings=[_finding_record(finding) for finding in launch.findings],
        predicted=profile.predicted,
        source=profile.source,
        failed=profile.failed,
        expected_error_percent=profile.expected_error_percent,
        kind=None if profile.kind is None else _KERNEL_KINDS[profile.kind],
        clock_mhz=profile.clock_mhz,
        rated_clock_mhz=profile.rated_clock_mhz,
        path=_printable(launch.path),
        notes=profile.notes,
        roofline=_verdict_record(profile),
        pipes=[
            {"core": _CORE_KINDS[load.kind], "pipe": load.name, "busy_us": load.busy_us, "share": load.share}
            for load in pipe_loads(profile)
        ],
        balance=[
            {"core": _CORE_KINDS[each.kind], "slowest_block": each.slowest.block}
            | {name: getattr(each, name) for name in ("count", "fastest_us", "mean_us", "slowest_us")}
            for each in balances(profile)
        ],
        critical_path=profile.critical_path.parts if profile.critical_path else None,
        lines=[_line_record(line) for line in profile.lines],
        instructions=profile.instructions,
        limits=profile.limits,
        cores=[
            _Core(core.block, _CORE_KINDS[core.kind], core.sub_block, _named(core.counters))
            for core in profile.cores
        ],
    )


def _launch_of(record: _Launch) -> Launch:
    profile = Profile(
        kernel=record.kernel,
        source=record.source,
        soc=record.soc,
        kind=None if record.kind is None else KernelKind[record.kind.upper()],
        block_dim=record.block_dim,
        duration_us=record.duration_us and round(record.duration_us, 12),
        clock_mhz=record.clock_mhz,
        rated_clock_mhz=record.rated_clock_mhz,
        failed=record.failed,
        cores=tuple(map(_core_of, record.cores)),
        lines=tuple(map(_line_of, record.lines)),
        expected_error_percent=record.expected_error_percent,
        notes=record.notes,
        instructions=record.instructions,
        limits=record.limits,
        critical_path=CriticalPath(record.critical_path) if record.critical_path else None,
    )
    return Launch(profile, tuple(map(_finding_of, record.findings)), PurePosixPath(record.path))


def _verdict_record(profile: Profile) -> dict[str, object] | None:
    verdict = verdict_of(profile)
    if verdict is None:
        return None
    return {
        "bound": verdict.bound,
        "cause": verdict.cause,
        "busiest_pipe": verdict.busiest and verdict.busiest.name,
        "nearest_roof": verdict.roof and verdict.roof.name,
        "share_of_roof": verdict.roof and verdict.roof.share,
    }


def _named(counters: Mapping[Counter, float]) -> dict[str, float]:
    return {name: counters[counter] for counter, name in _COUNTER_NAMES.items() if counter in counters}


def _core_of(record: _Core) -> Core:
    counters = {
        _COUNTERS[name]: value * (value > _LEAST)
        for name, value in record.counters.items()
        if name in _COUNTERS
    }
    return Core(record.block, CoreKind[record.kind.upper()], record.sub_block, counters)


def _line_record(line: HotLine) -> _Line:
    frame, pipe = line.frame, None if line.pipe is None else PIPE_NAMES.get(line.pipe)
    core = None if line.core_kind is None else _CORE_KINDS[line.core_kind]
    return _Line(frame.file, frame.line, frame.function, line.calls, line.time_us, pipe, line.text, core)


def _line_of(record: _Line) -> HotLine:
    frame = Frame(record.file, record.line, record.function)
    kind = None if record.core is None else CoreKind[record.core.upper()]
    return HotLine(frame, record.calls, record.time_us, _PIPES.get(record.pipe or ""), record.text, kind)


def _place_record(stack: Stack | None) -> _Place:
    if stack is None:
        return _Place()
    file, line = (stack.line.file, stack.line.line) if stack.line else (None, None)
    return _Place(file=file, line=line, api=stack.api, stack=list(stack.frames))


def _stack_of(record: _Place) -> Stack:
    innermost = [Frame(record.file, record.line)] if record.file and record.line else []
    return Stack(tuple(record.stack or innermost), record.api)


def _finding_record(finding: Finding) -> _Finding:
    return _Finding(
        rule=finding.rule,
        severity=finding.severity,
        message=finding.message,
        gain_percent=finding.gain_percent,
        gain_basis=finding.gain_basis,
        priority=finding.priority,
        count=finding.count,
        related=[_place_record(stack) for stack in finding.related],
        **msgspec.structs.asdict(_place_record(finding.stack)),
    )


def _finding_of(record: _Finding) -> Finding:
    stack = _stack_of(record)
    return Finding(
        record.rule,
        record.severity,
        record.message,
        stack if stack.frames or stack.api else None,
        tuple(map(_stack_of, record.related)),
        record.count,
        record.gain_percent,
        record.gain_basis,
        record.priority,
    )
