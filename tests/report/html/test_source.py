from npulens.profile import HotLine, Profile, Source
from npulens.profile.timeline import Timeline, blank_slices
from npulens.program import Frame, Stack
from npulens.report.html.source import listings_of
from npulens.report.result import Launch


def test_only_a_line_with_slices_links_to_the_timeline(tmp_path):
    """An operation inside a vector function has a stack and a time, but the slice is its call's."""
    (tmp_path / "f.asc").write_text("Reg::Exp(y, x, all);\nasc_vf_call<f>();\n")
    inner, call = (Frame(str(tmp_path / "f.asc"), line) for line in (1, 2))
    slices = blank_slices(1)
    slices["stack"] = 1
    stacks = (Stack(()), Stack((call,)), Stack((inner, call)))
    timeline = Timeline(slices, ("core0.veccore0",), ("SIMD_VF",), stacks, details=None)
    profile = Profile("f", Source.NPULENS, lines=(HotLine(inner, 1, 1.0),), timeline=timeline)
    (listing,) = listings_of(Launch(profile), fresh=True)
    assert [row.runs for row in listing.excerpts[0]] == [False, True]
