import os
import shutil
import subprocess
import sys

import pytest

from npulens.cache import cached


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    monkeypatch.setenv("NPULENS_CACHE", str(tmp_path / "cache"))

    def fill(folder):
        fetch.fills += 1
        (folder / "inner").mkdir()
        (folder / "inner/file").write_text("content")

    def fetch():
        return cached("shelf", "key", fill)

    fetch.fills = 0
    return fetch


def overwrite(entry):
    (entry / "inner/file").write_text("CONTENT")
    os.utime(entry / "inner/file", (1, 1))


DAMAGE = {
    "cut short": lambda entry: (entry / "inner/file").write_text("con"),
    "overwritten": overwrite,
    "deleted": lambda entry: shutil.rmtree(entry / "inner"),
    "list emptied": lambda entry: (entry / ".contents").write_bytes(b""),
    "list garbled": lambda entry: (entry / ".contents").write_bytes(b"\xff[[1"),
    "now a file": lambda entry: (shutil.rmtree(entry), entry.touch()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_made_again_once(fetch, damage):
    DAMAGE[damage](fetch())
    assert [(fetch() / "inner/file").read_text() for _ in range(2)] == ["content"] * 2
    assert fetch.fills == 2


def test_a_copy_of_the_cache_is_used_as_it_is(fetch):
    os.utime(fetch() / "inner/file", (1, 1))
    fetch()
    assert fetch.fills == 1


def test_of_several_processes_one_fills_an_entry_and_all_see_it_whole(tmp_path):
    code = (
        "import time; from npulens.cache import cached\n"
        "def fill(folder): print('filled'); time.sleep(0.5); (folder / 'file').write_text('whole')\n"
        "print((cached('shelf', 'key', fill) / 'file').read_text())"
    )
    environment = {**os.environ, "NPULENS_CACHE": str(tmp_path)}
    runs = [
        subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE, text=True)
        for _ in range(4)
    ]
    assert sorted(word for run in runs for word in run.communicate()[0].split()) == ["filled", *["whole"] * 4]
