from msgspec.structs import replace
from programs import ProgramBuilder

from npulens.chips import load_chip
from npulens.program import Opcode, Pipe
from npulens.sim import accuracy, expected_error
from npulens.sim.accuracy import MeasuredError


def test_only_an_unchanged_chip_with_published_cases_counts_as_validated():
    builder = ProgramBuilder("kernel")
    builder.core()
    program, measured = builder.build(), load_chip("Ascend910B1")
    assert "published vector cases" in str(expected_error(program, measured))
    assert expected_error(program, measured).validated
    assert not expected_error(program, replace(measured, clock_mhz=1000)).validated
    assert str(expected_error(program, load_chip("Ascend910B3"))).endswith("None of them ran on Ascend910B3.")


def test_the_error_is_that_of_the_chips_architecture_and_the_kernels_model(monkeypatch):
    def measured(cases, percent):
        return MeasuredError(cases, ("Ascend950PR_9589",), 1, 2, percent, 2 * percent)

    errors = {"dav-3510": {"reg": {"one": measured(3, 4), "other": measured(1, 8)}}}
    monkeypatch.setattr(accuracy, "read_errors", lambda: errors)
    builder = ProgramBuilder("kernel")
    builder.core().emit(Opcode.SIMD_VF, Pipe.V)
    error = expected_error(builder.build(), load_chip("Ascend950PR_9589"))
    assert (error.kind, error.measured.cases, error.measured.mean_percent, error.measured.worst_percent) == (
        "reg",
        4,
        5,
        16,
    )
    assert expected_error(builder.build(), load_chip("Ascend910B1")).measured is None
