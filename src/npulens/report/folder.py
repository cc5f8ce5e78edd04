"""Write a run's results: the vendor's files, and npulens.json beside them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from npulens.formats.opprof import DEFAULT_METRICS, launch_folders, write_opprof
from npulens.report import json_document
from npulens.report.result import Launch, Result


def place_launches(launches: Sequence[Launch]) -> tuple[Launch, ...]:
    """Each with the `path` that its files get in the vendor's layout."""
    paths = launch_folders([launch.kernel for launch in launches])
    return tuple(replace(launch, path=path) for launch, path in zip(launches, paths, strict=True))


def write_result(folder: Path, result: Result, metrics: Collection[str] | None = DEFAULT_METRICS) -> Result:
    """Fill `folder`, which may be a staging folder for `result.folder`, and give the result as written.

    With `metrics` None the board's files are left out, as they are under `msprof op simulator`.
    """
    result = replace(result, launches=place_launches(result.launches))
    if metrics is not None:
        write_opprof(folder, [launch.profile for launch in result.launches], metrics)
    (folder / json_document.FILE_NAME).write_bytes(json_document.result_json(result))
    return result
