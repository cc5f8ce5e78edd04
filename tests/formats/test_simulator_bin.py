from npulens.formats.simulator_bin import source_texts
from npulens.formats.visualize_bin import Block, BlockType


def test_an_embedded_source_saved_on_windows_has_the_same_first_line():
    block = Block(BlockType.SOURCE, b"\xef\xbb\xbfAdd(z, x, y, n);\r\n", "add.asc")
    assert source_texts([block])["add.asc"][0].strip() == "Add(z, x, y, n);"
