import io
from dataclasses import replace

import pytest
from predictions import predict, vector_program
from rich.console import Console

from npulens.chips import load_chip
from npulens.profile import Core, Counter, HotLine, Limits, Profile, Source
from npulens.profile.critical_path import Cause, CriticalPath, PathPart
from npulens.program import CoreKind, Finding, Frame, KernelKind, Pipe, Severity, Stack
from npulens.report.changes import changes_of
from npulens.report.result import Comparison, Launch, Pair, Result
from npulens.report.terminal import print_result
from npulens.report.terminal_check import print_check
from npulens.report.terminal_diff import print_comparison

COUNTERS = {
    Counter.TIME_US: 100,
    Counter.MTE2_US: 90,
    Counter.VECTOR_US: 20,
    Counter.GM_READ_BYTES: 3 << 20,
    Counter.L2_READ_MISS_BYTES: 3 << 20,
    Counter.L2_WRITE_MISS_BYTES: 0,
}
PROFILE = Profile(
    "add",
    Source.NPULENS,
    "Ascend910B1",
    KernelKind.VECTOR,
    block_dim=48,
    duration_us=101,
    cores=tuple(Core(block, CoreKind.VECTOR, 0, COUNTERS) for block in range(48)),
    lines=(HotLine(Frame("/src/add.asc", 7), 96, 90, Pipe.MTE2, "DataCopy(x, gm[i], n);"),),
    expected_error_percent=3.14,
    limits=Limits.of(load_chip("Ascend910B1")),
)
SUMMARY = """\
add  vector kernel, 48 blocks, Ascend910B1
  Duration  101.00 us, predicted; mean error against boards for this kind: 3.1%
  Limit     memory bound: HBM runs at 83% of its peak; MTE2 is busy 90% of the time
  Roofline  83.1% of the nearest roof, HBM: 1.49 TB/s of 1.80 TB/s
  Traffic   144 MiB read from GM, 144 MiB through HBM
  Cores     48 of 48 vector cores, 100.00 us to 100.00 us each: balanced

Pipes, on an average core
  MTE2    ###########################...  90%  90.00 us
  vector  ######........................  20%  20.00 us

Hottest lines
  90.00 us  90%  MTE2  add.asc:7  DataCopy(x, gm[i], n);

error [race] add.asc:9  2 times
  Two writes.

advice [double-buffer]  saves 28%, predicted
  Use two buffers.
"""


def printed(show, value, width=120):
    file = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    show(value, Console(file=file, width=width))
    return file.buffer.getvalue().decode()


def test_the_whole_summary():
    advice = Finding("double-buffer", Severity.ADVICE, "Use two buffers.", gain_percent=28)
    race = Finding("race", Severity.ERROR, "Two writes.", Stack((Frame("/src/add.asc", 9),)), count=2)
    assert printed(print_result, Result((Launch(PROFILE, (advice, race)),))) == SUMMARY


def test_among_several_kernels_a_gain_names_the_one_that_it_is_a_share_of():
    advice = Finding("double-buffer", Severity.ADVICE, "Use two buffers.", gain_percent=28)
    launches = (Launch(PROFILE), Launch(replace(PROFILE, kernel="scale", duration_us=2), (advice,)))
    assert "advice [double-buffer] in scale  saves 28%" in printed(print_result, Result(launches))


def test_a_users_text_is_neither_markup_nor_a_control_sequence():
    hostile = "[/bold][red]x\x1b[2J\u4e2d"
    line = replace(PROFILE.lines[0], text=hostile)
    profile = replace(PROFILE, kernel=hostile, lines=(line,), notes=(hostile,))
    text = printed(print_result, Result((Launch(profile, (Finding("race", Severity.ERROR, hostile),)),)))
    assert text.count("[/bold][red]x?[2J?") == 4


@pytest.mark.parametrize("width", [40, 80])
def test_many_launches_stay_short_and_within_the_width(width):
    profile = predict(vector_program())
    launches = tuple(Launch(replace(profile, kernel=f"k{number % 50}")) for number in range(500))
    lines = printed(print_result, Result(launches), width).splitlines()
    assert lines[0].startswith("500 launches of 50 kernels")
    assert len(lines) < 10_000 / width
    assert max(map(len, lines)) <= width


def test_a_failed_run_is_not_a_run_of_no_time():
    text = printed(print_result, Result((Launch(Profile(None, Source.BOARD, failed=True)),)))
    assert text.startswith("Failed run")
    assert " us" not in text


def test_a_prediction_against_a_board_is_not_called_a_speedup():
    board = Launch(replace(PROFILE, source=Source.BOARD, duration_us=125, cores=()))
    text = printed(print_comparison, Comparison((Pair(Launch(replace(PROFILE, duration_us=100)), board),)))
    assert text.startswith("add  after is 25.0% longer")
    assert "MTE2 busy 90.00 us unknown" in " ".join(text.split())


def test_check_counts_the_findings_that_it_lists(capsys):
    stacks = (Stack((Frame("add.asc", 9), Frame("add.asc", caller))) for caller in (20, 30))
    findings = tuple(Finding("race", Severity.ERROR, "Two writes.", stack) for stack in stacks)
    print_check(Result((Launch(PROFILE, findings),)))
    said = capsys.readouterr().out
    assert said.count("[race]") == 1 and "1 error, 0 warnings" in said


def test_a_finding_in_a_helper_names_its_callers():
    stack = Stack((Frame("sync.h", 9), Frame("add.asc", 20), Frame("add.asc", 30)))
    result = Result((Launch(PROFILE, (Finding("race", Severity.ERROR, "Two writes.", stack),)),))
    assert "sync.h:9\n  Two writes.\n  Called from add.asc:20, add.asc:30.\n" in printed(print_result, result)


@pytest.mark.parametrize(("first_us", "verdict"), [(150, "balanced"), (400, "uneven, block 0")])
def test_blocks_that_take_turns_are_judged_by_their_cores_whole_time(first_us, verdict):
    """With ten of 100 us on each core, 50 us more is 5% of a core's time, and 300 us more is 23%."""
    times = [first_us, *[100] * 479]
    cores = (Core(at, CoreKind.VECTOR, 0, COUNTERS | {Counter.TIME_US: us}) for at, us in enumerate(times))
    said = printed(
        print_result, Result((Launch(replace(PROFILE, cores=tuple(cores), duration_us=1e4)),)), 200
    )
    assert f"each: {verdict}" in said and "on an average block" in said and "of a block's time" in said


@pytest.mark.parametrize(("launch_us", "is_named"), [(505, True), (101, False)])
def test_a_slow_start_is_named_as_the_limit(launch_us, is_named):
    path = CriticalPath(
        (PathPart(Cause.LAUNCH, "", launch_us), PathPart(Cause.WORKING, "V", 1010 - launch_us))
    )
    said = printed(
        print_result, Result((Launch(replace(PROFILE, duration_us=1010, critical_path=path)),)), 200
    )
    assert ("latency bound: starting the task and its blocks takes 50% of" in said) == is_named
    assert "outside the cores" not in said


def test_hot_lines_of_a_mix_kernel_name_the_kind_of_core():
    cores = (Core(0, CoreKind.CUBE, 0, COUNTERS), Core(0, CoreKind.VECTOR, 0, COUNTERS))
    lines = (
        HotLine(Frame("mix.asc", 3), 1, 90, Pipe.MTE2, core_kind=CoreKind.CUBE),
        HotLine(Frame("mix.asc", 8), 1, 80, Pipe.MTE2, core_kind=CoreKind.VECTOR),
        HotLine(Frame("mix.asc", 9), 1, 20, Pipe.V, core_kind=CoreKind.VECTOR),
    )
    text = printed(print_result, Result((Launch(replace(PROFILE, cores=cores, lines=lines)),)))
    assert text.split("Hottest lines\n")[1].splitlines() == [
        "  90.00 us  90%  cube MTE2    mix.asc:3",
        "  80.00 us  80%  vector MTE2  mix.asc:8",
        "  20.00 us  20%  vector       mix.asc:9",
    ]


def test_grids_that_take_turns_are_compared_by_the_time_of_a_core():
    halves = {counter: value / 2 for counter, value in COUNTERS.items()}
    split = replace(PROFILE, cores=tuple(Core(block, CoreKind.VECTOR, 0, halves) for block in range(96)))
    changes = {each.name: each.after for each in changes_of(Pair(Launch(PROFILE), Launch(split)))}
    assert [changes[name] for name in ("slowest vector core", "mean vector core", "MTE2 busy")] == [
        100,
        100,
        90,
    ]
