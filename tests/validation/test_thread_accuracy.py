"""Accuracy on the published SIMT and hybrid cases must not fall. These groups are the quick ones."""

from validation.cases import read_groups, record_cases
from validation.scores import score, spread, wrong_steps


def test_threads_follow_the_board():
    groups = read_groups(["simt-transpose", "hyb-transpose", "simt-atomic", "simt-spmv"])
    scores = [score(each) for each in record_cases(groups)]
    errors = spread(scores)
    assert {each.kind for each in scores} == {"simt", "hybrid"}
    assert errors.mean_percent <= 7 and errors.worst_percent <= 25
    assert not wrong_steps(scores)
