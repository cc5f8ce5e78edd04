"""`analyze`: read a profile, from a board or a prediction."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from math import isclose
from os import PathLike
from pathlib import Path, PurePosixPath

from npulens.advice import advise_profile
from npulens.chips import Chip, load_chip, named_chip
from npulens.errors import InputError
from npulens.formats.discovery import Found, read_launches
from npulens.profile import Limits, Profile, Source
from npulens.report import json_document
from npulens.report.result import Launch, Result

_RECORD_WITHIN_PARENTS = 2  # <kernel>/<n>


def analyze(
    path: str | PathLike[str],
    *,
    soc: str | None = None,
    chip: str | PathLike[str] | None = None,
    html: str | PathLike[str] | None = None,
) -> Result:
    """Read the output of `msprof op`, `msprof op simulator`, msKPP or npulens: a folder, or one of its files.

    `soc`, or the chip file `chip`, names the chip where the files do not. `html` is a file for the report.
    """
    given, path = named_chip(soc, chip), Path(path)
    try:
        result = _read(path, given)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from error
    if not result.launches:
        raise InputError(
            f"{path} holds no profile. Name a folder or a file that msprof op, msprof op simulator, msKPP or "
            "npulens wrote, such as OPPROF_<time>_<letters>."
        )
    launches = (
        _advised(replace(launch, profile=_on_chip(launch.profile, given))) for launch in result.launches
    )
    result = replace(result, launches=tuple(launches))
    if html is None:
        return result
    from npulens.report.html.page import result_page, write_page

    return replace(result, page=write_page(Path(html), result_page(result)))


def _read(path: Path, chip: Chip | None) -> Result:
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"{path} is not a file or a folder. Check the name.")
    if path.is_file() and json_document.is_result(path):
        return json_document.read_result(path)
    root = path if path.is_dir() else path.parent
    found = read_launches(path, chip)
    if not found and (path / json_document.FILE_NAME).is_file():
        return json_document.read_result(path / json_document.FILE_NAME)
    records = {file: json_document.read_result(file) for file in _record_files(found)}
    kept = {
        (file.parent / launch.path).resolve(): (number, launch)
        for file, record in records.items()
        for number, launch in enumerate(record.launches)
    }
    numbered = []
    for each in found:
        number, launch = kept.get(each.folder.resolve(), (0, None))
        numbered.append((number, _with_record(each, launch, root)))
    if len(records) == 1:
        numbered.sort(key=lambda pair: pair[0])
    notes = dict.fromkeys(note for record in records.values() for note in record.notes)
    return Result(tuple(launch for _, launch in numbered), root, tuple(notes))


def _record_files(found: list[Found]) -> Iterator[Path]:
    """The npulens.json files that may speak of these launches."""
    folders = (each.folder.resolve() for each in found)
    above = {parent for folder in folders for parent in (folder, *folder.parents[:_RECORD_WITHIN_PARENTS])}
    return filter(Path.is_file, (folder / json_document.FILE_NAME for folder in sorted(above)))


def _with_record(found: Found, kept: Launch | None, root: Path) -> Launch:
    """npulens.json has what the vendor's files cannot hold: findings, lines, and unrounded counters."""
    inside = found.folder.is_relative_to(root)
    path, profile = PurePosixPath(found.folder.relative_to(root) if inside else ""), found.profile
    if kept is None:
        return Launch(profile, path=path)
    if (
        profile.duration_us
        and kept.duration_us
        and not isclose(profile.duration_us, kept.duration_us, rel_tol=0.01)
    ):
        note = f"{json_document.FILE_NAME} is ignored: its duration is not that of the other files."
        return Launch(replace(profile, notes=(*profile.notes, note)), path=path)
    return Launch(replace(kept.profile, timeline=profile.timeline), kept.findings, path)


def _advised(launch: Launch) -> Launch:
    """A prediction by npulens has kept advice that is better than what its counters give."""
    is_bare = (
        launch.profile.source is not Source.NPULENS and not launch.findings and not launch.profile.failed
    )
    return launch.with_advice(advise_profile(launch.profile)) if is_bare else launch


def _on_chip(profile: Profile, given: Chip | None) -> Profile:
    """With the limits of the chip that the files name, or else of the given one."""
    if profile.failed:
        return profile
    named = _known_chip(profile.soc) if profile.soc else None
    if given and (named or profile.limits) and given.name.lower() != (profile.soc or "").lower():
        note = f"The files name {profile.soc}, so {given.name} is not used."
        profile, given = replace(profile, notes=(*profile.notes, note)), None
    chip = given or named
    if chip is None or profile.limits:
        return profile
    return replace(
        profile, soc=profile.soc or chip.name, limits=Limits.of(chip), notes=_clock_notes(profile, chip)
    )


def _clock_notes(profile: Profile, chip: Chip) -> tuple[str, ...]:
    if profile.rated_clock_mhz in (None, chip.clock_mhz):
        return profile.notes
    note = (
        f"The board is rated at {profile.rated_clock_mhz:g} MHz, but the roofs are those of {chip.name} "
        f"at {chip.clock_mhz:g} MHz."
    )
    return (*profile.notes, note)


@cache
def _known_chip(soc: str) -> Chip | None:
    try:
        return load_chip(soc)
    except InputError:
        return None
