import csv
import re
from dataclasses import replace

import pytest
from predictions import TILE_BYTES, cube_program, mix_program, predict, vector_program

from npulens.chips import load_chip
from npulens.errors import InputError
from npulens.formats.board_columns import HEADERS
from npulens.formats.discovery import read_launches
from npulens.formats.opprof import opprof_name, parse_metrics, write_opprof
from npulens.profile import Counter, Limits


def records(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def read_one(path):
    (found,) = read_launches(path)
    return found.profile


@pytest.mark.parametrize("name", ["OpBasicInfo", *HEADERS])
def test_headers_equal_a_boards(shared, tmp_path, name):
    write_opprof(tmp_path, [predict(vector_program())])
    real = (shared / "profiles/a2-vector-add-8blocks" / f"{name}.csv").read_bytes()
    assert (tmp_path / f"{name}.csv").read_bytes().split(b"\n")[0] == real.split(b"\n")[0]


@pytest.mark.parametrize(
    "folder", ["a2-vector-add-8blocks", "a2-mix-vecadd-1block-cann852", "a2-mix-gemv-rowmajor-2025-03"]
)
def test_a_boards_counters_written_again_give_its_cells(shared, tmp_path, folder):
    """Every formula against the vendor's, but for L2's channels and older releases' peaks."""
    real = shared / "profiles" / folder
    write_opprof(tmp_path, [replace(read_one(real), limits=Limits.of(load_chip("Ascend910B1")))])
    compared = 0
    for path in real.glob("*.csv"):
        for theirs, ours in zip(records(path), records(tmp_path / path.name), strict=True):
            for column in theirs.keys() & ours.keys() - {"", "Op Name", "Op Type", "sub_block_id"}:
                old = "usage_rate" in column and folder != "a2-vector-add-8blocks"
                if old or re.search("_r[01]_|Freq", column) or {"NA", "N/A"} & {ours[column], theirs[column]}:
                    continue
                compared += 1
                assert float(ours[column]) == pytest.approx(float(theirs[column]), rel=1e-3, abs=2e-6), column
    assert compared > 140


def test_a_vector_row_has_the_documented_units(tmp_path):
    write_opprof(tmp_path, [predict(vector_program((4,)))])
    (row,) = records(tmp_path / "Memory.csv")
    seconds = float(row["aiv_time(us)"]) * 1e-6
    assert (row["sub_block_id"], row["GM_to_UB_datas(KB)"], row["GM_to_L1_datas(KB)"]) == (
        "vector0",
        "128.000000",
        "NA",
    )
    assert float(row["aiv_gm_to_ub_bw(GB/s)"]) == pytest.approx(8 * TILE_BYTES / 2**30 / seconds, rel=1e-5)
    assert records(tmp_path / "PipeUtilization.csv")[0]["aiv_icache_miss_rate"] == "NA"


def test_a_mix_kernels_ratios_divide_by_whole_microseconds(tmp_path):
    write_opprof(tmp_path, [replace(predict(mix_program()), duration_us=7.98)])
    cube, vector, *_ = records(tmp_path / "PipeUtilization.csv")
    assert float(vector["aiv_mte2_ratio"]) == pytest.approx(float(vector["aiv_mte2_time(us)"]) / 7, abs=1e-6)
    assert (cube["aiv_time(us)"], vector["aic_time(us)"]) == ("NA", "NA")
    assert records(tmp_path / "OpBasicInfo.csv")[0]["Mix Block Dim"] == "4"
    assert records(tmp_path / "ArithmeticUtilization.csv")[0]["aic_cube_fops"] == "8192"


@pytest.mark.parametrize("program", [vector_program, cube_program, mix_program])
def test_the_csvs_alone_read_back_equal(tmp_path, program):
    written = predict(program())
    write_opprof(tmp_path, [written])
    (tmp_path / "visualize_data.bin").unlink()
    read = read_one(tmp_path)
    assert (read.kernel, read.kind, read.duration_us) == (written.kernel, written.kind, written.duration_us)
    for ours, theirs in zip(written.cores, read.cores, strict=True):
        expected = {each: ours.counters[each] for each in theirs.counters}
        assert theirs.counters == pytest.approx(expected, rel=1e-4, abs=1e-4)
        assert ours.counters.keys() - expected.keys() <= {Counter.L2_EVICTED_BYTES, Counter.FIXPIPE_WAIT_US}


def test_metrics_choose_the_files(tmp_path):
    write_opprof(tmp_path, [predict(vector_program())], parse_metrics("pipeutilization, L2Cache"))
    assert {path.stem for path in tmp_path.glob("*.csv")} == {"OpBasicInfo", "PipeUtilization", "L2Cache"}
    assert parse_metrics("Roofline") >= set(HEADERS)
    with pytest.raises(InputError, match="no metric 'Pipes'"):
        parse_metrics("Pipes")


def test_several_launches_get_numbered_folders_that_stay_inside(tmp_path):
    profile = predict(vector_program())
    names = ["add", "../=sum<half, 8>", "add", "=1+1"]
    write_opprof(tmp_path, [replace(profile, kernel=name) for name in names])
    files = {str(path.parent.relative_to(tmp_path)): path for path in tmp_path.rglob("OpBasicInfo*")}
    assert {place: records(path)[0]["Op Name"] for place, path in files.items()} == {
        "add/0": "add",
        "add/1": "add",
        "____sum_half__8_/0": "../=sum<half, 8>",
        "_1_1/0": "'=1+1",
    }
    assert re.fullmatch(r"OpBasicInfo_\d{17}\.csv", files["add/1"].name)
    assert re.fullmatch(r"OPPROF_\d{14}_[A-Z]{16}", opprof_name())


def test_ascend_310p_has_one_row_for_all_cores(tmp_path):
    (tmp_path / "OpBasicInfo.csv").write_text(
        "Op Name,Op Type,Task Duration(us),Block Dim,\nadd,AiCore,12.0,8,\n"
    )
    (tmp_path / "L2Cache.csv").write_text("aic_l2_cache_hit_rate(%),\n75.000000,\n")
    (tmp_path / "PipeUtilization.csv").write_text(
        "aic_time(us),aic_vec_time(us),aic_mte2_ratio,\n10.0,9.0,0.5,\n"
    )
    profile = read_one(tmp_path)
    assert (profile.duration_us, profile.l2_hit_percent) == (12, 75)
    assert (profile.mean(Counter.VECTOR_US), profile.mean(Counter.MTE2_US)) == (9, 5)


def test_ascend_950_divides_a_mix_kernels_ratios_by_the_cores_time(tmp_path):
    (tmp_path / "OpBasicInfo.csv").write_text("Op Name,Op Type,Task Duration(us),\nfused,mix,20.5,\n")
    (tmp_path / "ArithmeticUtilization.csv").write_text(
        "block_id,sub_block_id,aiv_time(us),aiv_vec_ratio,aiv_vec_vf_ratio,\n0,vector0,10.0,0.5,0.4,\n"
    )
    outcomes = [
        f"{way}_{reach}_{end}"
        for way in ("read", "write")
        for reach in ("close", "far")
        for end in ("hit", "miss", "victim")
    ]
    header = ",".join(f"aiv_{name}" for name in ("time(us)", *outcomes))
    (tmp_path / "L2Cache.csv").write_text(f"block_id,sub_block_id,{header},\n0,vector0,10.0,{'2,1,1,' * 4}\n")
    profile = read_one(tmp_path)
    assert (profile.mean(Counter.VECTOR_US), profile.l2_hit_percent) == (5, 50)
