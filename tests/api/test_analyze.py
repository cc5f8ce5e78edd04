import csv
import json
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner
from predictions import mix_program, predict, vector_program

import npulens
from npulens.cli import analyze as analyze_command
from npulens.cli import diff as diff_command
from npulens.formats.opprof import write_opprof
from npulens.profile import Counter, Source
from npulens.program import Finding, Frame, Severity, Stack
from npulens.report.folder import write_result
from npulens.report.result import Launch, Result

RACE = Finding(
    "race", Severity.ERROR, "Two writes.", Stack((Frame("a.asc", 3),), "Add"), (Stack((Frame("a.asc", 9),)),)
)
ADVICE = Finding("double-buffer", Severity.ADVICE, "Use two buffers.", gain_percent=28.0)


def written(folder, *programs, findings=()):
    folder.mkdir(exist_ok=True)
    return write_result(folder, Result(tuple(Launch(predict(each), findings) for each in programs), folder))


def timed(*launches):
    profile = predict(vector_program((1,)))
    return Result(tuple(Launch(replace(profile, kernel=name, duration_us=us)) for name, us in launches))


def test_every_real_folder_opens_with_its_files_durations(shared):
    folders = [path for path in (shared / "profiles").iterdir() if path.is_dir()]
    assert len(folders) == 19
    for folder in folders:
        result = npulens.analyze(folder)
        rows = [
            row
            for path in folder.rglob("OpBasicInfo*.csv")
            for row in csv.DictReader(path.read_text().splitlines())
        ]
        stated = sorted(float(row["Task Duration(us)"]) for row in rows if row["Op Name"] != "NA")
        if stated:
            assert sorted(launch.duration_us for launch in result.launches) == stated
        assert result.exit_status == ("failed" in folder.name)
        assert result.predicted == ("-sim-" in folder.name or "mskpp" in folder.name)
        assert analyze_command.command.callback(folder, None, None, None, False) == result.exit_status


@pytest.mark.parametrize(
    ("path", "duration_us"),
    [("a2-mix-matmul-leakyrelu-bin-only/visualize_data.bin", 300.06601), ("mskpp-matmul", 22866.9689)],
)
def test_durations_outside_the_basic_information(shared, path, duration_us):
    assert npulens.analyze(shared / "profiles" / path).launches[0].duration_us == duration_us


def test_launches_are_in_the_order_of_their_numbers(shared):
    launches = npulens.analyze(shared / "profiles/a2-launch-count-one-kernel").launches
    assert [launch.path.name for launch in launches] == ["0", "5", "13"]


def test_a_run_reads_back_equal_after_a_rename(tmp_path):
    result = written(
        tmp_path / "run", mix_program(), vector_program(), mix_program(), findings=(ADVICE, RACE)
    )
    (tmp_path / "run").rename(tmp_path / "kept")
    assert npulens.analyze(tmp_path / "kept").launches == result.launches
    (one,) = npulens.analyze(tmp_path / "kept/add/0").launches
    assert (one.profile, one.findings) == (result.launches[1].profile, (RACE, ADVICE))


def test_the_json_has_the_documented_shape_and_is_what_run_keeps(tmp_path):
    written(tmp_path, vector_program(), findings=(ADVICE, RACE))
    outcome = CliRunner().invoke(analyze_command.command, [str(tmp_path), "--json"], standalone_mode=False)
    document = json.loads(outcome.output)
    assert document == json.loads((tmp_path / "npulens.json").read_text())
    assert (outcome.return_value, document["schema"], document["predicted"]) == (1, 1, True)
    (launch,) = document["launches"]
    assert (launch["kernel"], launch["soc"], launch["block_dim"]) == ("add", "Ascend910B1", 2)
    race, advice = launch["findings"]
    assert (race["severity"], race["file"], race["line"], race["related"][0]["line"]) == (
        "error",
        "a.asc",
        3,
        9,
    )
    assert (advice["gain_percent"], advice["file"]) == (28, None)


def test_one_csv_under_any_name_gives_what_it_holds(tmp_path):
    (launch,) = written(tmp_path / "run", vector_program()).launches
    shutil.copy(tmp_path / "run/PipeUtilization.csv", tmp_path / "from a colleague.csv")
    (read,) = npulens.analyze(tmp_path / "from a colleague.csv").launches
    assert (read.duration_us, read.profile.total(Counter.GM_READ_BYTES)) == (None, None)
    assert read.profile.values(Counter.MTE2_US) == launch.profile.values(Counter.MTE2_US)


def test_soc_serves_only_where_the_files_name_no_chip(tmp_path):
    written(tmp_path, vector_program())
    (tmp_path / "npulens.json").unlink()
    (named,) = npulens.analyze(tmp_path, soc="ascend910b4").launches
    assert (named.soc, named.profile.source) == ("Ascend910B1", Source.NPULENS)
    assert named.profile.notes[-1:] == ("The files name Ascend910B1, so Ascend910B4 is not used.",)
    (tmp_path / "visualize_data.bin").unlink()
    assert npulens.analyze(tmp_path).launches[0].soc is None
    assert npulens.analyze(tmp_path, soc="ascend910b4").launches[0].profile.limits.vector_cores == 40


def test_a_record_of_another_run_is_ignored(tmp_path):
    written(tmp_path / "short", vector_program((1,)), findings=(RACE,))
    (long,) = written(tmp_path / "long", vector_program((9,))).launches
    shutil.copy(tmp_path / "short/npulens.json", tmp_path / "long")
    (read,) = npulens.analyze(tmp_path / "long").launches
    assert (read.duration_us, read.findings) == (long.duration_us, ())


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("npulens.json", lambda data: data[:500], "npulens.json cannot be read: .*truncated, at byte 500"),
        ("npulens.json", lambda data: data.replace(b'"schema":1', b'"schema":2'), "has schema 2"),
        ("npulens.json", lambda data: data.replace(b'"duration_us":', b'"duration_us":-'), "duration_us"),
        ("visualize_data.bin", lambda data: data[:-9], "visualize_data.bin is truncated: the block at byte"),
        ("Memory.csv", lambda data: data[:-40], "Memory.csv is truncated: line 3"),
        ("Memory.csv", lambda data: b"", "Memory.csv has no header"),
        ("OpBasicInfo.csv", lambda data: data + b"Total,,5.0,\n", "OpBasicInfo.csv:3: .* is not a launch"),
        ("L2Cache.csv", lambda data: data.replace(b"\n1,", b"\n0,"), "L2Cache.csv:3 repeats a core"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, name, damage, message):
    written(tmp_path, vector_program())
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    with pytest.raises(npulens.InputError, match=message):
        npulens.analyze(tmp_path)


def test_a_csv_cut_between_rows_is_noted(tmp_path):
    write_opprof(tmp_path, [predict(vector_program((1, 1, 1)))])
    (tmp_path / "Memory.csv").write_text("".join((tmp_path / "Memory.csv").read_text().splitlines(True)[:2]))
    (launch,) = npulens.analyze(tmp_path).launches
    assert launch.profile.notes == ("Memory.csv has 1 of the 3 blocks; totals cover only those.",)


def test_an_mskpp_model_has_its_named_cores(tmp_path):
    rows = ["Total,10.5,-", "aic0-PIPE-M,9.5,-", "aiv0-PIPE-MTE2,2.5,4096", "Sum,1.5,-"]
    (tmp_path / "Pipe_statistic.csv").write_text("\n".join(["Pipe,Duration(us),Size(B)", *rows]))
    profile = npulens.analyze(tmp_path).launches[0].profile
    assert (profile.source, profile.duration_us) == (Source.MSKPP, 10.5)
    assert [(core.name, core.counters) for core in profile.cores] == [
        ("cube0", {Counter.CUBE_US: 9.5}),
        ("vector0", {Counter.MTE2_US: 2.5, Counter.GM_READ_BYTES: 4096}),
    ]
    assert profile.notes == ("Pipe_statistic.csv:5 is left out: it names no known pipe.",)


def test_a_folder_without_a_profile_says_so(tmp_path):
    (tmp_path / "notes.csv").write_bytes(b"\xff\xfe")
    with pytest.raises(npulens.InputError, match="holds no profile"):
        npulens.analyze(tmp_path)
    with pytest.raises(npulens.InputError, match="is not a file or a folder"):
        npulens.analyze(tmp_path / "absent")


def test_diff_of_two_real_kernels(shared):
    folders = [str(shared / f"profiles/a2-mix-gemv-{order}major-2025-03") for order in ("col", "row")]
    (pair,) = json.loads(CliRunner().invoke(diff_command.command, [*folders, "--json"]).output)["pairs"]
    assert pair["speedup"] == pytest.approx(494.239990 / 269.179993)
    assert (pair["before"]["kernel"], pair["after"]["kernel"]) == ("FP32CMGemvAiv", "FP32RMGemvAiv")
    assert "1.84x faster" in CliRunner().invoke(diff_command.command, folders).output


def test_diff_pairs_kernels_by_name_and_launches_by_order_or_median():
    before = timed(("add", 10), ("add", 12), ("mul", 8), ("gone", 1))
    after = timed(*(("mul_0_mix_aic", us) for us in (9, 4, 2)), ("add", 5), ("add", 4))
    comparison = npulens.diff(before, after)
    assert [(pair.before.kernel, pair.speedup) for pair in comparison.pairs] == [
        ("add", 2),
        ("add", 3),
        ("mul", 2),
    ]
    assert [launch.kernel for launch in comparison.only_before] == ["gone"]
