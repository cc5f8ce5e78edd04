import csv
import json
import re
from collections import Counter

import pytest
from timelines import SOURCE, Script, mix_kernel, vector_kernel

from npulens.formats.simulator_tree import TreeOptions, write_simulator_tree
from npulens.formats.visualize_bin import read_blocks
from npulens.profile.window import Window
from npulens.program import Opcode, Pipe


@pytest.fixture
def source(tmp_path):
    path = tmp_path / 'secret "kernels", é' / "add.asc"
    path.parent.mkdir()
    path.write_text(SOURCE)
    return path


def written(tmp_path, profile, **options):
    write_simulator_tree(tmp_path, profile, TreeOptions(**options))
    return tmp_path / "simulator"


def events(path):
    return json.loads(path.read_text())["traceEvents"]


def test_the_files_of_a_mix_kernel(tmp_path):
    folder = written(tmp_path, mix_kernel())
    expected = {"trace.json", "visualize_data.bin"} | {
        f"{core}/{name}"
        for core in ("core0.cubecore0", "core0.veccore0", "core0.veccore1")
        for name in ("trace.json", f"{core}_instr_exe.csv", f"{core}_code_exe.csv")
    }
    assert {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()} == expected


def test_the_tables(tmp_path):
    folder = written(tmp_path, vector_kernel(1, "/src/add.asc")) / "core0.veccore0"
    assert (folder / "core0.veccore0_instr_exe.csv").read_text().splitlines()[:4] == [
        "instr,addr,pipe,call_count,cycles,running_time(us),detail",
        'MOV_OUT_TO_UB,4100,MTE2,2,2500,2.000000,"Src:OUT,Dst:UB@0x0,Bytes:4096,Bursts:1x4096,"',
        'compute,4096,USERMARK,1,2200,2.200000,""',
        'WAIT_FLAG,4108,VECTOR,1,1900,1.900000,"PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:0,"',
    ]
    assert (folder / "core0.veccore0_code_exe.csv").read_text().splitlines()[:4] == [
        "code,call_count,cycles,running_time(us)",
        "/src/add.asc:30,8,7300,3.000000",
        "/src/add.asc:20,4,3800,2.100000",
        "/src/add.asc:10,2,2500,2.000000",
    ]


def test_headers_and_events_have_the_fields_of_real_files(tmp_path, shared):
    real = shared / "profiles/a2-sim-gemv-4cores/simulator/core0.cubecore0"
    own = written(tmp_path, mix_kernel()) / "core0.veccore0"
    for table in ("instr_exe", "code_exe"):
        first_lines = {next(each.glob(f"*{table}.csv")).read_bytes().split(b"\n")[0] for each in (real, own)}
        assert len(first_lines) == 1
    shapes = [{(event["ph"], *event) for event in events(each / "trace.json")} for each in (real, own)]
    assert shapes[0] == shapes[1]


def test_one_cores_trace(tmp_path, source):
    trace = events(written(tmp_path, vector_kernel(1, source)) / "core0.veccore0/trace.json")
    first, second = (event for event in trace if event["name"] == "MOV_OUT_TO_UB")
    assert first == {
        "args": {
            "code": f"{source}:10\n{source}:30",
            "detail": "Src:OUT,Dst:UB@0x0,Bytes:4096,Bursts:1x4096,",
            "pc_addr": "0x1004",
            "process_bytes": "4096",
        },
        "cname": "thread_state_iowait",
        "dur": 1.0,
        "name": "MOV_OUT_TO_UB",
        "ph": "X",
        "pid": 60,
        "tid": 1,
        "ts": 1.0,
    }
    assert (second["tid"], second["ts"], second["dur"]) == (2, 1.5, 1.5)
    assert {"args": {"name": "MTE2_2"}, "name": "thread_name", "ph": "M", "pid": 60, "tid": 2} in trace
    mark = next(event for event in trace if event["name"] == "compute")
    assert (mark["pid"], mark["args"]["trace_stop"]) == (120, f"{source}:12\n{source}:30")


def test_a_wait_is_drawn_from_the_end_of_the_work_before_it(tmp_path):
    script = Script()
    script.builder.core()
    script.add((200, 500), 1, Opcode.VADD, Pipe.V)
    script.flag(Pipe.MTE2, Pipe.V, wait_from=450, set_at=800)
    trace = events(written(tmp_path, script.profile()) / "core0.veccore0/trace.json")
    flags = [
        (event["name"], event["tid"], event["ts"], event["dur"]) for event in trace if "FLAG" in event["name"]
    ]
    assert flags == [("WAIT_FLAG", 1, 0.5, 0.3), ("SET_FLAG", 1, 0.799, 0.001)]


def test_the_merged_trace_is_what_mindstudio_insight_expects(tmp_path):
    path = written(tmp_path, mix_kernel()) / "trace.json"
    assert re.match(r'[^[]*"profilingType":"op"[^[]*"traceEvents":\[\{', path.read_text())
    trace = events(path)
    lanes = {event["tid"] for event in trace if event["ph"] in "XB"}
    assert lanes == {
        *("SCALAR", "FLOWCTRL", "MTE1", "CUBE", "FIXP", "MTE2", "MTE2_2"),
        *("VECTOR", "MTE3", "CACHEMISS", "ALL", "USERMARK"),
    } | {lane for lane in lanes if lane.endswith("_2")}
    # It pairs a flag's B with its E, and finds the flag's arrow, by the id alone.
    flags = Counter((event["id"], event["name"], event["ph"]) for event in trace if event["ph"] in "BE")
    assert (len(flags), set(flags.values())) == (16, {1})
    assert {key[0] for key in flags} <= {event["id"] for event in trace if event["ph"] == "t"}
    assert {event["cat"] for event in trace if event["ph"] == "s"} == {
        "FIXPToFLOWCTRL",
        "MTE2ToVECTOR",
        "VECTORToMTE3",
    }


def test_the_bin_follows_its_own_column_types(tmp_path, source):
    folder = written(tmp_path, vector_kernel(3, source))
    blocks = read_blocks(folder / "visualize_data.bin")
    assert [block.type for block in blocks] == [1, 2, 3, 4]
    assert (blocks[0].source_path, blocks[0].payload.decode()) == (str(source), SOURCE)
    assert blocks[1].payload == (folder / "trace.json").read_bytes()
    by_line, by_instruction = (json.loads(block.payload) for block in blocks[2:])
    assert (
        by_line["Cores"] == by_instruction["Cores"] == ["core0.veccore0", "core0.veccore1", "core1.veccore0"]
    )
    (file,) = by_line["Files"]
    assert file["Source"] == str(source)
    assert file["Lines"][1] == {
        "Address Range": [["0x1004", "0x1004"]],
        "Line": 10,
        "Cycles": [2500] * 3,
        "GPR Count": [-1] * 3,
        "Instructions Executed": [2] * 3,
        "Process Bytes": [8192] * 3,
    }
    assert set(by_line["Files Dtype"]["Lines"]) == set(file["Lines"][1])
    columns = by_instruction["Instructions Dtype"]["Instructions"]
    for instruction in by_instruction["Instructions"]:
        assert set(instruction) == set(columns)
        for column, value in instruction.items():
            assert isinstance(value, str) if columns[column] == 3 else list(map(type, value)) == [int] * 3
    load = next(each for each in by_instruction["Instructions"] if each["Address"] == "0x1004")
    assert (load["AscendC Inner Code"], load["Pipe"]) == (f"{source}:10", "MTE2")


def test_no_source_leaves_no_text_or_path(tmp_path, source):
    folder = written(tmp_path, vector_kernel(2, source), source=False)
    everything = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert b"VADD" in everything
    assert not re.search(rb"secret|add\.asc|statement_", everything)
    assert [block.type for block in read_blocks(folder / "visualize_data.bin")] == [2, 4]


def test_flags_and_throughput_can_be_left_out(tmp_path):
    folder = written(tmp_path, vector_kernel(), flags=False, throughput=False)
    assert {event["ph"] for event in events(folder / "trace.json")} == {"M", "X"}
    assert "FLAG" not in next(folder.rglob("*instr_exe.csv")).read_text()


def test_a_window_shortens_traces_but_not_tables(tmp_path):
    note = write_simulator_tree(tmp_path, vector_kernel(4), TreeOptions(Window(limit=6)))
    folder = tmp_path / "simulator"
    assert sum(event["ph"] in "XB" for event in events(folder / "trace.json")) == 6
    assert json.loads((folder / "trace.json").read_text())["npulens"]["window"] == note
    assert len(list(folder.glob("*/trace.json"))) == 2
    assert ["MOV_UB_TO_OUT" in path.read_text() for path in folder.glob("*/*instr_exe.csv")] == [True] * 4


def test_a_users_text_stays_text(tmp_path, source):
    label = '=1+"2",3'
    folder = written(tmp_path, vector_kernel(1, source, label))
    instructions, lines = (
        list(csv.reader(next(folder.rglob(name)).read_text().splitlines())) for name in ("*instr*", "*code*")
    )
    assert f"'{label}" in [row[0] for row in instructions]
    assert lines[1][0] == f"{source}:30"
    assert label in [event["name"] for event in events(folder / "trace.json")]
