import csv
import json
import runpy
from pathlib import Path

import pytest
from models import fetched, gm, held, here, trace_events

from mskpp import Chip, Core, ModelError, Tensor, VecScope, set_flag, vexp, wait_flag
from npulens.formats.mskpp_chart import write_chart
from npulens.formats.mskpp_tables import write_instruction_table
from npulens.profile.model_statistics import Statistic

SCRIPTS = (
    "add_tiled axpy_chain cache_hit_ratio cast flash_attention matmul_k_accum matmul_nd2nz_bias slicing "
    "softmax vecscope_add"
)


def table(folder, name):
    with Path(folder, f"{name}_statistic.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def untimed(rows):
    return [[cell for cell in row.items() if cell[0] not in ("Duration(us)", "Cycle")] for row in rows]


def outline(event):
    arguments = event["args"]
    amounts = [arguments.get(key) for key in ("name", "Size(B)", "Ops")]
    return [key for key in event if key != "cat"], event["name"], event.get("tid"), list(arguments), amounts


@pytest.mark.parametrize("script", SCRIPTS.split())
def test_scripts_give_the_vendors_names_bytes_and_operations(script, shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chip = runpy.run_path(str(shared / "kpp/scripts" / f"{script}.py"))["chip"]
    expected = shared / "kpp/expected" / script
    # For vecscope_add, the vendor's instruction table counts one unit of each pair.
    for name in ["Pipe"] if script == "vecscope_add" else ["Pipe", "Instruction"]:
        assert untimed(table(chip.output_dir, name)) == untimed(table(expected, name))
    if (expected / "trace.json").exists():
        theirs = json.loads((expected / "trace.json").read_text())["traceEvents"]
        assert list(map(outline, trace_events(chip))) == list(map(outline, theirs))


def two_cores():
    with Core("aic0"):
        fetched(gm(16, 16), "L1", "L0A")
        set_flag("aic0_PIPE-MTE1", "aiv0_PIPE-MTE2", 1)
    with Core("aiv0"):
        wait_flag("aic0_PIPE-MTE1", "aiv0_PIPE-MTE2", 1)
        for _ in range(3):
            x = fetched(gm(4096), "UB")
            set_flag("PIPE-MTE2", "PIPE-V", 2)
            wait_flag("PIPE-MTE2", "PIPE-V", 2)
            vexp(x, x)()


def written(folder, model=two_cores, measured=None):
    with Chip("Ascend910B1", output=folder) as chip:
        chip.enable_trace()
        chip.enable_metrics()
        if measured:
            (folder / "op_summary.csv").write_text(measured)
            chip.set_prof_summary_path(folder / "op_summary.csv")
        model()
    return chip


def test_the_tables_add_up_to_the_trace(tmp_path):
    chip = written(tmp_path)
    events = [event for event in trace_events(chip) if event["ph"] == "X"]
    for row in table(chip.output_dir, "Instruction"):
        own = [event for event in events if event["name"] == row["Instruction"]]
        assert sum(event["args"]["Cycle"] for event in own) == int(row["Cycle"])
        assert sum(event["dur"] for event in own) == pytest.approx(float(row["Duration(us)"]), abs=1e-4)
    total, *pipes = table(chip.output_dir, "Pipe")
    assert int(total["Cycle"]) == sum(int(row["Cycle"]) for row in pipes)
    assert float(total["Duration(us)"]) == round(max(event["ts"] + event["dur"] for event in events), 4)
    assert min(event["ts"] for event in events) == 0


def test_flags_in_the_trace(tmp_path):
    flags = [event for event in trace_events(written(tmp_path)) if event["name"].endswith("_FLAG")]
    assert [(event["pid"], event["tid"], event["id"], event["args"]["Detail"]) for event in flags[:4]] == [
        (0, 0, 1, "PIPE:aic0_MTE1,TRIGGERPIPE:aiv0_MTE2,FLAGID:1"),
        (1, 1, 1, "PIPE:aic0_MTE1,TRIGGERPIPE:aiv0_MTE2,FLAGID:1"),
        (1, 1, 2, "aiv0:PIPE:MTE2,TRIGGERPIPE:V,FLAGID:2"),
        (1, 5, 2, "aiv0:PIPE:MTE2,TRIGGERPIPE:V,FLAGID:2"),
    ]
    for raised, wait in zip(flags[::2], flags[1::2], strict=True):
        assert raised["ts"] < wait["ts"] + wait["dur"]


def test_a_vector_function_encloses_its_instructions(tmp_path):
    def model():
        x = fetched(gm(128), "UB")
        with VecScope("copy"):
            x.load(fetched(x, "VEC"))

    events = trace_events(written(tmp_path, model))
    load, register_load, store, gap, begin, end = (event for event in events if event["ph"] != "M")
    assert (gap["name"], begin["ph"], end["ph"], begin["tid"]) == ("WAIT_FLAG", "B", "E", 7)
    assert load["dur"] <= begin["ts"] < register_load["ts"] < store["ts"] < end["ts"]
    assert store["cat"] == here(-6)


def test_a_table_leaves_out_what_it_has_none_of(tmp_path):
    chip = written(tmp_path, lambda: vexp(held("UB", 8), Tensor("UB"))())
    text = Path(chip.output_dir, "Instruction_statistic.csv").read_bytes()
    assert text.startswith(b'"Instruction","Duration(us)","Cycle","Ops"\r\n"VEXP",')
    assert [row["Size(B)"] for row in table(chip.output_dir, "Pipe")] == ["0", "-"]


def test_an_empty_model(tmp_path):
    chip = written(tmp_path, lambda: None)
    assert [list(row.values()) for row in table(chip.output_dir, "Pipe")] == [["Total", "0.0", "0", "0", "0"]]
    assert {event["ph"] for event in trace_events(chip)} == {"M"}


MEASURED = """\
aicore_time(us),aic_mte2_time(us),aic_mte1_time(us),aiv_time(us),aiv_mte2_time(us),aiv_vec_time(us)
N/A,N/A,,0,0,0
3.0,0.5,0,4.0,1.5,0.25
Total,0.5,0,4.0,1.5,0.25
"""


def test_each_pipe_is_compared_with_that_of_its_own_kind_of_core(tmp_path):
    rows = table(written(tmp_path, measured=MEASURED).output_dir, "Pipe")
    assert {row["Pipe"]: row["ProfDuration(us)_0"] for row in rows} == {
        "Total": "4.0",
        "aic0-PIPE-MTE2": "0.5",
        "aic0-PIPE-MTE1": "-",
        "aiv0-PIPE-MTE2": "1.5",
        "aiv0-PIPE-V": "0.25",
    }
    assert float(rows[0]["ProfRatio_0"]) == pytest.approx(4 / float(rows[0]["Duration(us)"]), rel=1e-3)
    assert list(rows[0])[-1] == "ProfRatio_0"


def test_a_pipe_outside_any_core_is_compared_with_both_kinds(tmp_path):
    rows = table(written(tmp_path, lambda: fetched(gm(8), "UB"), MEASURED).output_dir, "Pipe")
    assert rows[1]["ProfDuration(us)_0"] == "2.0"


@pytest.mark.parametrize(
    ("text", "cause"),
    [(None, "Cannot read"), ("a,b\n1,2\n", "no column of pipe times"), ("aiv_time(us)\n0\n", "no row")],
)
def test_a_profile_that_cannot_be_compared(text, cause, tmp_path):
    if text:
        (tmp_path / "times.csv").write_text(text)
    with pytest.raises(ModelError, match=f"{here(1)}: .*{cause}"):
        Chip("Ascend910B1").set_prof_summary_path(tmp_path / "times.csv")


def test_a_scripts_names_stay_text(tmp_path):
    instructions = {"=1+</script><b>": Statistic(1, 7, 0.1, None, 1)}
    with (tmp_path / "both").open("wb") as file:
        write_instruction_table(file, instructions)
        write_chart(file, instructions, "<marquee>")
    text = (tmp_path / "both").read_text()
    assert "\n\"'=1+" in text and "<marquee>" not in text
    assert '"labels": ["=1+&lt;/script&gt;&lt;b&gt;"], "values": [7]' in text
