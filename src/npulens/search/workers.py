"""Where trials run: on this machine's cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from npulens.cache import digest
from npulens.errors import InputError
from npulens.toolchain import runtime
from npulens.toolchain.processes import end_all_children

CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int


@cache
def npulens_identity() -> str:
    """Of all that a prediction depends on, so that it also tells two checkouts of one version apart."""
    files = sorted(
        path for path in runtime.PACKAGE.rglob("*") if path.suffix in (".py", ".toml", ".h", ".cpp")
    )
    return digest(*(path.read_bytes() for path in files))


@contextmanager
def local_workers(count: int | None) -> Iterator[Workers]:
    count = count or len(os.sched_getaffinity(0))
    others = set(multiprocessing.active_children())
    # Forked, so that a script which calls tune() needs no main guard.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _follow_parent)
    pool.submit(int).result()  # They start now, before this process has threads or locks.
    processes = set(multiprocessing.active_children()) - others
    try:
        yield Workers(pool, count)
    except BrokenProcessPool as error:
        raise InputError(
            "A worker was killed, perhaps for lack of memory. Run again with fewer --jobs."
        ) from error
    finally:
        for process in processes:
            process.terminate()
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A worker ends, with the program that it is running, when the parent says so or is gone."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    def end(*_: object) -> None:
        end_all_children()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, end)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    """Dask runs a lost worker's trials again elsewhere, and gives each result once."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--cluster needs Dask. Install npulens with its extra: npulens[cluster].") from error
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        identities = client.run(npulens_identity, on_error="return")
        if not identities:
            raise InputError(
                f"The cluster at {address} has no workers. Start some with: dask worker {address}"
            )
        if strangers := [worker for worker, identity in identities.items() if identity != npulens_identity()]:
            raise InputError(
                f"The worker at {strangers[0]} does not have this npulens. Install the same version there."
            )
        yield Workers(client.get_executor(pure=False), sum(client.nthreads().values()))
