import json
from dataclasses import replace

import pytest
from predictions import TILE_BYTES, cube_program, mix_program, predict, vector_program

from npulens.errors import InputError
from npulens.formats.board_bin import board_blocks
from npulens.formats.board_bin_reader import read_board_blocks
from npulens.formats.discovery import read_launches
from npulens.formats.visualize_bin import Block, BlockType, read_blocks, write_blocks
from npulens.profile import Counter, Source, work

VECTOR, MIX = "a2-vector-hamming-topk-1block", "a2-mix-gemv-rowmajor-2025-03"


def documents(blocks):
    return {block.type: json.loads(block.payload) for block in blocks if block.type in set(BlockType)}


def fields(value, path=""):
    """Every field's path and JSON type, and the names that the viewer looks rows up by."""
    if isinstance(value, dict):
        label = next((value[key] for key in ("table_name", "name", "memory_path") if key in value), "")
        path += "" if "duration" in value else f"[{label}]"
        return {each for key in value if key != "advice" for each in fields(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        whole = path.endswith(("head_name", "header_name"))
        return {(path, tuple(value))} if whole else {each for item in value for each in fields(item, path)}
    return {(path, type(value))}


@pytest.mark.parametrize(
    ("folder", "program", "types"),
    [
        (VECTOR, vector_program, range(5, 10)),
        (MIX, mix_program, range(5, 10)),
        ("a2-mix-matmul-leakyrelu-bin-only", mix_program, [BlockType.CORE_BALANCE]),
    ],
)
def test_blocks_have_a_boards_fields(shared, folder, program, types):
    real = documents(read_blocks(shared / "profiles" / folder / "visualize_data.bin"))
    ours = documents(board_blocks(predict(program())))
    for block_type in types:
        assert fields(ours[block_type]) == fields(real[block_type])


@pytest.mark.parametrize("folder", [VECTOR, MIX])
def test_a_boards_bin_agrees_with_its_csvs(shared, tmp_path, folder):
    for path in (shared / "profiles" / folder).glob("*.csv"):
        (tmp_path / path.name).symlink_to(path)
    (from_csvs,) = (found.profile for found in read_launches(tmp_path))
    from_bin = read_board_blocks(read_blocks(shared / "profiles" / folder / "visualize_data.bin"))
    common = [each for each in Counter if from_bin.values(each) and from_csvs.values(each)]
    assert len(common) > 25
    # These releases do not scale the CSV's ratios by type to the busy time, so only their proportions agree.
    repeats = [work.vector_repeats(profile.cores[-1].counters) for profile in (from_bin, from_csvs)]
    assert repeats[0] == pytest.approx(repeats[1], rel=0.01)
    for counter in set(common) - set(work.LANES):
        assert from_bin.total(counter) == pytest.approx(from_csvs.total(counter), rel=5e-3, abs=0.01), counter


@pytest.mark.parametrize("program", [vector_program, cube_program, mix_program])
def test_the_bin_alone_reads_back_equal_and_predicted(program):
    written = predict(program())
    read = read_board_blocks(board_blocks(written))
    assert (read.source, read.soc, read.kind) == (Source.NPULENS, "Ascend910B1", written.kind)
    assert (read.duration_us, read.block_dim) == (written.duration_us, written.block_dim)
    known = [counter for counter in Counter if read.values(counter)]
    assert len(known) > 25
    assert {each: read.total(each) for each in known} == pytest.approx(
        {each: written.total(each) for each in known}, rel=1e-3, abs=1e-3
    )


def test_a_roofline_point_is_operations_per_byte_and_per_second():
    profile = replace(predict(vector_program((4, 4))), duration_us=10.0)
    document = documents(board_blocks(profile))[BlockType.ROOFLINE]
    charts = {chart["title"]: chart["rooflines"] for chart in document["multiple_rooflines"]}
    assert set(charts) == {"GM/L2", "Memory Unit(Vector)", "Memory Transfer(Vector)", "Pipeline(Vector)"}
    roof = next(each for each in charts["GM/L2"] if each["bw_name"] == "L2 Read + Write")
    tops = 8 * TILE_BYTES / 4 / 10 / 1e6
    assert roof["point"] == pytest.approx([1 / 12, tops])
    assert (roof["bw"], roof["computility"]) == pytest.approx((8, 64 * 1850 * 48 / 1e6))
    assert float(roof["ratio"]) == pytest.approx(tops / (8 / 12), abs=1e-6)
    assert document["advice"] == "latency bound:pipeline caused"


def test_the_container_pads_to_four_bytes(tmp_path):
    path = tmp_path / "visualize_data.bin"
    write_blocks(path, [Block(BlockType.DETAILS, b"[1,2]"), Block(BlockType.SOURCE, b"x;\n\n", "/a.asc")])
    assert path.read_bytes()[:20] == b"\x08\0\0\0\0\0\0\0\x05\x03ZZ[1,2]\0\0\0"
    assert [(each.payload, each.source_path) for each in read_blocks(path)] == [
        (b"[1,2]", ""),
        (b"x;\n\n", "/a.asc"),
    ]


@pytest.mark.parametrize(
    ("size", "message"),
    [(0, "is empty"), (25, "block at byte 20 needs 12 bytes"), (34, "byte 20 needs 16 bytes, but 14")],
)
def test_a_truncated_bin_names_the_place(tmp_path, size, message):
    path = tmp_path / "visualize_data.bin"
    write_blocks(path, [Block(BlockType.DETAILS, b"[1,2]"), Block(BlockType.ROOFLINE, b"{}")])
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(InputError, match=f"visualize_data.bin.*{message}"):
        read_blocks(path)
