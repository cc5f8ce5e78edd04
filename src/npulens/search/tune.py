"""`tune`: try variants of a program, and name the fastest that is also right."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Literal

from msgspec.structs import replace
from rich.progress import MofNCompleteColumn, Progress

from npulens.api.target import AnyPath, Defines, Target, choose_chip, listed
from npulens.cache import digest
from npulens.errors import InputError
from npulens.report.terminal import make_console
from npulens.report.tuning import OK, Trial, Tuning, ranked
from npulens.report.tuning_files import write_tuning
from npulens.search.journal import Journal, key_of
from npulens.search.proposals import Proposals, proposals_for
from npulens.search.space import Space
from npulens.search.trial import Study, run_trial
from npulens.search.variants import files_below, read_files, read_variant
from npulens.search.workers import Workers, cluster_workers, local_workers, npulens_identity
from npulens.sim import L2State
from npulens.staging import require_writable


def tune(
    target: AnyPath | Sequence[AnyPath],
    params: Mapping[str, object] | Sequence[str],
    args: Sequence[object] = (),
    *,
    where: Sequence[str] = (),
    budget: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    send: Sequence[AnyPath] = (),
    timeout_s: float = 600,
    soc: str | None = None,
    chip: AnyPath | None = None,
    npu_arch: str | None = None,
    defines: Defines = (),
    includes: Sequence[AnyPath] = (),
    enable_simt: bool = False,
    inputs: Mapping[str, str | list[str]] | None = None,
    attrs: Mapping[str, object] | None = None,
    operator: str | None = None,
    l2: Literal["cold", "warm"] = "cold",
    output: AnyPath = ".",
) -> Tuning:
    """Do what `npulens tune` does. `params` is as in `{"TILE": [2048, 4096], "BLOCKS": "8:48:8"}`."""
    what = Target.of(target, args, defines, includes, enable_simt, inputs, attrs, operator)
    space, written = Space.of(params, where), read_variant(what)
    for name in space.values:
        written.require_parameter(name)
    sent = _sent_files(listed(send)) if send or cluster else None
    study = Study(written, choose_chip(soc, chip, npu_arch, what), L2State(l2), timeout_s, sent)
    folder = Path(output) / f"TUNE_{written.target.paths[0].stem}"
    require_writable(folder)
    proposals_for(space, budget, [])  # An unusable space is refused before anything is written.
    with (
        cluster_workers(cluster) if cluster else local_workers(jobs) as workers,
        Journal(folder, _dependencies(study), lambda note: print(note, file=sys.stderr)) as journal,
    ):
        proposals = proposals_for(space, budget, list(journal.trials.values()))
        trials = list(_with_progress(_search(study, proposals, workers, journal), proposals.total))
        if not trials:
            raise InputError(
                "The search found no variant that meets --where. Loosen it, or list fewer values."
            )
        tuning = Tuning(_with_verified_winner(study, trials, workers, journal), study.chip.name, folder)
        write_tuning(tuning)
    return tuning


def _sent_files(paths: Sequence[AnyPath]) -> dict[str, bytes]:
    if outside := [path for path in map(Path, paths) if path.is_absolute() or ".." in path.parts]:
        raise InputError(
            f"--send {outside[0]} must be a path below the working folder, as the program opens it."
        )
    return read_files([file for path in paths for file in files_below(Path(path))], Path())


def _dependencies(study: Study) -> dict[str, str]:
    files, sent = study.written.files, study.sent or {}
    return {
        "source": digest(*files, *files.values()),
        "chip": digest(study.chip),
        "npulens version": npulens_identity(),
        "settings": digest(study.written.target, study.l2, study.timeout_s, *sent, *sent.values()),
    }


def _search(study: Study, proposals: Proposals, workers: Workers, journal: Journal) -> Iterator[Trial]:
    running: set[Future[Trial]] = set()
    while True:
        finished: list[Trial] = []
        point = proposals.ask() if len(running) < workers.count else None
        if point and key_of(point) in journal.trials:
            finished.append(journal.trials[key_of(point)])
        elif point:
            running.add(workers.executor.submit(run_trial, study, point))
        elif running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                journal.add(future.result())
                finished.append(future.result())
        else:
            return
        for trial in finished:
            proposals.tell(trial)
            yield trial


def _with_progress(trials: Iterator[Trial], total: int) -> Iterator[Trial]:
    console = make_console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        yield from progress.track(trials, total, description="Trials")


def _with_verified_winner(
    study: Study, trials: list[Trial], workers: Workers, journal: Journal
) -> tuple[Trial, ...]:
    """Run the fastest with its values, and then the next, until one passes."""
    trials = ranked(_without_incomplete(trials))
    while trials[0].status == OK and not trials[0].verified:
        journal.add(workers.executor.submit(run_trial, study, trials[0].params, True).result())
        trials = ranked([journal.trials[key_of(trials[0].params)], *trials[1:]])
    return tuple(trials)


def _without_incomplete(trials: list[Trial]) -> Iterator[Trial]:
    """A tile that does not divide the length drops the tail and looks fast, and few programs check."""
    filled = {
        (len(trial.unwritten_bytes), place)
        for trial in trials
        for place, unwritten in enumerate(trial.unwritten_bytes)
        if not unwritten
    }
    for trial in trials:
        count = len(trial.unwritten_bytes)
        missing = sum(each for place, each in enumerate(trial.unwritten_bytes) if (count, place) in filled)
        reason = f"It leaves {missing:,} bytes unwritten in an output that other variants fill."
        yield replace(trial, duration_us=None, status="incomplete", reason=reason) if missing else trial
