import pytest

from npulens.chips import default_soc, known_chips, load_chip, read_chip_file
from npulens.errors import InputError
from npulens.program import Memory

HEADER = 'format = 1\nbase = "Ascend910B4"\n'


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_text(text, encoding=encoding)
        return read_chip_file(tmp_path / "mine.toml")

    return read_text


def test_a_soc_inherits_through_its_bases():
    chip = load_chip("ASCEND910b4-1")
    assert (chip.name, chip.arch, chip.clock_mhz, chip.vector_cores) == (
        "Ascend910B4-1",
        "dav-2201",
        1650,
        40,
    )
    assert (chip.l2_bytes, chip.capacity_bytes(Memory.UB)) == (168 << 20, 192 << 10)
    assert (chip.sources["l2_bytes"], chip.sources["control.launch_ns"]) == ("documented", "fitted")


def test_every_known_chip_has_two_vector_units_for_each_cube_unless_they_are_coupled():
    chips = {chip.name: chip for chip in known_chips()}
    assert {default_soc(), "Ascend910B2C", "Ascend910_9391"} <= set(chips)
    assert all(chip.vector_cores == (2 - chip.coupled) * chip.cube_cores for chip in chips.values())


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match=r"'910X'.*Ascend910B1, Ascend910B2"):
        load_chip("910X")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_users_file_overrides_a_few_parameters(read, encoding):
    chip = read(HEADER + "[assumed]\nclock_mhz = 1500\npeaks.hbm_tb_per_s = 1.25\n", encoding)
    assert (chip.name, chip.clock_mhz, chip.peaks.hbm_tb_per_s, chip.peaks.l2_tb_per_s) == (
        "mine",
        1500,
        1.25,
        4,
    )
    assert chip.sources["clock_mhz"] == "assumed"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "[assumed]\nclock_hz = 1", "no parameter named clock_hz. Did you mean clock_mhz"),
        (HEADER + "[assumed]\nclock_mhz = 0", "clock_mhz"),
        (HEADER + "[assumed]\nclock_mhz = nan", "clock_mhz"),
        (HEADER + '[assumed]\nvector_cores = "40"', "Expected `int`, got `str` - at `vector_cores`"),
        (HEADER + "clock_mhz = 1500", r"Parameters go under \[documented\]"),
        (HEADER + "[assumed]\nclock_mhz = 1\n[fitted]\nclock_mhz = 2", "under both"),
        (HEADER + "[assumed", "not valid TOML"),
        ('format = 2\nbase = "Ascend910B4"', "the format here is 2"),
        ("format = 1", "needs the chip that it starts from"),
        ('format = 1\nbase = "B9"', "Unknown base"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(read, text, message):
    with pytest.raises(InputError, match=message) as error:
        read(text)
    assert "mine.toml" in str(error.value)


def test_an_unreadable_file_is_an_input_error(read, tmp_path):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read(HEADER, "utf-16")
    with pytest.raises(InputError, match="No such file"):
        read_chip_file(tmp_path / "absent.toml")


def test_a_row_of_a_series_is_a_soc_and_can_be_a_base(read):
    chip = read('format = 1\nbase = "ascend950dt_95a2"\n')
    assert (chip.arch, chip.clock_mhz, chip.cube_cores, chip.hbm_bytes) == ("dav-3510", 1800, 36, 96 << 30)
    assert (chip.peaks.hbm_tb_per_s, chip.sources["peaks.hbm_tb_per_s"]) == (4.2, "assumed")
    assert chip.sources["l2_bytes"] == "documented"
    assert load_chip("Ascend950PR_957d").l2_bytes == 96 << 20
