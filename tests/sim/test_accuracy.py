from msgspec.structs import replace

from npulens.chips import load_chip
from npulens.program.builder import ProgramBuilder
from npulens.sim import expected_error


def test_only_an_unchanged_chip_with_published_cases_counts_as_validated():
    builder = ProgramBuilder("kernel")
    builder.core()
    program, measured = builder.build(), load_chip("Ascend910B1")
    assert "published vector cases" in str(expected_error(program, measured))
    assert expected_error(program, measured).validated
    assert not expected_error(program, replace(measured, clock_mhz=1000)).validated
    assert str(expected_error(program, load_chip("Ascend910B3"))).endswith("None of them ran on Ascend910B3.")
