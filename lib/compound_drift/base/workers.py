"""Independent pieces, run on local cores or on a Dask cluster by the same call."""

import logging
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, get_reusable_executor
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from compound_drift.base import messages
from compound_drift.base.cache import Piece
from compound_drift.base.messages import StudyError

# What takes work by `submit`, and the function that gives its futures as they finish.
Pool = tuple[Any, Callable[[list], Iterable]]
CONNECT_SECONDS = 10
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"], "1")
# Thread limits and loaded models belong to the process, so a Dask worker with several threads still takes turns.
_one_at_a_time = threading.RLock()
_pools: set[Any] = set()


def _finish(piece: Piece) -> None:
    # One thread a piece, so that sums run in one order whatever the number of jobs.
    with _one_at_a_time, threadpool_limits(1):
        piece.finish()


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the run, and leave no worker behind when the run is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    scheduler: str | None = None

    @property
    def cores(self) -> int:
        return self.jobs or cpu_count()

    def finish(self, pieces: Iterable[Piece]) -> None:
        """Build whichever pieces are missing or damaged, after the pieces that they need."""
        pending = [piece for piece in {piece.folder: piece for piece in pieces}.values() if not piece.is_whole()]
        if not pending:
            return
        self.finish(need for piece in pending for need in piece.needs)
        pending = [piece for piece in pending if not piece.is_whole()]
        if not pending:
            return
        stages = ", ".join(dict.fromkeys(piece.stage for piece in pending))
        done = (
            self._side_by_side(pending)
            if self.scheduler or min(self.cores, len(pending)) > 1
            else map(_finish, pending)
        )
        for _ in tqdm(done, desc=stages, total=len(pending), unit="piece", mininterval=1, disable=messages.quiet):
            pass
        if self.scheduler and (missing := [piece for piece in pending if not piece.is_whole()]):
            raise StudyError(
                f"The workers finished {missing[0].folder}, but it is not here. "
                "The cache must be a folder that every machine shares under one path."
            )

    def _side_by_side(self, pieces: list[Piece]) -> Iterator[None]:
        with _cluster(self.scheduler) if self.scheduler else _local_pool(self.cores) as (pool, completed):
            # Wrapped, since Dask would take a dataclass apart.
            for future in completed([pool.submit(partial(_finish, piece)) for piece in pieces]):
                yield future.result()


def has_bfloat16() -> bool:
    """bfloat16 doubles the speed of a processor that has instructions for it, and slows any other."""
    import torch

    return getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


def dismiss_idle() -> None:
    """Free the local workers' memory now, and not only after half a minute without work."""
    while _pools:
        _pools.pop().shutdown()


def _abandon(pool: Any) -> None:
    # loky's own thread can trip over the work that it has just dropped, and would print a traceback.
    hook, threading.excepthook = threading.excepthook, lambda _: None
    try:
        pool.shutdown(kill_workers=True)
    finally:
        threading.excepthook = hook


@contextmanager
def _local_pool(jobs: int) -> Iterator[Pool]:
    # loky takes a worker that has loaded a model for one that leaks, and harmlessly replaces it.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    pool = get_reusable_executor(jobs, timeout=30, initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD)
    _pools.add(pool)
    try:
        yield pool, as_completed
    except (BrokenProcessPool, MemoryError) as error:
        _abandon(pool)
        raise StudyError(
            "A worker process ran out of memory, or died. Finished work is kept: "
            "run the command again, with a lower --jobs."
        ) from error
    except BaseException:
        _abandon(pool)
        raise


@contextmanager
def _cluster(scheduler: str) -> Iterator[Pool]:
    try:
        import distributed
    except ImportError as error:
        raise StudyError("--scheduler needs Dask. Install compound-drift with its extra, [cluster].") from error

    # Dask logs a lost connection with a traceback; the error below says it in a line.
    for logger in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(logger).setLevel(logging.CRITICAL + 1)
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StudyError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    try:
        if not client.nthreads():
            messages.notice(f"The scheduler at {scheduler} has no workers yet; waiting for some.")
        # Not `get_executor`, whose futures may never finish once the scheduler is gone.
        yield (
            SimpleNamespace(submit=partial(client.submit, pure=False)),
            partial(distributed.as_completed, loop=client.loop),
        )
    except Exception as error:
        lost = (distributed.KilledWorker, distributed.comm.CommClosedError, CancelledError)
        if client.status == "running" and not isinstance(error, lost):
            raise
        raise StudyError(
            "The cluster lost its scheduler, or a piece killed several workers, most often for want of memory. "
            "Finished work is kept: run the command again."
        ) from error
    finally:
        with suppress(OSError, CancelledError):
            client.close()
