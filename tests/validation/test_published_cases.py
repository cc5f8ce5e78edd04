"""Accuracy against the published boards must not fall."""

import msgspec
import pytest

from npulens.chips import load_chip
from npulens.search.fitting import read_parameters
from npulens.sim.accuracy import ACCURACY_FILE, MeasuredError
from validation.cases import read_groups, record_cases
from validation.scores import score, spread, wrong_steps


@pytest.fixture(scope="module")
def scores():
    return [score(each) for each in record_cases(read_groups())]


def test_accuracy_meets_its_targets_and_is_as_stated(scores):
    def within(errors, mean_percent, worst_percent=100):
        return errors.mean_percent <= mean_percent and errors.worst_percent <= worst_percent

    vector = [each for each in scores if each.kind == "vector"]
    assert within(spread(vector), 4, 12)
    assert within(spread(vector, "vector"), 3)
    assert within(spread(each for each in scores if each.kind != "vector"), 7, 30)
    assert within(spread(scores, "cube"), 3)
    # The two b4-overhead programs issue the same instructions, and differ only in the compiler's folding.
    assert wrong_steps(scores) == [("b4-overhead-before", "b4-overhead-after")]
    stated = msgspec.toml.decode(ACCURACY_FILE.read_bytes(), type=dict[str, MeasuredError])
    for kind, error in stated.items():
        assert within(spread(each for each in scores if each.kind == kind), error.mean_percent + 1)
    stated_mean = (
        sum(error.cases * error.fitted_mean_percent for error in stated.values()) / spread(scores).cases
    )
    assert within(spread(scores), stated_mean + 0.5), (
        "Accuracy fell. Find the cause, then run validation.fit."
    )


def test_the_fit_covers_exactly_the_parameters_marked_as_fitted():
    marked = {name for name, source in load_chip("Ascend910B4").sources.items() if source == "fitted"}
    assert {parameter.name for parameter in read_parameters()} == marked
