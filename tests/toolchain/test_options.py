import pytest

from npulens.errors import InputError
from npulens.toolchain.options import parse_options


def test_a_response_file_saved_on_windows_gives_the_same_options(tmp_path):
    (tmp_path / "flags").write_bytes(b"\xef\xbb\xbf-DTILE=8\r\n-c\r\n")
    assert parse_options([f"@{tmp_path / 'flags'}"]) == parse_options(["-DTILE=8", "-c"])


def test_a_response_file_cannot_name_itself_among_packed_flags(tmp_path):
    (tmp_path / "flags").write_text(f"'-O2 -g @{tmp_path / 'flags'}'")
    with pytest.raises(InputError, match="over 16 deep"):
        parse_options([f"@{tmp_path / 'flags'}"])
