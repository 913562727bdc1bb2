"""Independent pieces, run on local cores or on a Dask cluster by the same call."""

import os
import threading
import time
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass

from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, as_completed, get_reusable_executor
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from compound_drift.base import messages
from compound_drift.base.cache import Piece
from compound_drift.base.messages import StudyError

CONNECT_SECONDS = 10
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


def _finish(piece: Piece) -> None:
    # One thread a piece, so that sums run in one order whatever the number of jobs.
    with threadpool_limits(1):
        piece.finish()


def _die_with(parent: int) -> None:
    """Leave no worker behind when a run is killed."""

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
        done = self._on_cluster(pending) if self.scheduler else self._locally(pending)
        for _ in tqdm(done, desc=stages, total=len(pending), unit="piece", mininterval=1, disable=messages.quiet):
            pass

    def _locally(self, pieces: list[Piece]) -> Iterator[None]:
        jobs = self.cores
        if jobs == 1 or len(pieces) == 1:
            yield from map(_finish, pieces)
            return
        # loky takes a worker that has loaded a model for one that leaks, and harmlessly replaces it.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        pool = get_reusable_executor(jobs, timeout=30, initializer=_die_with, initargs=(os.getpid(),), env=ONE_THREAD)
        futures = [pool.submit(_finish, piece) for piece in pieces]
        try:
            for future in as_completed(futures):
                yield future.result()
        except BrokenProcessPool as error:
            raise StudyError(
                "A worker process died, most often for want of memory. Finished work is kept: "
                "run the command again, with a lower --jobs."
            ) from error
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise

    def _on_cluster(self, pieces: list[Piece]) -> Iterator[None]:
        import distributed

        try:
            client = distributed.Client(self.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise StudyError(f"No Dask scheduler answers at {self.scheduler}: {error}") from error
        with client:
            if not client.nthreads():
                messages.notice(f"The scheduler at {self.scheduler} has no workers yet; waiting for some.")
            futures = [client.submit(_finish_shared, [piece], pure=False) for piece in pieces]
            try:
                for future in distributed.as_completed(futures, loop=client.loop):
                    yield future.result()
            except (distributed.KilledWorker, CancelledError) as error:
                raise StudyError(
                    "The cluster lost its scheduler, or a piece killed several workers, most often for want of memory. "
                    f"Finished work is kept: run the command again. Dask says: {error}"
                ) from error
        if missing := [piece for piece in pieces if not piece.is_whole()]:
            raise StudyError(
                f"The workers finished {missing[0].folder}, but it is not here. "
                "COMPOUND_DRIFT_CACHE must be a folder that every machine shares under one path."
            )


_one_at_a_time = threading.Lock()


def _finish_shared(pieces: list[Piece]) -> None:
    # Thread limits and loaded models belong to the process, so a worker with several threads still takes turns.
    with _one_at_a_time:
        _finish(*pieces)
