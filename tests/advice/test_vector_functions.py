"""Each rule about vector functions trips on a flawed kernel, and the fixed one confirms its gain."""

from functools import cache
from pathlib import Path

import pytest
from kernels import Kernels

from npulens.advice import advise, vector_functions
from npulens.checker import Evidence
from npulens.chips import load_chip
from npulens.profile.counters import Counter
from npulens.profile.disassembly import describe
from npulens.profile.predicted import profile_of
from npulens.program import Opcode
from npulens.sim import schedule_program

CHIP = load_chip("Ascend950PR_9589")
RULE_OF = {
    "in_steps<false>": "vf-fusion",
    "in_steps<true>": "vf-fusion",
    "barriers": "vf-barrier",
    "invariant": "loop-invariant",
    "short_rows": "short-loop",
    "running_sum": "dual-issue",
    "long_chain": "dual-issue",
    "unaligned": "unaligned-stream",
    "strided": "bank-conflict",
}
KERNELS = Kernels(
    Path(__file__).with_name("register_kernels.asc").read_text(),
    [*RULE_OF, "many_registers", "counted"],
    ["--npu-arch=dav-3510"],
)
BRANCHING = Kernels(
    Path(__file__).with_name("branching_kernel.asc").read_text(),
    ["held<true>", "held<false>"],
    ["--npu-arch=dav-3510"],
)


@cache
def outcome(kernel, fixed, kernels=KERNELS):
    program = kernels.run(kernel, {"fixed": fixed}, soc=CHIP.name).program
    schedule = schedule_program(program, CHIP)
    advice = advise(Evidence(program, CHIP), schedule)
    assert not [note for note in advice.notes if "failed" in note]
    return program, schedule, {finding.rule: finding for finding in advice.findings}


@pytest.mark.parametrize(("kernel", "rule"), RULE_OF.items())
def test_a_rule_trips_on_the_flaw_and_the_fix_confirms_its_gain(kernel, rule):
    (_, flawed, findings), (_, fixed, left) = outcome(kernel, 0), outcome(kernel, 1)
    gained_percent = 100 * (1 - fixed.duration_us / flawed.duration_us)
    assert gained_percent > 5 and findings[rule].gain_percent == pytest.approx(gained_percent, abs=10)
    assert rule not in left or left[rule].gain_percent < gained_percent / 3
    assert findings.keys() <= {each.name for each in vector_functions.RULES} | {"idle-cores"}


def test_spills_are_reported_without_a_gain():
    finding = outcome("many_registers", 0)[2]["register-spill"]
    assert finding.message.startswith("40 vector registers") and finding.gain_percent is None
    assert "register-spill" not in outcome("many_registers", 1)[2]


@pytest.mark.parametrize("form", [1, 2, 3], ids=["type", "start", "step"])
def test_a_counter_that_rules_out_a_hardware_loop_is_reported_without_a_gain(form):
    finding = outcome("counted", form)[2]["software-loop"]
    assert finding.stack.line.line == KERNELS.line_of("// counted") and finding.gain_percent is None
    assert "software-loop" not in outcome("counted", 0)[2]


@pytest.mark.parametrize(("kernel", "pays"), [("held<true>", True), ("held<false>", False)])
def test_threads_are_advised_for_selects_only_where_they_are_faster(kernel, pays):
    (_, flawed, findings), (_, fixed, left) = (outcome(kernel, each, BRANCHING) for each in (0, 1))
    gained_percent = 100 * (1 - fixed.duration_us / flawed.duration_us)
    assert (gained_percent > 0) == ("branching-lanes" in findings) == pays
    assert "branching-lanes" not in left
    if pays:
        assert findings["branching-lanes"].gain_percent == pytest.approx(gained_percent, abs=10)
        assert findings["branching-lanes"].stack.line.line == BRANCHING.line_of("// selects")


def test_every_rule_has_a_kernel():
    tested_apart = {"register-spill", "software-loop", "branching-lanes"}
    assert {rule.name for rule in vector_functions.RULES} == {*RULE_OF.values(), *tested_apart}


@pytest.mark.parametrize(
    ("kernel", "text"), [("invariant", "// invariant"), ("running_sum", "// accumulates")]
)
def test_a_finding_names_the_operation(kernel, text):
    assert outcome(kernel, 0)[2][RULE_OF[kernel]].stack.line.line == KERNELS.line_of(text)


def test_the_profile_looks_inside_a_function():
    program, schedule, _ = outcome("running_sum", 0)
    profile = profile_of(program, schedule, CHIP)
    assert profile.cores[0].counters[Counter.VECTOR_OPERATIONS] == 50 * 256 * 64
    (line,) = [each for each in profile.lines if each.frame.line == KERNELS.line_of("// accumulates")]
    assert line.calls == 50 * 256 and line.time_us > schedule.duration_us / 3
    calls = (program.instructions["opcode"] == Opcode.SIMD_VF).nonzero()[0]
    assert describe(program, calls)[1] == ["Function:running_sum_function,Ops:PSET*1|VLD*256|VADD*256|VST*1,"]
