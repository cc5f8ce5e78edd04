"""What waits for what: buffers, flags and tags, within a core and between cores."""

import itertools
import random

import numpy as np
import pytest
from models import fetched, gm, held, here, predicted, traced

from mskpp import Chip, Core, ModelDeadlock, ModelWarning, Tensor, set_flag, vexp, vrelu, wait_flag
from npulens.kpp import hazards

FULL, FREE = ("a_PIPE-MTE3", "b_PIPE-MTE2", 0), ("b_PIPE-MTE2", "a_PIPE-MTE3", 0)


def in_sequence(spans):
    return all(before.end <= after.start for before, after in itertools.pairwise(spans))


def relu_in_tiles(buffers, tiles=8):
    sets = [Tensor("UB") for _ in range(buffers)]
    for tile in range(tiles):
        x = sets[tile % buffers]
        x.load(gm(8192))
        vrelu(x, x)()
        gm(8192).load(x)


def test_one_buffer_lets_nothing_overlap(tmp_path):
    assert in_sequence(traced(lambda: relu_in_tiles(1), tmp_path))


def test_a_second_buffer_hides_nearly_half():
    single, double = (predicted(lambda n=n: relu_in_tiles(n, 32)).duration_us for n in (1, 2))
    assert 1.7 < single / double <= 2


@pytest.mark.parametrize("merge_cells", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_random_slices_run_in_the_order_that_their_elements_need(seed, merge_cells, tmp_path, monkeypatch):
    if merge_cells:
        monkeypatch.setattr(hazards, "FREE_CELLS", 0)
        monkeypatch.setattr(hazards, "MAX_CELLS_PER_ACCESS", 1)
    rng = random.Random(seed)
    tensors = [gm(8, 256), gm(8, 256), held("UB", 8, 256), held("UB", 8, 256)]
    elements = np.arange(4 * 8 * 256).reshape(4, 8, 256)
    touched = []

    def pick(numbers, rows, columns):
        number, row, column = rng.choice(numbers), rng.randint(0, 8 - rows), 64 * rng.randint(0, 4 - columns)
        key = np.s_[row : row + rows, column : column + 64 * columns]
        return tensors[number][key], set(elements[number][key].flat)

    def model():
        for _ in range(40):
            shape = rng.randint(1, 8), rng.randint(1, 4)
            sides = rng.choice([((2, 3), (0, 1)), ((0, 1), (2, 3)), ((2, 3), (2, 3))])
            (target, written), (source, read) = (pick(numbers, *shape) for numbers in sides)
            vexp(source, target)() if sides[0] == sides[1] and rng.random() < 0.7 else target.load(source)
            touched.append((written, read))

    pairs = itertools.combinations(zip(traced(model, tmp_path), touched, strict=True), 2)
    for (first, (written, read)), (second, (then_written, then_read)) in pairs:
        if written & (then_read | then_written) or read & then_written:
            assert first.end <= second.start


def test_disjoint_slices_of_one_buffer_overlap(tmp_path):
    def model():
        x = Tensor("UB", "FP16", [2, 16384], "ND")
        x[0, :].load(gm(16384))
        vexp(x[0, :][:], x[0, :])()
        x[1, :].load(gm(16384))
        gm(2, 16384).load(x)

    _, compute, second_load, store = traced(model, tmp_path)
    assert second_load.start < compute.end
    assert store.start >= max(compute.end, second_load.end)


def test_a_read_of_gm_waits_for_another_cores_write(tmp_path):
    def model():
        workspace = gm(4096)
        with Core("a"):
            workspace.load(held("UB", 4096))
        with Core("b"):
            fetched(workspace, "UB")

    assert in_sequence(traced(model, tmp_path))


def test_cores_have_their_own_copy_of_a_buffer_and_do_not_queue_to_write(tmp_path):
    def model():
        x, out = Tensor("UB"), gm(16384)
        for core in "ab":
            with Core(core):
                x.load(gm(16384))
                out.load(x)

    load_a, store_a, load_b, store_b = traced(model, tmp_path)
    assert load_b.start < load_a.end and store_b.start < store_a.end


def test_a_buffer_that_only_another_core_wrote_is_handed_over(tmp_path):
    def model():
        with Core("a"):
            x = fetched(gm(4096), "UB")
        with Core("b"):
            vexp(x, Tensor("UB"))()

    assert in_sequence(traced(model, tmp_path))


@pytest.mark.parametrize("by_flags", [True, False])
@pytest.mark.parametrize("cores", ["ab", "ba"])
def test_a_workspace_is_handed_back_and_forth_whichever_core_is_written_first(cores, by_flags, tmp_path):
    workspace, turns = gm(4096), 40

    def produce(turn):
        if by_flags and turn:
            wait_flag(*FREE)
        workspace.load(held("UB", 4096), set_value=-1 if by_flags else 1)
        if by_flags:
            set_flag(*FULL)

    def consume(turn):
        if by_flags:
            wait_flag(*FULL)
        Tensor("UB").load(workspace, expect_value=-1 if by_flags else 1)
        if by_flags and turn < turns - 1:
            set_flag(*FREE)

    def model():
        for core in cores:
            with Core(core):
                for turn in range(turns):
                    (produce if core == "a" else consume)(turn)

    spans = traced(model, tmp_path)
    stores, loads = ([span for span in spans if span.name.endswith(end)] for end in ("GM", "UB"))
    assert all(store.end <= load.start for store, load in zip(stores, loads, strict=True))
    if by_flags or cores == "ba":
        assert all(load.end <= store.start for load, store in zip(loads, stores[1:], strict=False))


def test_each_slice_has_its_own_tag(tmp_path):
    def model():
        workspace = gm(2, 16384)
        with Core("b"):
            Tensor("UB").load(workspace[1, :], expect_value=1)
        with Core("a"):
            for row in range(2):
                workspace[row, :].load(held("UB", 16384), set_value=1)

    load, _, second_store = traced(model, tmp_path)
    assert second_store.end <= load.start


def test_a_wait_may_come_further_before_its_set_than_a_queue_is_deep(tmp_path):
    def model():
        wait_flag("PIPE-MTE2", "PIPE-V", 3)
        for _ in range(100):
            vexp(held("UB", 128), Tensor("UB"))()
        fetched(gm(128), "UB")
        set_flag("PIPE-MTE2", "PIPE-V", 3)

    first, *_, load = traced(model, tmp_path)
    assert load.end < first.start


def test_a_read_waits_for_a_first_write_further_down(tmp_path):
    def model():
        x = Tensor("UB", "FP16", [128], "ND")
        vexp(x, Tensor("UB"))()
        x.load(gm(128))

    assert in_sequence(traced(model, tmp_path)[::-1])


def test_validity_can_be_set_by_hand():
    def read_unwritten():
        x = Tensor("UB", "FP16", [128], "ND")
        vexp(x, Tensor("UB"))()
        x.set_valid()

    def read_invalid():
        source = gm(128)
        source.set_invalid()
        fetched(source, "UB")

    assert list(predicted(read_unwritten).instructions) == ["VEXP"]
    with pytest.raises(ModelDeadlock, match="nothing has written"):
        predicted(read_invalid)


@pytest.mark.parametrize(
    ("model", "line", "cause"),
    [
        (lambda: vexp(Tensor("UB", "FP16", [8], "ND"), Tensor("UB"))(), here(), r"UB\(\[8\].* nothing has"),
        (lambda: wait_flag("PIPE-V", "PIPE-MTE3", 7), here(), r"set_flag\(.*, 7\) that never comes"),
        (lambda: Tensor("UB").load(gm(8), expect_value=2), here(), "expect_value=2"),
    ],
)
def test_a_deadlock_names_its_line_and_cause(model, line, cause):
    with pytest.raises(RuntimeError, match=f"{line}: Deadlock: .*{cause}"):
        predicted(model)


def test_a_cycle_of_flags_names_both_sides():
    with pytest.raises(ModelDeadlock) as error, Chip("Ascend910B1"):
        wait_flag("PIPE-MTE2", "PIPE-V", 0)
        set_flag("PIPE-V", "PIPE-MTE2", 0)
        wait_flag("PIPE-V", "PIPE-MTE2", 0)
        set_flag("PIPE-MTE2", "PIPE-V", 0)
    assert str(error.value).splitlines() == [
        f"{here(-5)}: Deadlock: WAIT_FLAG on PIPE-V waits for the SET_FLAG at {here(-2)}.",
        f"  {here(-4)}: WAIT_FLAG on PIPE-MTE2 waits for the SET_FLAG at {here(-5)}.",
    ]


@pytest.mark.parametrize(("debug_mode", "shown"), [(False, 8), (True, 20)])
def test_debug_mode_lists_every_stuck_pipe(debug_mode, shown):
    with pytest.raises(ModelDeadlock) as error, Chip("Ascend910B1", debug_mode):
        for core in range(20):
            with Core(f"aiv{core}"):
                wait_flag("PIPE-MTE2", "PIPE-V", 0)
    assert str(error.value).count("WAIT_FLAG on aiv") == shown


def test_a_set_with_no_wait_is_a_warning():
    with pytest.warns(ModelWarning, match="No wait_flag"), Chip("Ascend910B1") as chip:
        set_flag("PIPE-MTE2", "PIPE-V", 0)
    assert [str(finding.stack.line) for finding in chip.result.warnings] == [here(-1)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("PIPE-Q", "PIPE-V", 0), "Unknown pipe 'PIPE-Q'"),
        ((1, "PIPE-V", 0), "must be strings"),
        (("PIPE-M", "PIPE-V", 65536), "at most 65535"),
        (("PIPE-M", "PIPE-V", "0"), "must be an integer"),
    ],
)
def test_a_bad_flag(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=f"{here(1)}: .*{cause}"):
        set_flag(*arguments)
