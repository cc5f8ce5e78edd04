"""Interruptions and a full disk leave no process, no scratch file and no half of a result."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

SOURCE = """\
#include <unistd.h>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;

__global__ __vector__ void fill() {
  LocalTensor<float> tile(TPosition::VECCALC, 0, 64);
  for (int i = 0; i < 4000; ++i) Duplicate(tile, 1.0f, 64);
}

int main(int count, char**) {
  fill<<<8, nullptr, nullptr>>>();
  if (count > 1) pause();
}
#ifdef STALL
#include "silent_pipe"
#endif
"""
RUN = [sys.executable, "-m", "npulens", "run", "kernel.asc", "--output", "out", "--no-advice"]


@pytest.fixture
def place(tmp_path):
    (tmp_path / "kernel.asc").write_text(SOURCE)
    os.mkfifo(tmp_path / "silent_pipe")
    for name in ("out", "scratch"):
        (tmp_path / name).mkdir()
    return tmp_path


def start(place, command, **options):
    environment = {**os.environ, "TMPDIR": str(place / "scratch")}
    return subprocess.Popen(command, cwd=place, env=environment, stderr=subprocess.PIPE, text=True, **options)


def processes_of(place):
    """The command lines of all that inherited this test's TMPDIR."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"TMPDIR={place}".encode() in (process / "environ").read_bytes():
                found.append((process / "cmdline").read_text())
    return found


def is_compiling(place):
    """The compiler has started, and so has the shell that watches it."""
    compilers, watched = set(), set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            command = (process / "cmdline").read_bytes()
            if b"npulens-janitor" in command:
                watched.add(command.rstrip(b"\0").rpartition(b"\0")[2])
            elif b"preprocessed.ii" in command and bytes(place) in command:
                compilers.add(process.name.encode())
    return bool(compilers & watched)


def files_left(place):
    return [*(place / "scratch").iterdir(), *(place / "out").iterdir()]


def wait_until(condition):
    for _ in range(100_000):
        if condition():
            return
        time.sleep(0.003)
    pytest.fail("It never happened.")


def stalled(statements):
    """`npulens run --timeline`, which executes these before it writes the folder's last files."""
    code = f"""
import sys, time
from contextlib import suppress
from npulens.cli.main import main
import npulens.api.run
def stall(folder, *_):
    {statements}
    while True: time.sleep(0.01)
sys.modules["npulens.api.run"].write_result = stall
main()
"""
    return [sys.executable, "-c", code, *RUN[3:], "--timeline"]


# No stage ends by itself, so the signal arrives within it however busy the machine is.
STAGES = {
    "compiling": (
        [*RUN, "-D", "STALL"],
        is_compiling,
    ),
    "running": ([*RUN, "--", "wait"], lambda place: any((place / "scratch").glob("*/0/launch.json"))),
    "writing": (stalled("pass"), lambda place: any((place / "out").glob(".*/*"))),
}


def interrupt(place, command, has_begun, interruption):
    run = start(place, command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        wait_until(lambda: has_begun(place) or run.poll() is not None)
        run.send_signal(interruption)
        said = run.communicate(timeout=300)[1]
    finally:
        run.kill()
    return run.returncode, said


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_leaves_nothing(place, stage, interruption):
    status, said = interrupt(place, *STAGES[stage], interruption)
    if interruption == signal.SIGKILL:
        assert status == -signal.SIGKILL
    else:
        assert status == 130 and said.endswith("Interrupted.\n") and "Traceback" not in said, said
        assert not files_left(place)
    wait_until(lambda: not processes_of(place) and not files_left(place))


def test_an_interruption_that_a_library_drops_comes_again(place):
    command = stalled("with suppress(KeyboardInterrupt): (folder / 'ready').touch(); time.sleep(1e6)")
    status, said = interrupt(place, command, lambda place: any(place.glob("out/.*/ready")), signal.SIGINT)
    assert status == 130 and said.endswith("Interrupted.\n") and not files_left(place), said


def test_a_program_that_hangs_is_stopped_with_its_line(place):
    run = start(place, [*RUN, "--timeout", "2", "--", "wait"], stdout=subprocess.PIPE)
    printed = run.communicate()[0]
    assert run.returncode == 1 and "[timeout] kernel.asc:13" in printed and "after 2 s" in printed


@pytest.mark.parametrize(("full", "size"), [("out", "64k"), ("scratch", "4k"), ("scratch", "2m")])
def test_a_full_disk_is_named(place, full, size):
    small = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size={size} small {full}"
    if subprocess.run([*small, mount], cwd=place, capture_output=True).returncode:
        pytest.skip("this machine does not let a test mount a small file system")
    script = f'{mount}; "$@"; status=$?; ls -A out scratch; exit $status'
    run = start(place, [*small, script, "sh", *RUN], stdout=subprocess.PIPE)
    listed, said = run.communicate()
    assert run.returncode == 2 and "No space left on device" in said and "Traceback" not in said, said
    assert listed.split() == ["out:", "scratch:"]
