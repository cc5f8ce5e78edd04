"""What the report adds to a small kernel, and how a page of a million instructions behaves in Chromium."""

import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.timeline import double_buffered_add
from npulens.api.execution import execute_target
from npulens.api.target import Target
from npulens.chips import Chip, load_chip
from npulens.profile.predicted import profile_of
from npulens.profile.predicted_timeline import timeline_of
from npulens.program import Program
from npulens.report.result import Launch, Result
from npulens.sim import schedule_program

EXAMPLE = Path(__file__).parent.parent / "examples" / "add.asc"

ZOOM_STEPS = 20
SCENES = ("", "timeline.perform('toggleCores')", "timeline.showLine('/home/user/add/add.asc:21')")
"""As the page opens; with every core open; and with a line marked."""
REDRAW = "timeline.viewport.zoom(1.8); timeline.draw(); timeline.painter.context.getImageData(0, 0, 1, 1)"
"""Reading a pixel back makes the canvas finish drawing."""


def timed_page(program: Program, chip: Chip, jitter_cycles: float = 0) -> tuple[bytes, float]:
    """The first call also loads Jinja and Pygments, as `npulens run` must."""
    schedule = schedule_program(program, chip)
    profile = profile_of(program, schedule, chip)
    for edge in ("start_cycle", "end_cycle"):
        schedule.instructions[edge] += np.random.default_rng(len(edge)).random(len(program)) * jitter_cycles
    start = time.process_time()
    from npulens.report.html.page import result_page

    profile = replace(profile, timeline=timeline_of(program, schedule, chip))
    return result_page(Result((Launch(profile),)), fresh=True), time.process_time() - start


def small_kernel() -> None:
    chip = load_chip("Ascend910B1")
    (program,) = execute_target(Target.of(EXAMPLE, (), (), ()), chip, stdout=subprocess.DEVNULL).programs
    page, seconds = timed_page(program, chip)
    print(f"small kernel  {seconds:.2f} s of CPU, {len(page) / 1e3:.0f} kB (target 1 s, with advice)")


def large_page(file: Path) -> None:
    """Its loop repeats exactly, which would deflate to almost nothing, so every time gets some noise."""
    program = double_buffered_add()
    page, seconds = timed_page(program, load_chip("Ascend910B1"), jitter_cycles=50)
    file.write_bytes(page)
    print(f"{len(program):,} instructions")
    print(f"  written in  {seconds:.2f} s of CPU")
    print(f"  size        {len(page) / 1e6:.1f} MB (target 30 MB)")


def in_chromium(page: Page, file: Path) -> None:
    """The main thread's CPU time is given too, as it depends less on what else the machine is doing."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clocks() -> np.ndarray:
        metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
        return np.array([time.perf_counter(), metrics["ThreadTime"]])

    def run(statements: str) -> None:
        card = "document.querySelector('.timeline')"
        page.evaluate(f"async () => {{ const timeline = await {card}.timeline; {statements} }}")

    start = time.perf_counter()
    page.goto(file.as_uri())
    run("")
    print("  opens in    {:.2f} s, {:.2f} s of CPU (target 3 s)".format(*(clocks() - [start, 0])))
    redraws = []
    for scene in SCENES:
        run(f"{scene}; timeline.viewport.show(...timeline.viewport.bounds)")
        for _ in range(ZOOM_STEPS):
            before = clocks()
            run(REDRAW)
            redraws.append(1000 * (clocks() - before))
    for name, pick in (("median", np.median), ("slowest", np.max)):
        print("  {:7} redraw {:.0f} ms, {:.0f} ms of CPU (target 50 ms)".format(name, *pick(redraws, axis=0)))


def main() -> None:
    small_kernel()
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH.")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        large_page(file := Path(folder, "large.html"))
        browser = playwright.chromium.launch(executable_path=chromium)
        in_chromium(browser.new_page(viewport={"width": 1366, "height": 768}), file)


if __name__ == "__main__":
    main()
