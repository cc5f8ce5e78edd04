import pytest
from programs import ProgramBuilder, vector

from npulens.checker import Evidence
from npulens.checker.overlap import operand_overlap
from npulens.chips import load_chip
from npulens.program import Access, Opcode, Pipe

REPEATS = 8


@pytest.mark.parametrize(
    ("opcode", "row_address", "rules"),
    [
        (Opcode.VCOPY, 0, []),
        (Opcode.VCOPY, 256, ["operand-overlap"]),
        (Opcode.VABS, 0, ["operand-overlap"]),
    ],
)
def test_only_a_copy_may_spread_its_first_row_over_itself(opcode, row_address, rules):
    builder = ProgramBuilder("broadcast")
    row = vector(Access.READ, row_address, 256 * REPEATS)._replace(repeat_stride=0)
    builder.core().emit(opcode, Pipe.V, vector(Access.WRITE, 0, 256 * REPEATS), row, count=REPEATS)
    findings = operand_overlap(Evidence(builder.build(), load_chip("Ascend910B1")))
    assert [each.rule for each in findings] == rules
