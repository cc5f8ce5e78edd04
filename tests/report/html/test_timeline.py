"""The timeline in Chromium. `timelines.add_vector_core` states the times that these tests expect."""

import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from predictions import vector_program
from timelines import SOURCE, crowded_kernel, mix_kernel, vector_kernel

import npulens
from npulens.chips import load_chip
from npulens.profile.predicted import profile_of
from npulens.profile.predicted_timeline import timeline_of
from npulens.profile.window import Window
from npulens.program import Finding, Frame, Severity, Stack
from npulens.report.html import launches, timeline
from npulens.report.html.page import result_page
from npulens.report.result import Launch, Result
from npulens.sim import schedule_program


class Card:
    """The timeline of a page, as a user's hand and eye reach it."""

    def __init__(self, page):
        self.page, self.element = page, page.locator(".timeline:visible")
        self.details = self.element.locator(".details")
        expect(self.element.locator(".span")).to_contain_text(" to ")
        self.element.evaluate("card => card.scrollIntoView()")

    def ask(self, function, argument=None):
        """`function` gets the script's Timeline, once that has drawn what is pending."""
        return self.element.evaluate(
            f"async (card, argument) => {{ const timeline = await card.timeline; timeline.draw(); "
            f"return ({function})(timeline, argument); }}",
            argument,
        )

    def span_us(self):
        self.ask("() => {}")
        return [float(each) for each in re.findall(r"[\d.]+", self.element.locator(".span").inner_text())]

    def point(self, lane, time_us, track="work", core=0):
        return self.ask(
            """({trace, viewport, canvas}, [core, name, kind, timeUs]) => {
              const {top, height} = trace.cores[core].lanes.find((lane) => lane.name === name)[kind];
              const corner = canvas.getBoundingClientRect();
              const x = viewport.xOf(timeUs / trace.header.tickUs);
              return [corner.x + x, corner.y + top + height / 4 - viewport.scroll];
            }""",
            [core, lane, track, time_us],
        )

    def click(self, *place, **more):
        self.page.mouse.click(*self.point(*place, **more))

    def colour(self, *place):
        return self.ask(
            """({canvas}, [x, y]) => {
              const corner = canvas.getBoundingClientRect();
              const copy = new OffscreenCanvas(1, 1).getContext("2d");
              copy.drawImage(canvas, Math.round(corner.x - x), Math.round(corner.y - y + 3));
              return [...copy.getImageData(0, 0, 1, 1).data];
            }""",
            self.point(*place),
        )[:3]


@pytest.fixture
def card_of(opened):
    def open_card(profile, *findings, **options):
        return Card(opened(result_page(Result((Launch(profile, findings),)), fresh=True, **options)))

    return open_card


def test_work_is_drawn_in_its_pipes_colour_in_light_and_in_dark(card_of):
    card = card_of(vector_kernel())
    assert card.colour("MTE3", 3.9) == [0xE0, 0x77, 0x18]
    assert card.colour("MTE3", 2.9) == [255, 255, 255]
    card.page.emulate_media(color_scheme="dark")
    assert card.colour("MTE3", 3.9) == [0xF5, 0x9E, 0x4B]
    assert max(card.colour("MTE3", 2.9)) < 50


def test_the_keys_and_the_mouse_zoom_and_pan(card_of):
    card = card_of(vector_kernel())
    whole, mouse, keyboard = card.span_us(), card.page.mouse, card.page.keyboard
    assert whole == pytest.approx([0.9, 4], abs=0.05)
    under_pointer = card.point("VECTOR", 3.1)
    mouse.move(*under_pointer)
    for _ in range(3):
        keyboard.press("w")
    start, end = card.span_us()
    assert end - start == pytest.approx((whole[1] - whole[0]) / 1.4**3, abs=0.03)
    assert card.point("VECTOR", 3.1) == pytest.approx(under_pointer, abs=3)
    keyboard.press("a")
    assert card.span_us()[0] < start
    keyboard.press("d")
    assert card.span_us() == [start, end]
    mouse.down()
    mouse.move(under_pointer[0] + 200, under_pointer[1], steps=2)
    mouse.up()
    assert card.point("VECTOR", 3.1)[0] == pytest.approx(under_pointer[0] + 200, abs=3)
    expect(card.details).to_contain_text("Click an instruction")
    for _ in range(4):
        keyboard.press("s")
    assert card.span_us() == whole
    mouse.wheel(0, -260)
    expect(card.element.locator(".span")).not_to_contain_text(f"{whole[0]:.2f}")
    assert np.ptp(card.span_us()) == pytest.approx(np.ptp(whole) / 2, abs=0.03)


def test_a_click_gives_details_and_a_call_stack_that_leads_to_the_source(card_of, tmp_path):
    (file := tmp_path / "kernel.asc").write_text(SOURCE)
    card = card_of(vector_kernel(file=file))
    card.click("MTE2", 2.5)  # Of the two loads that overlap, only the second is still running.
    for text in ("MOV_OUT_TO_UB", "Start1.500 µs", "1.500 µs, 1,500 cycles", "4,096 B", "Dst:UB@0x1000"):
        expect(card.details).to_contain_text(text)
    card.page.keyboard.press("ArrowLeft")
    expect(card.details).to_contain_text("Start1.000 µs")
    expect(card.details.locator("[data-source]")).to_have_text(["kernel.asc:10", "kernel.asc:30"])
    card.details.get_by_text("kernel.asc:30").click()
    expect(card.page.locator("tr.chosen")).to_contain_text("statement_30();")
    expect(card.page.locator("tr.chosen")).to_be_in_viewport()


def test_a_wait_leads_to_its_set_on_another_core(card_of):
    card = card_of(mix_kernel())
    card.click("FLOWCTRL", 0.5, track="sync", core=1)
    expect(card.details).to_contain_text("Paired withSET_CROSS_CORE on FIXP of core0.cubecore0")
    card.details.get_by_role("button", name="SET_CROSS_CORE").first.click()
    expect(card.details.locator("h4")).to_have_text("SET_CROSS_CORE")
    assert card.ask("({links}) => links.length") == 2


def test_why_it_waited_ends_at_the_work_that_held_it_up(card_of):
    program, chip = vector_program(), load_chip("Ascend910B1")
    schedule = schedule_program(program, chip)
    card = card_of(
        replace(profile_of(program, schedule, chip), timeline=timeline_of(program, schedule, chip))
    )
    card.page.locator('.listing [data-timeline="add.asc:2"]').click()
    expect(card.details.locator("h4")).to_have_text("VADD")
    reasons = card.details.locator("ul").first.locator("li")
    expect(reasons).to_contain_text(
        ["behind WAIT_FLAG", "for SET_FLAG on MTE2", "MOV_OUT_TO_UB on MTE2, add.asc:1"]
    )


def test_a_finding_marks_its_line_on_every_core(card_of):
    finding = Finding("race", Severity.ERROR, "Racy.", Stack((Frame("k.asc", 13),)))
    card = card_of(vector_kernel(blocks=3, file="k.asc"), finding)
    full = card.colour("MTE3", 3.9), card.colour("VECTOR", 3.17)
    card.page.get_by_role("button", name="Show on the timeline").click()
    expect(card.element.locator(".filter")).to_have_text("k.asc:13, 3 of them")
    expect(card.details.locator("h4")).to_have_text("MOV_UB_TO_OUT")
    assert card.colour("MTE3", 3.9) == full[0]
    assert card.colour("VECTOR", 3.17) != full[1]


def test_every_instruction_reaches_the_script_with_its_times(card_of):
    profile = crowded_kernel(seed=1, turns=600)
    rows = card_of(profile).ask(
        """({trace}) => Array.from(trace.columns.name, (_, row) => {
          const {lane} = trace.trackOf(row);
          return [lane.core.name, lane.name, trace.name(row), trace.start(row), trace.end(row)].join();
        })"""
    )
    whole = profile.timeline
    assert sorted(rows) == sorted(
        f"{whole.cores[core]},{whole.lanes[lane]},{whole.names[name]},{start * 1e4:.0f},{end * 1e4:.0f}"
        for core, lane, name, start, end in whole.slices[
            ["core", "lane", "name", "start_us", "end_us"]
        ].tolist()
    )


def test_a_crowded_strip_knows_how_busy_it_is(card_of):
    profile = crowded_kernel(seed=2, turns=600)
    whole = profile.timeline
    adds = whole.slices[whole.named("VADD") & (whole.slices["core"] == 0)]
    adds = adds[adds["lane"] == whole.lanes.index("VECTOR")]
    busy = {tick for row in adds for tick in range(round(row["start_us"] * 1e4), round(row["end_us"] * 1e4))}
    instants = list(range(0, 12000, 37))
    assert card_of(profile).ask(
        """({trace}, instants) => {
          const {strip} = trace.cores[0].lanes.find((lane) => lane.name === "VECTOR").work;
          return instants.map((instant) => strip.busyUntil(instant));
        }""",
        instants,
    ) == [sum(tick < instant for tick in busy) for instant in instants]


def test_past_the_limit_the_page_says_what_it_kept(card_of, monkeypatch):
    monkeypatch.setattr(launches, "INSTRUCTION_LIMIT", 30)
    card = card_of(vector_kernel(blocks=6))  # Eleven slices a block, two blocks to a group of cores.
    expect(card.element.locator(".note")).to_contain_text("22 of 66 instructions: 2 of 6 cores")


def test_the_users_window_applies(card_of):
    card = card_of(vector_kernel(blocks=6), window=Window(frozenset({2})))
    assert card.ask("({trace}) => trace.cores.map((core) => core.name)") == [
        "core2.veccore0",
        "core2.veccore1",
    ]


def test_too_many_distinct_parameters_are_said_to_be_left_out(card_of, monkeypatch):
    monkeypatch.setattr(timeline, "_DESCRIBED_AT_ONCE", 3)
    monkeypatch.setattr(timeline, "_MAX_DESCRIPTIONS", 2)
    card = card_of(vector_kernel())
    card.click("MTE3", 3.5)
    expect(card.details).to_contain_text("Parametersleft out")


def test_a_trace_of_the_vendors_simulator_has_a_timeline(opened, shared):
    card = Card(opened(result_page(result := npulens.analyze(shared / "profiles/a2-sim-gemv-4cores"))))
    assert card.ask("({trace}) => trace.columns.start.length") == len(result.launches[0].profile.timeline)
    slices = result.launches[0].profile.timeline.slices
    edges = [slices["start_us"].min(), slices["end_us"].max()]
    assert card.span_us() == pytest.approx(edges, abs=np.ptp(edges) / 50)
