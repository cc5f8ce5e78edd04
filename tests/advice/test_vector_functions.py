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
    [*RULE_OF, "many_registers"],
    ["--npu-arch=dav-3510"],
)


@cache
def outcome(kernel, fixed):
    program = KERNELS.run(kernel, {"fixed": fixed}, soc=CHIP.name).program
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


def test_every_rule_has_a_kernel():
    assert {rule.name for rule in vector_functions.RULES} == {*RULE_OF.values(), "register-spill"}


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
