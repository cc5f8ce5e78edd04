"""Correct kernels for dav-3510 are clean, and a bug seeded into one is found at its line."""

import re
from pathlib import Path

import numpy as np
import pytest
from kernels import Kernels

from npulens.advice import advise
from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip
from npulens.profile.critical_path import critical_path, critical_steps
from npulens.program import Severity
from npulens.report import wording
from npulens.sim import schedule_program

CHIP = load_chip("Ascend950PR_9589")
SOURCE = Path(__file__).with_name("seeded_3510.asc").read_text()
KERNELS = Kernels(SOURCE, re.findall(r"(?m)^(?:VECTOR|MIX)\((\w+)\)", SOURCE), ["--npu-arch=dav-3510"])
BUGS = re.findall(r"k(\w+),", SOURCE[SOURCE.index("enum Bug") : SOURCE.index("};")])
X = np.arange(1024, dtype=np.float32)
HALVES = (np.arange(2048) % 7).astype(np.float16)


def run(name, bug="None", x=X):
    options = {"soc": CHIP.name, "may_fault": True, "blocks": 2 if name == "peeks" else 1}
    return KERNELS.run(name, {"x": x, "bug": BUGS.index(bug)}, {"y": (np.float32, 1024)}, **options)


def findings_of(ran):
    return (ran.fault,) if ran.fault else faults_in(Evidence(ran.program, CHIP))


def is_found(name, bug, severity, rule, marker, words):
    line = KERNELS.line_of(f"// {marker}\n")
    return any(
        (each.severity, each.rule, each.stack.line.line) == (severity, rule, line) and words in each.message
        for each in findings_of(run(name, bug))
    )


def squares():
    tiles = HALVES[:1024].reshape(4, 16, 16).astype(np.float32)
    return (tiles @ tiles.transpose(0, 2, 1)).ravel()


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("registers", X, 2 * X + 1),
        ("spills", X, np.ones(8)),
        ("neighbours", X, np.ones(64)),
        ("mutexes", X, X + 1),
        ("c_flags", X, X[:256] + 1),
        ("c_mutexes", X, X[:256] + 1),
        ("intrinsics", X, X[:256]),
        ("round_trip", HALVES, squares()),
        ("hybrid", X, X.reshape(4, 256)[:, ::-1].ravel() + 1),
        ("filled", X, []),
        ("asks_late", X, X[:256] + 1),
        ("mailbox", X, X[:256]),
    ],
)
def test_the_correct_kernel_is_right_and_clean(name, x, expected):
    ran = run(name, x=x)
    assert findings_of(ran) == ()
    assert (ran["y"][: len(expected)] == expected).all()


@pytest.mark.parametrize(
    ("name", "bug", "rule", "marker", "words"),
    [
        ("registers", "NoLoadSync", "race", "registers call", "in_two_passes on V reads"),
        ("registers", "NoStoreSync", "race", "registers store", "SetFlag<HardEvent::V_MTE3>"),
        ("registers", "NoReuseSync", "race", "registers load", "SetFlag<HardEvent::V_MTE2>"),
        ("registers", "NoBarrier", "race", "second pass", "LoadAlign loads"),
        ("registers", "SmallInput", "out-of-bounds", "registers load", "DataCopy writes bytes 0 to 1024"),
        ("registers", "SmallScratch", "out-of-bounds", "registers call", "0 to 1024 of a 512-byte"),
        ("spills", "SpillOnTensor", "out-of-bounds", "whole register", "fill_registers writes"),
        ("spills", "SpillRead", "out-of-bounds", "whole register", "0 to 256 of a 32-byte"),
        ("spills", "LongSpill", "out-of-bounds", "whole register", "0 to 512 of a 32-byte"),
        ("mutexes", "NoStoreSync", "race", "mutexes store", "Mutex::Lock<PIPE_MTE3>(id) and Mutex::Unlock"),
        ("mutexes", "OtherMutex", "race", "mutexes add", "holds mutex 0 and the second mutex 2"),
        ("mutexes", "NestedLock", "mutex-misuse", "nested", "Lock locks mutex 0 on S"),
        ("c_flags", "NoLoadSync", "race", "c call", "asc_sync_notify(PIPE_MTE2, PIPE_V, id)"),
        ("c_flags", "SmallInput", "out-of-bounds", "c load", "asc_copy_gm2ub_align writes"),
        ("c_flags", "NoSet", "deadlock", "c wait", "asc_sync_wait holds MTE3"),
        ("c_mutexes", "NoLoadSync", "race", "c_mutexes call", "asc_lock(PIPE_V, id)"),
        ("c_mutexes", "NoLoadSync", "race", "c_mutexes call", "a lock that does not block"),
        ("intrinsics", "NoLoadSync", "race", "intrinsics store", "set_flag(PIPE_MTE2, PIPE_MTE3, id)"),
        ("round_trip", "NoLoadSync", "race", "from L1", "CrossCoreWaitFlag<4, PIPE_MTE1>(id)"),
        ("round_trip", "NoReuseSync", "race", "into UB", "Fixpipe on block 0's cube core writes"),
        ("round_trip", "SmallInput", "out-of-bounds", "into UB", "0 to 512 of a 256-byte"),
        ("round_trip", "WrongPipe", "race", "out of UB", "holds only V"),
        ("hybrid", "NoLoadSync", "race", "hybrid threads", "SIMT code on V reads"),
        ("hybrid", "NoStoreSync", "race", "hybrid store", "add_one"),
        ("hybrid", "NoReuseSync", "race", "hybrid load", "SetFlag<HardEvent::V_MTE2>"),
        ("hybrid", "SmallScratch", "out-of-bounds", "threads store", "0 to 1024 of a 512-byte"),
        ("filled", "WrongPipe", "race", "after fill", "orders MTE1 only with itself"),
        ("peeks", "ValueUsed", "race", "peek", "AtomicAdd"),
        ("written_twice", "NoLoadSync", "race", "read once", "read after write"),
        ("written_twice", "OtherValues", "race", "read once", "read after write"),
        ("asks_late", "NoSet", "deadlock", "answer", "cross-core flag 1"),
        ("asks_late", "ThroughFlag", "deadlock", "question", "cross-core flag 0"),
        ("asks_late", "WorkFirst", "unsupported", "answer", "holds only PIPE_V"),
        ("mailbox", "NoStoreSync", "race", "mailbox copy", "of L1"),
        ("mailbox", "NoPoll", "race", "count read", "Scalar code on block 0's cube core reads bytes 8 to 12"),
        ("mailbox", "NoSet", "deadlock", "poll", "polls SSBUF for ever"),
    ],
)
def test_a_seeded_bug_is_an_error_at_its_line(name, bug, rule, marker, words):
    assert is_found(name, bug, Severity.ERROR, rule, marker, words)


@pytest.mark.parametrize(
    ("name", "bug", "rule", "marker", "words"),
    [
        ("spills", "Spill", "out-of-bounds", "whole register", "Nothing else uses those bytes"),
        ("mutexes", "NoBarrier", "race", "mutexes load", "does not order a pipe with itself"),
        ("peeks", "None", "race", "peek", "AtomicAdd"),
        ("written_twice", "None", "race", "read once", "vector core 1"),
    ],
)
def test_what_does_no_harm_is_only_a_warning(name, bug, rule, marker, words):
    assert is_found(name, bug, Severity.WARNING, rule, marker, words)
    assert {each.severity for each in findings_of(run(name, bug))} == {Severity.WARNING}


def test_a_nested_lock_is_one_finding():
    assert len(findings_of(run("mutexes", "NestedLock"))) == 1


def test_a_race_with_a_held_pipe_is_told_in_the_order_of_the_source():
    findings = findings_of(run("round_trip", "WrongPipe"))
    remedies = re.findall(r"SetFlag<HardEvent::(\w+)>", "".join(each.message for each in findings))
    assert sorted(remedies) == ["FIX_M", "M_MTE1"]  # The kernel has M_FIX and MTE1_M.
    assert {each.rule for each in findings} == {"race"}


def test_time_lost_to_a_mutex_is_put_down_to_it():
    program = run("long_loop").program
    schedule = schedule_program(program, CHIP)
    path = critical_path(program, critical_steps(program, schedule, CHIP), CHIP.clock_mhz)
    waits = {wording.cause(part) for part in path.parts if wording.cause(part).startswith("waiting")}
    assert waits == {"waiting on a mutex from MTE2 to V", "waiting on a mutex from V to MTE2"}
    advice = {each.rule: each.message for each in advise(Evidence(program, CHIP), schedule).findings}
    assert advice["early-wait"].startswith("Mutex 5 holds MTE2")
