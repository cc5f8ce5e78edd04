import json

import pytest
from timelines import SOURCE, crowded_kernel, detail_of, mix_kernel, vector_kernel

from npulens.errors import InputError
from npulens.formats.simulator_reader import read_simulator
from npulens.formats.simulator_tree import TreeOptions, write_simulator_tree
from npulens.profile.counters import Counter
from npulens.profile.profile import Source
from npulens.profile.window import Window
from npulens.program import CoreKind, KernelKind, Pipe


def read(folder, pattern="**/*"):
    return read_simulator(sorted(path for path in folder.glob(pattern) if path.is_file()))


def written(tmp_path, profile, **options):
    write_simulator_tree(tmp_path, profile, TreeOptions(**options))
    return tmp_path / "simulator"


def contents(timeline):
    rows = [
        (
            *(timeline.cores[row["core"]], timeline.lanes[row["lane"]], timeline.names[row["name"]]),
            *(round(row["end_us"] * 1000), row["address"], row["size_bytes"], row["waits"]),
            *(timeline.stacks[row["stack"]].frames, detail_of(timeline, index)),
        )
        for index, row in enumerate(timeline.slices)
    ]
    arrows = sorted((rows[a], rows[b]) for a, b in timeline.arrows.tolist())
    return sorted(rows), arrows, {name: samples.tolist() for name, samples in timeline.throughput.items()}


@pytest.mark.parametrize("pattern", ["**/*", "trace.json", "*.bin"])
@pytest.mark.parametrize("profile", [mix_kernel(), crowded_kernel(2, turns=30)], ids=["mix", "crowded"])
def test_what_is_written_reads_back_equal(tmp_path, profile, pattern):
    back = read(written(tmp_path, profile), pattern)
    assert contents(back.timeline) == contents(profile.timeline)
    for field in ("kernel", "source", "soc", "block_dim", "duration_us"):
        assert getattr(back, field) == getattr(profile, field)


def test_cores_own_traces_keep_their_arrows(tmp_path):
    profile = crowded_kernel(3, turns=30)
    back = read(written(tmp_path, profile), "*/trace.json")
    assert contents(back.timeline)[:2] == contents(profile.timeline)[:2]


def test_counters_and_lines_from_a_trace(tmp_path):
    (tmp_path / "add.asc").write_text(SOURCE)
    profile = read(written(tmp_path, vector_kernel(2, tmp_path / "add.asc")))
    expected = {
        Counter.TIME_US: 3.1,
        Counter.MTE2_US: 2.0,
        Counter.VECTOR_US: 0.2,
        Counter.VECTOR_WAIT_US: 1.9,
        Counter.MTE2_INSTRUCTIONS: 2,
        Counter.GM_TO_UB_BYTES: 8192,
        Counter.GM_WRITE_BYTES: 4096,
    }
    assert {counter: profile.mean(counter) for counter in expected} == pytest.approx(expected)
    hottest = profile.lines[0]
    assert (hottest.frame.line, hottest.calls, hottest.pipe, hottest.text) == (
        10,
        4,
        Pipe.MTE2,
        "statement_10();",
    )
    assert hottest.time_us == pytest.approx(2)


def test_tables_alone_give_pipe_times_but_no_duration(tmp_path):
    profile = read(written(tmp_path, mix_kernel()), "*/*.csv")
    assert (profile.kind, profile.duration_us, profile.timeline) == (KernelKind.MIX, None, None)
    assert profile.values(Counter.MTE2_US) == [0.2, 2.0, 2.0]
    assert profile.values(Counter.TIME_US) == []
    assert "duration is unknown" in profile.notes[0]
    assert "at least 3.70 us" in profile.notes[0]  # Line 30: 0.2 to 0.9 us, and 1 to 4.


def test_an_unknown_pipe_is_named(tmp_path):
    (tmp_path / "core0.veccore0_instr_exe.csv").write_text(
        "instr,addr,pipe,call_count,cycles,running_time(us)\nA,4,RVECEX,1,9,0.5\nB,8,VECTRO,1,9,0.25\n"
    )
    profile = read(tmp_path)
    assert profile.total(Counter.VECTOR_US) == 0.5
    assert "'VECTRO' count towards no pipe" in profile.notes[-1]


def test_a_window_does_not_shorten_the_figures(tmp_path):
    profile = read(written(tmp_path, vector_kernel(4), window=Window(limit=6)))
    assert (profile.duration_us, profile.values(Counter.MTE3_US)) == (4.5, [0.8] * 4)
    assert "keep 6 of 44" in profile.notes[0]


def test_a_table_saved_by_a_spreadsheet(tmp_path):
    (tmp_path / "core1.veccore0_instr_exe.csv").write_text(
        "\ufeffExported\r\n\r\nINSTR;Addr;Pipe;Call_Count;Cycles;Running_Time(us);Detail\r\n"
        "VADD;0x10;vector;32;1728;0,96;Dtype:F32,Id:3\r\nWAIT_FLAG;20;VECTOR;2;925;0,5;\r\n"
    )
    (core,) = read(tmp_path).cores
    assert (core.block, core.counters) == (1, {Counter.VECTOR_US: 0.96, Counter.VECTOR_WAIT_US: 0.5})


def test_a_missing_figure_is_not_zero(tmp_path):
    (tmp_path / "core0.veccore0_code_exe.csv").write_text(
        "code,call_count,cycles,running_time(us)\na.cpp:1,2,9,NA\n"
    )
    with pytest.raises(InputError, match=r"code_exe.csv:2: .*running_time"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:1000], r"trace.json is truncated: .* at byte 1000"),
        (lambda data: b"", r"trace.json is truncated: .* at byte 0"),
        (lambda data: data[:1] + b"?" + data[2:], r"trace.json is not JSON .*byte 1"),
        (lambda data: data.replace(b'"dur":1.000', b'"dur":"long"'), r"trace.json .*traceEvents\[\d+\].dur"),
        (lambda data: data.replace(b'"format":1', b'"format":2'), "newer npulens"),
        (lambda data: b'{"traceEvents":[]}', "holds no instructions"),
    ],
)
def test_a_damaged_trace_names_the_file_and_the_place(tmp_path, damage, message):
    path = written(tmp_path, vector_kernel()) / "trace.json"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        read_simulator([path])


def test_the_vendors_merged_dialect(tmp_path):
    core, flag = {"pid": "core2.veccore1"}, {"id": "core2.veccore1_0"}
    code = "/usr/local/Ascend/ascend-toolkit/latest/copy.h:7\n/src/add.cpp:21"
    trace = [
        {"name": "MOV_OUT_TO_UB", "ph": "X", "ts": 5, "dur": 2, "tid": "MTE2", "args": {"code": code}},
        {"name": "cache_time", "ph": "X", "ts": 4, "dur": 1, "tid": "MTE2"},
        {"name": "SET_FLAG", "ph": "B", "ts": 6.999, "tid": "MTE2", **flag},
        {"name": "WAIT_FLAG", "ph": "B", "ts": 5.5, "tid": "VECTOR", **flag},
        {"name": "SET_FLAG", "ph": "E", "ts": 7, "tid": "MTE2", **flag},
        {"name": "WAIT_FLAG", "ph": "E", "ts": 7.5, "tid": "VECTOR", **flag},
        {"name": "flow", "ph": "s", "ts": 7, "tid": "MTE2", **flag},
        {"name": "flow", "ph": "t", "ts": 7.5, "tid": "VECTOR", **flag},
    ]
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": [event | core for event in trace]}))
    profile = read(tmp_path)
    assert (profile.source, profile.duration_us, profile.timeline.arrows.tolist()) == (
        Source.SIMULATOR,
        2.5,
        [(1, 2)],
    )
    assert (profile.cores[0].place, profile.mean(Counter.VECTOR_WAIT_US)) == ((2, True, 1), 2)
    assert [str(line.frame) for line in profile.lines] == ["add.cpp:21"]


def test_a_real_cores_trace(shared):
    folder = shared / "profiles/a2-sim-gemv-4cores/simulator/core3.veccore0"
    slices = [
        each for each in json.loads((folder / "trace.json").read_text())["traceEvents"] if each["ph"] == "X"
    ]
    profile = read(folder)
    timeline = profile.timeline
    assert len(timeline) == len(slices)
    assert profile.duration_us == max(e["ts"] + e["dur"] for e in slices) - min(e["ts"] for e in slices)
    assert len(timeline.arrows) == sum(each["name"] == "WAIT_FLAG" for each in slices)
    assert all(detail_of(timeline, a) == detail_of(timeline, b) for a, b in timeline.arrows.tolist())


def test_real_folders_that_lack_traces(shared):
    gemv = read(shared / "profiles/a2-sim-gemv-4cores")
    assert (gemv.kind, len(gemv.cores), gemv.duration_us) == (KernelKind.MIX, 12, None)
    lines = read(shared / "profiles/a2-sim-log10-code-lines").lines
    assert (str(lines[0].frame), lines[0].calls, lines[0].time_us) == (
        "candidate-source.py:60",
        1922,
        41.369999,
    )
    assert read(shared / "profiles/a2-sim-decimal-addr-excerpt").total(Counter.MTE2_INSTRUCTIONS) == 2


def test_a_real_mskpp_trace(shared):
    profile = read(shared / "kpp/expected/cast", "trace.json")
    assert (profile.source, profile.kind) == (Source.MSKPP, KernelKind.VECTOR)
    assert profile.total(Counter.MTE3_US) == pytest.approx(1099 / 1850)
    assert profile.total(Counter.UB_TO_GM_BYTES) == 8192


def test_a_traced_line_knows_its_kind_of_core(tmp_path):
    lines = {line.frame.line: line for line in read(written(tmp_path, mix_kernel())).lines}
    assert (lines[1].pipe, lines[1].core_kind) == (Pipe.MTE2, CoreKind.CUBE)
    assert (lines[10].pipe, lines[10].core_kind) == (Pipe.MTE2, CoreKind.VECTOR)
