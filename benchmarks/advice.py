"""Advice against the board's before-and-after pairs, and the time that it adds.

    python -m benchmarks.advice

Each workload runs at its full size. Times are CPU times.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from npulens.advice import Advice, advise
from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip
from npulens.profile.predicted import profile_of
from npulens.sim import schedule_program
from validation.cases import read_groups, record_cases

EXAMPLE = Path(__file__).parents[1] / "examples" / "add.asc"
PAIRS = {
    "b4-cores-before": ("b4-cores-after", "idle-cores"),
    "b4-tile-before": ("b4-tile-after", "small-transfer"),
    "b4-dbuf-before": ("b4-dbuf-after", "double-buffer"),
    "add-s4": ("add-s5", "l2-bypass"),
    "copy-ub-s4": ("copy-ub-s3", "unaligned-transfer"),
    "copy-ub-s7": ("copy-ub-s8", "same-address"),
}
TUNED = ("add-s5", "mmad-s2", "matmul-s8")


def listing(advice: Advice) -> str:
    gains = (f"{each.rule} {each.gain_percent}% ({each.gain_basis.value})" for each in advice.findings)
    return "; ".join([", ".join(gains) or "no findings", *advice.notes])


def board_pairs() -> None:
    groups = read_groups(["dav-2201"])
    board_us = {case.name: case.published.get("duration") for group in groups for case in group.cases}
    replace = msgspec.structs.replace
    wanted = (
        replace(
            group,
            cases=tuple(replace(case, shorten=1) for case in group.cases if case.name in (*PAIRS, *TUNED)),
        )
        for group in groups
    )
    for recorded in record_cases([group for group in wanted if group.cases]):
        name, program, chip = recorded.case.name, recorded.workload.program, load_chip(recorded.group.soc)
        start = time.process_time()
        evidence, schedule = Evidence(program, chip), schedule_program(program, chip)
        faults_in(evidence), profile_of(program, schedule, chip)
        middle = time.process_time()
        advice = advise(evidence, schedule)
        added_s = time.process_time() - middle
        print(f"{name}: {listing(advice)}")
        print(
            f"  {len(program):,} instructions: advice {added_s:.2f} s, checks and prediction "
            f"{middle - start:.2f} s"
        )
        if name in PAIRS:
            after, rule = PAIRS[name]
            gain = next((each.gain_percent for each in advice.findings if each.rule == rule), 0)
            board = 100 * (1 - board_us[after] / board_us[name])
            print(f"  {rule}: {gain:.1f}% against the board's {board:.1f}%; target within 10 points")


def run_seconds(*options: str) -> float:
    """The least of three runs."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(3):
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = [sys.executable, "-m", "npulens", "run", str(EXAMPLE), "--output", folder, *options]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            times.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(times)


def small_kernels() -> None:
    for tile in (32768, 8192, 2048):
        added_s = run_seconds(f"-DTILE={tile}") - run_seconds(f"-DTILE={tile}", "--no-advice")
        print(f"add.asc with tile {tile}: advice adds {added_s:.2f} s; target 1 s with the report")


if __name__ == "__main__":
    board_pairs()
    small_kernels()
