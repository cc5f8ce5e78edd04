"""What `run`, `check`, `analyze` and `diff` give back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from npulens.profile import Profile, Source
from npulens.program import Finding, Severity

if TYPE_CHECKING:
    from npulens.advice import Advice


def urgency(finding: Finding) -> tuple[int, float]:
    """Sorts errors first, then warnings, then advice by its gain."""
    return list(Severity).index(finding.severity), -(finding.gain_percent or 0)


def distinct_findings(findings: Iterable[Finding]) -> list[Finding]:
    """In order of `urgency`, and each once, however many launches or callers have it."""
    distinct: dict[object, Finding] = {}
    for finding in sorted(findings, key=urgency):
        distinct.setdefault((finding.rule, finding.stack and finding.stack.line, finding.message), finding)
    return list(distinct.values())


@dataclass(frozen=True)
class Launch:
    profile: Profile
    findings: tuple[Finding, ...] = ()
    """Kept in order of `urgency`."""
    path: PurePosixPath = field(default_factory=PurePosixPath)
    """Its files' place within the result's folder."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "findings", tuple(sorted(self.findings, key=urgency)))

    @property
    def kernel(self) -> str | None:
        return self.profile.kernel

    @property
    def soc(self) -> str | None:
        return self.profile.soc

    @property
    def block_dim(self) -> int | None:
        return self.profile.block_dim

    @property
    def duration_us(self) -> float | None:
        return self.profile.duration_us

    @property
    def faulty(self) -> bool:
        return self.profile.failed or any(finding.severity is Severity.ERROR for finding in self.findings)

    @property
    def is_host_fault(self) -> bool:
        """It stands for a program that failed outside any kernel."""
        return self.profile.failed and self.profile.source is Source.NPULENS and self.kernel is None

    def with_advice(self, advice: "Advice") -> "Launch":
        profile = replace(self.profile, notes=(*self.profile.notes, *advice.notes))
        return replace(self, profile=profile, findings=(*self.findings, *advice.findings))


def typical_launch(launches: Sequence[Launch]) -> Launch:
    """The one of median duration; of two, the faster, as a board's first launch is often slow."""
    timed = [launch for launch in launches if launch.duration_us is not None] or launches
    return sorted(timed, key=lambda launch: launch.duration_us or 0)[(len(timed) - 1) // 2]


@dataclass(frozen=True)
class Result:
    launches: tuple[Launch, ...]
    folder: Path | None = None
    """The profile's folder, as a path that opens from the working directory."""
    notes: tuple[str, ...] = ()
    """Whole sentences about the result as a whole."""
    page: Path | None = None
    """The HTML report, where one was written."""
    outputs: Mapping[str, NDArray[Any]] = field(default_factory=dict, compare=False)
    """An operator's, by name. Those of a list are `NAME.0`, `NAME.1` and so on."""

    @property
    def predicted(self) -> bool:
        return any(launch.profile.predicted for launch in self.launches)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for launch in self.launches for finding in launch.findings)

    @property
    def exit_status(self) -> int:
        """1 if a kernel failed or has an error, else 0."""
        return int(any(launch.faulty for launch in self.launches))

    def by_kernel(self) -> dict[str | None, list[Launch]]:
        kernels: dict[str | None, list[Launch]] = {}
        for launch in self.launches:
            kernels.setdefault(launch.kernel, []).append(launch)
        return kernels


@dataclass(frozen=True)
class Pair:
    before: Launch
    after: Launch

    @property
    def speedup(self) -> float | None:
        before_us, after_us = self.before.duration_us, self.after.duration_us
        return before_us / after_us if before_us and after_us else None

    @property
    def title(self) -> str:
        return " -> ".join(dict.fromkeys(launch.kernel or "unnamed" for launch in (self.before, self.after)))


def typical_pair(pairs: Sequence[Pair]) -> Pair:
    """The one of median speed-up."""
    return sorted(pairs, key=lambda pair: pair.speedup or 0)[len(pairs) // 2]


@dataclass(frozen=True)
class Comparison:
    pairs: tuple[Pair, ...]
    only_before: tuple[Launch, ...] = ()
    only_after: tuple[Launch, ...] = ()
    page: Path | None = None
    """The HTML report, where one was written."""

    def by_kernel(self) -> list[list[Pair]]:
        """The kernel that took longest before comes first."""
        kernels: dict[str | None, list[Pair]] = {}
        for pair in self.pairs:
            kernels.setdefault(pair.before.kernel, []).append(pair)
        return sorted(kernels.values(), key=lambda each: -sum(pair.before.duration_us or 0 for pair in each))

    @property
    def exit_status(self) -> int:
        """1 if one side of a pair is a failed run, else 0."""
        return int(any(pair.before.profile.failed or pair.after.profile.failed for pair in self.pairs))
