"""What the page says, for each kind of result."""

from dataclasses import replace

import pytest
from click.testing import CliRunner
from models import fetched, gm
from playwright.sync_api import expect
from predictions import mix_program, predict, vector_program
from timelines import vector_kernel

import npulens
from mskpp import Chip
from npulens.chips import load_chip
from npulens.cli import analyze, diff
from npulens.profile import Core, Counter, Limits, Profile, Source
from npulens.program import CoreKind, Finding, Frame, GainBasis, Priority, Severity, Stack
from npulens.program.identity import without_source
from npulens.report.folder import write_result
from npulens.report.html.page import result_page
from npulens.report.result import Launch, Result

COUNTERS = {
    Counter.TIME_US: 100,
    Counter.SCALAR_US: 5,
    Counter.MTE2_US: 90,
    Counter.GM_READ_BYTES: 3 << 20,
    Counter.GM_TO_UB_BYTES: 3 << 20,
    Counter.UB_TO_GM_BYTES: 0,
    Counter.L2_READ_MISS_BYTES: 3 << 20,
    Counter.L2_WRITE_MISS_BYTES: 0,
}
BOARD = Profile(
    "copy",
    Source.BOARD,
    duration_us=101,
    cores=tuple(Core(block, CoreKind.VECTOR, 0, COUNTERS) for block in range(40)),
    limits=Limits.of(load_chip("Ascend910B1")),
)
AWKWARD = '</script><!-- <b>加法</b> & "x" {{ 1 }}'


def page_of(*profiles, fresh=False):
    return result_page(Result(tuple(map(Launch, profiles))), fresh=fresh)


def saved(folder, profile):
    folder.mkdir()
    write_result(folder, Result((Launch(profile),)))
    return str(folder)


def test_a_boards_counters_give_the_verdict_the_bars_and_the_diagram(opened):
    page = opened(page_of(BOARD))
    expect(page.locator(".masthead .tag")).to_have_text("Measured")
    # 40 x 3 MiB in 101 us is 1.25 TB/s, which is 69% of 1.8 TB/s.
    expect(page.locator(".tile strong")).to_contain_text(["101.00 µs", "Latency bound", "69%"])
    expect(page.locator(".pipes tr").first).to_have_text("MTE2 90% 90.00 µs")
    assert [page.locator(f".cores i{kind}").count() for kind in ("", ".unused")] == [48, 8]
    flows = page.locator(".flow")
    expect(flows.filter(has_text="HBM to L2")).to_contain_text("120 MiB 69% of peak")
    expect(flows.filter(has_text="UB to GM")).to_contain_text("none")
    expect(flows.filter(has_text="Vector reads")).to_contain_text("not counted")


def test_a_mix_kernel_has_every_section_in_order_and_fits_a_laptop(opened):
    profile = replace(predict(mix_program()), timeline=vector_kernel().timeline)
    advice = Finding("tile", Severity.ADVICE, "Larger.", None, (), 1, 28, GainBasis.ESTIMATE, Priority.HIGH)
    error = Finding("race", Severity.ERROR, "Racy.", Stack((Frame("fused.asc", 2),)))
    page = opened(result_page(Result((Launch(profile, (advice, error)),))))
    expect(page.locator(".masthead .tag")).to_have_text("Predicted")
    expect(page.locator("h2")).to_have_text(
        ["Errors and advice", "Critical path", "Roofline", "Pipes and cores", "Memory", "Source", "Timeline"]
    )
    expect(page.locator(".finding")).to_contain_text(["race", "high priority"])
    expect(page.locator(".gain")).to_have_text("saves about 28% an estimate")
    expect(page.locator(".memory .title")).to_have_text(["Cube cores", "Vector cores"])
    for table in page.locator(".path table").all():
        times_us = [float(text.split()[0]) for text in table.locator(".muted").all_inner_texts()]
        assert sum(times_us) == pytest.approx(profile.duration_us, abs=0.04)
    page.get_by_role("button", name="Links").click()
    expect(page.locator("figcaption:visible")).to_contain_text(["GM to L1", "GM to UB"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 1366


def test_markup_and_chinese_appear_as_text(opened, tmp_path):
    (file := tmp_path / "<i>核 'k'.asc").write_text(f"// {AWKWARD}\n" * 30, encoding="utf-8")
    profile = replace(vector_kernel(file=file, label=AWKWARD), kernel=AWKWARD, notes=(AWKWARD,))
    finding = Finding("race", Severity.ERROR, AWKWARD, Stack((Frame(str(file), 9),)))
    page = opened(result_page(Result((Launch(profile, (finding,)),)), fresh=True))
    page.get_by_role("button", name="Show on the timeline").click()
    for selector in ("h1", ".note", ".message", ".listing code", ".details h4"):
        expect(page.locator(selector).first).to_contain_text(AWKWARD)
    expect(page.locator(".details [data-source]").first).to_have_text(f"{file.name}:9")
    assert AWKWARD in page.title()


def test_repeated_launches_share_a_row_and_a_faulty_one_is_shown_first(opened):
    quick, error = Launch(replace(vector_kernel(), kernel="quick")), Finding("race", Severity.ERROR, "Racy.")
    page = opened(result_page(Result((quick, quick, Launch(BOARD, (error,)), quick))))
    rows = page.locator(".overview [data-tab]")
    expect(rows).to_contain_text(["1 and 2 alike quick", "3 copy"])
    expect(page.locator(".launch:visible h1")).to_have_text("copy")
    rows.first.click()
    expect(page.locator(".launch:visible h1")).to_have_text("quick")
    expect(page.locator(".timeline .span")).to_contain_text("µs")


def test_of_many_launches_the_longest_are_shown_in_full():
    text = page_of(*(replace(BOARD, duration_us=200 + each) for each in range(30))).decode()
    assert "12 are shown in full" in text
    assert [f"<strong>{time}.00" in text for time in (200, 214, 229)] == [False, True, True]


def test_a_diff_has_the_change_and_both_sides(opened, tmp_path):
    profiles = [predict(vector_program(tiles)) for tiles in ((8, 8), (4, 4))]
    folders = [saved(tmp_path / name, each) for name, each in zip("ab", profiles, strict=True)]
    done = CliRunner().invoke(diff.command, [*folders, "--html", str(file := tmp_path / "new/diff.html")])
    assert f"Report:  {file}" in done.output
    page = opened(file.read_bytes())
    speedup = profiles[0].duration_us / profiles[1].duration_us
    expect(page.locator(".tile strong").first).to_have_text(f"{speedup:.2f}x faster")
    expect(page.locator(".changes tr", has_text="read from GM")).to_contain_text("512 KiB 256 KiB -50.0%")
    page.get_by_role("button", name="Before").click()
    expect(page.locator(".launch:visible .tile").first).to_contain_text(f"{profiles[0].duration_us:.2f}")


def test_a_failed_run_says_so_alone_and_in_a_diff(tmp_path):
    failed = Result((Launch(Profile(None, Source.BOARD, failed=True)),))
    assert b"Failed run" in result_page(failed)
    text = npulens.diff(failed, Result((Launch(BOARD),)), html=tmp_path / "diff.html").page.read_text()
    assert "no durations to compare" in text


def test_every_real_folder_gives_a_page(shared, tmp_path):
    for folder in filter(lambda path: path.is_dir(), (shared / "profiles").iterdir()):
        result = npulens.analyze(folder, soc="Ascend910B1", html=tmp_path / "page.html")
        text = result.page.read_text(encoding="utf-8")
        assert ("tag predicted" in text, "tag measured" in text) == (result.predicted, not result.predicted)
        assert all(
            f"{each.duration_us:.2f}" in text for each in result.launches if (each.duration_us or 0) > 1
        )


def test_source_is_shown_only_while_it_is_what_ran(tmp_path):
    (file := tmp_path / "add.asc").write_text("load();\nsum();\nstore();\nbystander();\n")
    profile = predict(vector_program(file=str(file)))
    assert b"bystander" in page_of(profile)
    file.write_text("edited();\nsum();\nstore();\nbystander();\n")
    text = page_of(profile).decode()
    assert [word in text for word in (">load<", "edited", ">bystander<", "changed since")] == [1, 0, 0, 1]


def test_without_source_no_path_or_text_is_left(tmp_path):
    (file := tmp_path / "secret.asc").write_text("secret();\n" * 3)
    (program,) = without_source([vector_program(file=str(file))])
    text = page_of(predict(program), fresh=True).decode()
    assert "secret" not in text
    assert "&lt;source 1&gt;" in text


def test_an_mskpp_model_writes_its_page_on_request(opened, tmp_path):
    with Chip("Ascend910B1", output=None) as chip:
        fetched(gm(32, 48), "UB")
    page = opened(chip.result.write_report(tmp_path / "model.html").read_bytes())
    expect(page.locator(".tile").first).to_contain_text(f"{chip.result.task_duration_us:.2f} µs")
    expect(page.locator(".listing").first).to_contain_text(".load(")
    expect(page.locator(".timeline .span")).to_contain_text("µs")


@pytest.mark.parametrize(
    ("name", "message"),
    [("OpBasicInfo.csv", "is not an HTML file"), ("OpBasicInfo.csv/page.html", "Cannot write")],
)
def test_a_page_never_replaces_another_kind_of_file(tmp_path, name, message):
    folder = saved(tmp_path / "run", predict(vector_program()))
    before = {path: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    done = CliRunner().invoke(analyze.command, [folder, "--html", f"{folder}/{name}"])
    assert isinstance(done.exception, npulens.InputError)
    assert message in str(done.exception)
    assert {path: path.read_bytes() for path in (tmp_path / "run").iterdir()} == before
