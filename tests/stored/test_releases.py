"""What a release wrote opens whole in every later one. The files beside this are never changed."""

import shutil
from functools import reduce
from pathlib import Path

import msgspec
import pytest

import npulens
from npulens.chips import read_chip_file
from npulens.search.journal import Journal

STORED = Path(__file__).with_name("release-0.1")


def test_a_profile_folder():
    (launch,) = npulens.analyze(STORED / "profile").launches
    assert (launch.kernel, launch.profile.block_dim) == ("add", 2)
    assert launch.duration_us == pytest.approx(29.80, abs=0.01)
    rules = [finding.rule for finding in launch.findings]
    assert rules == ["idle-cores", "double-buffer", "bank-conflict"]
    assert len(launch.profile.cores) == 2 and launch.profile.lines


@pytest.mark.parametrize("path", sorted(STORED.glob("*.toml")), ids=lambda path: path.stem)
def test_a_chip_file_with_every_fitted_parameter(path):
    def leaves(table, keys=()):
        for key, value in table.items():
            yield from leaves(value, (*keys, key)) if isinstance(value, dict) else [((*keys, key), value)]

    chip = msgspec.to_builtins(read_chip_file(path))
    assert chip["clock_mhz"] == 1500
    for keys, value in leaves(msgspec.toml.decode(path.read_bytes())["fitted"]):
        assert reduce(dict.get, keys, chip) == value, keys


def test_the_trials_of_a_search(tmp_path):
    path = Path(shutil.copy(STORED / "trials.jsonl", tmp_path))
    head = msgspec.json.decode(path.read_text().splitlines()[0])
    with Journal(tmp_path, head["depends_on"], pytest.fail) as journal:
        found = [(each.params["TILE"], each.status, each.verified) for each in journal.trials.values()]
    assert found == [(65536, "capacity", False), (16384, "ok", True)]
