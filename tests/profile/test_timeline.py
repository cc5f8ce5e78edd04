import numpy as np
import pytest
from timelines import Script, add_vector_core, detail_of, mix_kernel, vector_kernel

from npulens.errors import InputError
from npulens.profile.timeline import CorePlace, Lane
from npulens.profile.totals import core_totals, union_us
from npulens.profile.window import Window, cut, on_chosen_cores, require_chosen_cores
from npulens.program import CrossCoreScope, Frame, Opcode, Pipe


def listing(timeline, core=0):
    rows = timeline.slices[timeline.slices["core"] == core]
    return [
        (timeline.lanes[row["lane"]], timeline.names[row["name"]], row["start_us"], row["end_us"])
        for row in rows
    ]


def test_a_cube_core_in_the_simulators_words():
    assert listing(mix_kernel().timeline) == [
        ("MTE2", "MOV_OUT_TO_L1", 0.2, 0.4),
        ("MTE1", "LOAD_2D", 0.4, 0.45),
        ("CUBE", "MMAD", 0.45, 0.6),
        ("ALL", "BAR", 0.3, 0.6),
        ("FIXP", "FIX_L0C_TO_OUT", 0.6, 0.9),
        ("FIXP", "SET_CROSS_CORE", 0.9, 0.9),
        ("CACHEMISS", "COLD_FETCH", 0.1, 0.2),
        ("FLOWCTRL", "END", 0.9, 0.9),
    ]


def test_parameters():
    timeline = vector_kernel(1).timeline
    assert [detail_of(timeline, index) for index in range(1, 6)] == [
        "Src:OUT,Dst:UB@0x0,Bytes:4096,Bursts:1x4096,",
        "Src:OUT,Dst:UB@0x1000,Bytes:4096,Bursts:1x4096,",
        "PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:0,",
        "PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:0,",
        "Src:UB@0x0,Src:UB@0x1000,Dst:UB@0x2000,Repeat:16,Dtype:F16,",
    ]


def test_blocks_are_shown_on_the_cores_that_ran_them():
    assert vector_kernel(3).timeline.cores == ("core0.veccore0", "core0.veccore1", "core1.veccore0")
    assert mix_kernel().timeline.cores == ("core0.cubecore0", "core0.veccore0", "core0.veccore1")
    script = Script()
    for _ in range(3):
        script.builder.core()
        add_vector_core(script)
    timeline = script.profile(("", "all"), physical=[0, 1, 0]).timeline
    assert np.bincount(timeline.slices["core"][timeline.named("VADD")]).tolist() == [2, 1]


def test_a_range_lasts_until_the_work_issued_in_it_has_finished():
    timeline = vector_kernel(1).timeline
    (mark,) = timeline.slices[timeline.on_lane(Lane.USERMARK)]
    assert (timeline.names[mark["name"]], mark["start_us"], mark["end_us"]) == ("compute", 1.0, 3.2)
    assert [timeline.stacks[mark[column]].line.line for column in ("stack", "stop_stack")] == [9, 12]


def test_ranges_nest_and_an_open_one_ends_with_its_block():
    script = Script()
    script.builder.core()
    script.add((150, 150), 1, Opcode.MARK_STOP, Pipe.S, label=1)
    script.add((200, 200), 2, Opcode.MARK_START, Pipe.S, label=1)
    script.add((300, 300), 3, Opcode.MARK_START, Pipe.S, label=2)
    script.add((300, 400), 4, Opcode.VADD, Pipe.V)
    script.add((310, 310), 5, Opcode.MARK_STOP, Pipe.S, label=2)
    script.add((400, 900), 6, Opcode.VADD, Pipe.V)
    ranges = [row[2:] for row in listing(script.profile(("", "a", "b")).timeline) if row[0] == "USERMARK"]
    assert ranges == [(0.2, 0.9), (0.3, 0.4)]


def test_starting_a_range_again_ends_the_one_before():
    script = Script()
    script.builder.core()
    for start in (200, 500):
        script.add((start, start), 1, Opcode.MARK_START, Pipe.S, label=1)
        script.add((start, start + 400), 2, Opcode.VADD, Pipe.V)
    ranges = [row[2:] for row in listing(script.profile(("", "a")).timeline) if row[0] == "USERMARK"]
    assert ranges == [(0.2, 0.6), (0.5, 0.9)]


def test_one_set_releases_both_vector_cores():
    timeline = mix_kernel().timeline
    cores = timeline.slices["core"]
    crossing = [(cores[a], cores[b]) for a, b in timeline.arrows.tolist() if cores[a] != cores[b]]
    assert crossing == [(0, 1), (0, 2)]
    assert len(timeline.arrows) == 2 + 2 * 2


def test_cores_that_all_meet_get_one_arrow_each():
    script = Script()
    for _ in range(5):
        script.builder.core()
        script.add((200, 200), 1, Opcode.SET_CROSS_CORE, Pipe.MTE3, count=CrossCoreScope.SAME_KIND)
        script.add((200, 300), 1, Opcode.WAIT_CROSS_CORE, Pipe.S, count=CrossCoreScope.SAME_KIND)
    arrows = script.profile().timeline.arrows
    assert len(arrows) == len(set(arrows["set"])) == len(set(arrows["wait"])) == 5


def test_throughput_spreads_each_transfer_over_its_span():
    throughput = vector_kernel(2).timeline.throughput
    bytes_each_us = {name: rates["mib_per_s"] * 2**20 / 1e6 / 2 for name, rates in throughput.items()}
    assert bytes_each_us["GM_TO_UB"] == pytest.approx([0, 4096 + 4096 / 3, 4096 * 2 / 3, 0, 0], abs=0.1)
    assert bytes_each_us["TOTAL_TO_GM"] == pytest.approx([0, 0, 0, 4096, 0], abs=0.1)
    assert not bytes_each_us["GM_TO_L1"].any()


def test_totals_count_overlap_twice_in_cycles_and_once_in_time():
    timeline = vector_kernel(1).timeline
    lines = core_totals(timeline, timeline.rows_by_core()["core0.veccore0"], 1000).lines
    loads, caller = lines[Frame(Script.file, 10)], lines[Frame(Script.file, 30)]
    assert (loads.calls, loads.cycles, loads.running_us, loads.size_bytes) == (
        2,
        2500,
        pytest.approx(2),
        8192,
    )
    assert (caller.calls, caller.running_us) == (8, pytest.approx(3))


def test_union_equals_counting_covered_ticks():
    random = np.random.default_rng(0)
    start, group = np.sort(random.integers(0, 300, 120)), random.integers(0, 4, 120)
    end = start + random.integers(0, 20, 120)
    ticks = [
        {t for a, b in zip(start[group == g], end[group == g], strict=True) for t in range(a, b)}
        for g in range(4)
    ]
    assert union_us(start / 1.0, end / 1.0, group).tolist() == list(map(len, ticks))


def test_a_window_drops_whole_cores_before_it_cuts_time():
    timeline = vector_kernel(8).timeline  # 11 slices on each of core0.veccore0 to core3.veccore1.
    assert cut(timeline, Window(limit=88)).note is None
    fewer = cut(timeline, Window(limit=87))
    assert (len(fewer.timeline), len(fewer.timeline.arrows), fewer.cut_in_time) == (66, 12, False)
    assert "keep 66 of 88 instructions: core 0 to 2, from 0.90 to 4.00 us" in fewer.note
    assert "--timeline-limit" in fewer.note
    shorter = cut(timeline, Window(limit=10))
    assert (len(shorter.timeline), shorter.cut_in_time) == (10, True)
    assert shorter.timeline.slices["start_us"].max() == 1.3


def test_chosen_cores_all_stay():
    window = Window(frozenset({1, 3}), limit=8)
    kept = cut(on_chosen_cores(vector_kernel(8).timeline, window), window).timeline
    assert list(kept.rows_by_core()) == [
        "core1.veccore0",
        "core1.veccore1",
        "core3.veccore0",
        "core3.veccore1",
    ]


def test_a_window_with_nothing_in_it_says_where_to_look():
    timeline = vector_kernel(8).timeline
    with pytest.raises(InputError, match=r"did not run on core 9, but on core 0 to 3"):
        require_chosen_cores(timeline, Window(frozenset({9})))
    with pytest.raises(InputError, match=r"from 0\.90 to 4\.00 us"):
        cut(timeline, Window(start_us=5))


@pytest.mark.parametrize(
    ("text", "name"),
    [("core19.veccore1_code_exe.csv", "core19.veccore1"), ("core2", "core2.cubecore0"), ("core2duo", "None")],
)
def test_core_names(text, name):
    assert str(CorePlace.parse(text)) == name
