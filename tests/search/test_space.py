"""Parameters, conditions, and putting values into source text."""

from pathlib import Path

import pytest

from npulens import InputError
from npulens.api.target import Target
from npulens.search.proposals import proposals_for
from npulens.search.space import Space
from npulens.search.variants import Variant


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, 2,2,4,", (1, 2, 4)),
        ("2:4", (2, 3, 4)),
        ("8:30:8,40", (8, 16, 24, 40)),
        ("256:1024:x2", (256, 512, 1024)),
        ("half,AscendC::int4b_t,0.5f", ("half", "AscendC::int4b_t", "0.5f")),
    ],
)
def test_values(text, values):
    assert Space.of([f"A={text}"]).values == {"A": values}


def test_conditions():
    space = Space.of({"A": range(1, 5), "B": [0, 2]}, ["A % B == 0 && A > 2 || A == 1"])
    assert list(space.points()) == [{"A": 1, "B": 2}, {"A": 4, "B": 2}]


@pytest.mark.parametrize(
    ("words", "where", "said"),
    [
        (["TILE"], [], "has no values"),
        (["TILE=8:2"], [], "low to high"),
        (["TILE=1:8:x1"], [], "never advances"),
        (["TILE=1:999999999999"], [], "over 100,000"),
        (["TILE=1;2"], [], "is no value"),
        (["2X=1"], [], "identifier"),
        (["A=1", "A=2"], [], "twice"),
        (["A=1,2"], ["A > 5"], "No variant meets"),
        (["A=1,2"], ["B > 5"], "B is not among"),
        (["A=1,2"], ["print(A)"], "not arithmetic"),
        (["A=1:500", "B=1:500"], [], "--budget"),
    ],
)
def test_an_unusable_space_names_the_cause(words, where, said):
    with pytest.raises(InputError, match=said):
        proposals_for(Space.of(words, where), None, [])


def variant_of(text, args=()):
    return Variant({"k.asc": text.encode()}, Target((Path("k.asc"),), args), prebuilt=False)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("constexpr uint32_t TILE = 2048;", "constexpr uint32_t TILE = 7;"),
        (
            "static constexpr int A = f(1), TILE = g(1, 2), B = TILE;",
            "static constexpr int A = f(1), TILE = 7, B = TILE;",
        ),
        (
            "constexpr int TILE{4};\nconstexpr int BIG_TILE = 1;",
            "constexpr int TILE{7};\nconstexpr int BIG_TILE = 1;",
        ),
        (
            "const int TILE = 1 +\n 2;\nconstexpr bool B = TILE == 3;",
            "const int TILE = 7\n;\nconstexpr bool B = TILE == 3;",
        ),
        ("#ifndef TILE\r\n#define TILE (8 * 4)\r\n#endif", "#ifndef TILE\r\n#define TILE 7\r\n#endif"),
    ],
)
def test_a_definition_takes_the_value_and_keeps_its_lines(before, after):
    assert variant_of(before).at({"TILE": 7}).files["k.asc"].decode() == after


def test_other_names_are_macros_or_arguments():
    variant = variant_of("int x = TILE;", ("--n={N}",)).at({"TILE": 7, "N": 3})
    assert (variant.target.defines, variant.target.args) == (("TILE=7",), ("--n=3",))


@pytest.mark.parametrize(("name", "said"), [("TLIE", "Did you mean TILE"), ("count", "is a variable")])
def test_a_name_that_cannot_be_set(name, said):
    with pytest.raises(InputError, match=said):
        variant_of("constexpr int TILE = 1;\nint count = 2;").require_parameter(name)
