from pathlib import Path

from npulens.api.target import Target


def test_a_lone_string_is_not_split_into_letters():
    target = Target.of("add.asc", "--big", "TILE=8", "headers")
    assert (target.args, target.defines, target.includes) == (("--big",), ("TILE=8",), (Path("headers"),))


def test_pythons_constants_become_macros_that_c_can_read():
    target = Target.of("add.asc", (), {"FAST": True, "SLOW": False, "BARE": None, "TILE": 8}, ())
    assert target.defines == ("FAST=1", "SLOW=0", "BARE", "TILE=8")
