import numpy as np

from npulens.jit import hot_loop


def _step_back(value):
    return int(value) - 1


def total_before(values):
    total = 0
    for value in values:
        total += _step_back(value)
    return total


def test_a_loop_is_compiled_once_into_the_user_cache_and_only_for_large_work(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("NPULENS_CACHE", str(tmp_path))
    values = np.array([0, 0, 1], np.uint64)
    first, second = (hot_loop("the total", compile_above=10, allocates=False)(total_before) for _ in range(2))

    assert first.select(10)(values) == -2
    assert not list(tmp_path.iterdir())

    assert first.select(11)(values) == -2
    assert "Compiling the total" in capsys.readouterr().err
    assert list(tmp_path.rglob("*.nbc"))

    assert second.select(11)(values) == -2
    assert not capsys.readouterr().err


def test_a_damaged_build_is_made_again(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("NPULENS_CACHE", str(tmp_path))
    first, second = (hot_loop("the total", allocates=False)(total_before) for _ in range(2))
    first.compiled(np.ones(3, np.uint8))
    (build,) = tmp_path.rglob("*.nbc")
    build.write_bytes(build.read_bytes()[:100])

    assert second.compiled(np.array([5, 2], np.uint8)) == 5
    assert capsys.readouterr().err.count("Compiling the total") == 2
