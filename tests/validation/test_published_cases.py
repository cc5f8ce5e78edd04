"""Accuracy against the published boards must not fall."""

import pytest

from npulens.chips import load_chip
from npulens.sim.accuracy import read_errors
from validation.cases import read_families, read_groups, record_cases
from validation.fit import parameters_of
from validation.scores import score, spread, wrong_steps


@pytest.fixture(scope="module")
def scores():
    return [score(each) for each in record_cases(read_groups(["dav-2201"]))]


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
    stated = {kind: families["dav-2201"] for kind, families in read_errors()["dav-2201"].items()}
    for kind, error in stated.items():
        assert within(spread(each for each in scores if each.kind == kind), error.mean_percent + 1)
    stated_mean = (
        sum(error.cases * error.fitted_mean_percent for error in stated.values()) / spread(scores).cases
    )
    assert within(spread(scores), stated_mean + 0.5), (
        "Accuracy fell. Find the cause, then run validation.fit."
    )


def test_an_ascend_950s_memory_and_cube_meet_their_target():
    groups = read_groups(["add-950", "copy-ub-950", "copy-l1-950", "mmad-gelu-950"])
    scores = [score(each) for each in record_cases(groups)]
    assert spread(scores).mean_percent <= 5 and spread(scores).worst_percent <= 15
    assert spread(scores, "cube").worst_percent <= 3
    assert not wrong_steps(scores)


@pytest.mark.parametrize("soc", ["Ascend910B4", "Ascend950PR_9589"])
def test_the_fits_cover_exactly_the_parameters_marked_as_fitted(soc):
    chip = load_chip(soc)
    families = [family for family in read_families().values() if family.arch == chip.arch]
    marked = {name for name, source in chip.sources.items() if source == "fitted"}
    assert {parameter.name for family in families for parameter in parameters_of(family)} == marked
