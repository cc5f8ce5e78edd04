"""Advice from a board's counters, with bounds worked out by hand."""

import pytest

import npulens
from npulens.advice import advise_profile, counters
from npulens.chips import load_chip
from npulens.profile import Core, Counter, Limits, Profile, Source
from npulens.program import CoreKind, GainBasis

MIB = 1 << 20
TUNED = {"time_us": 100, "mte2_us": 99, "vector_us": 30, "mte3_us": 30, "scalar_us": 5}


def gains(cores=48, slowest_us=None, **changes):
    values = {Counter[name.upper()]: value for name, value in (TUNED | changes).items()}
    duration_us = slowest_us or values[Counter.TIME_US]
    rows = [Core(block, CoreKind.VECTOR, 0, values) for block in range(cores - 1)]
    rows.append(Core(cores - 1, CoreKind.VECTOR, 0, values | {Counter.TIME_US: duration_us}))
    limits = Limits.of(load_chip("Ascend910B1"))
    advice = advise_profile(
        Profile(
            "add", Source.BOARD, block_dim=cores, duration_us=duration_us, cores=tuple(rows), limits=limits
        )
    )
    assert not advice.notes and all(finding.gain_basis is GainBasis.BOUND for finding in advice.findings)
    return {finding.rule: finding.gain_percent for finding in advice.findings}


STREAMING = {
    "gm_read_bytes": 4 * MIB,
    "gm_write_bytes": 2 * MIB,
    "l2_read_hit_bytes": 0,
    "l2_evicted_bytes": MIB,
}
SYMPTOMS = {
    "double-buffer": ({"mte2_us": 40}, 60),
    "small-transfer": (
        {"gm_to_ub_bytes": 264 * 2**30 * 20e-6, "mte2_instructions": 5000},
        79,
    ),  # 20 us at peak.
    "bank-conflict": ({"vector_us": 95, "conflict_us": 40, "mte2_us": 70}, 30),
    "core-imbalance": ({"slowest_us": 196}, 100 * (196 - 102) / 196),
    "idle-cores": ({"cores": 12}, 75),
    "scalar-bound": ({"scalar_us": 95, "mte2_us": 20, "vector_us": 10, "mte3_us": 10}, 80),
    "l2-bypass": (STREAMING, 100 * 2 / 6),
}


def test_a_saturated_balanced_launch_gets_no_advice():
    assert gains() == {}


@pytest.mark.parametrize("rule", counters.RULES, ids=lambda rule: rule.name)
def test_each_symptom_gives_its_rule_alone(rule):
    changes, bound_percent = SYMPTOMS[rule.name]
    assert gains(**changes) == {rule.name: pytest.approx(bound_percent, abs=0.1)}


def test_analyze_advises_on_a_real_profile(shared):
    result = npulens.analyze(shared / "profiles" / "a2-vector-hamming-topk-1block", soc="Ascend910B4")
    assert (result.findings[0].rule, result.findings[0].gain_basis) == ("idle-cores", GainBasis.BOUND)
