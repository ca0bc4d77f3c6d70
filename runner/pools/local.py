"""A Dask cluster on this machine, listening on loopback only.

Its workers are plain subprocesses. Dask's own would come from `multiprocessing`, which runs the user's
script again in each of them unless the script has a `__main__` guard.
"""

import os
import subprocess
import sys
from contextlib import ExitStack

import dask.config
from distributed import Scheduler, SpecCluster

from runner.errors import RunError
from runner.pools.client import ClientPool, open_client, quieten
from runner.progress import Progress

_FAILED_STARTS_ALLOWED = 3
_WORKER_SETTINGS = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# Dask's watch over itself feeds a dashboard that is not there, and takes time from the runs.
_DASK_SETTINGS = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "30s",
}


class LocalPool(ClientPool):
    def __init__(self, workers: int, progress: Progress) -> None:
        self._processes: list[subprocess.Popen[bytes]] = []
        self._failures = 0
        with ExitStack() as cleanup:
            quieten(cleanup)
            cleanup.enter_context(dask.config.set(_DASK_SETTINGS))
            options = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}
            cluster = cleanup.enter_context(SpecCluster(scheduler={"cls": Scheduler, "options": options}))
            self._address = cluster.scheduler_address
            cleanup.callback(self._end_workers)
            self._processes.extend(self._start_worker() for _ in range(workers))
            super().__init__(open_client(cleanup, cluster), progress)
            self.cleanup = cleanup.pop_all()

    def _start_worker(self) -> subprocess.Popen[bytes]:
        search_path = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)
        settings = {
            "DASK_" + key.upper().replace(".", "__").replace("-", "_"): str(value)
            for key, value in _DASK_SETTINGS.items()
        }
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "runner.pools.local_worker", self._address],
            stdin=subprocess.PIPE,
            env=os.environ | _WORKER_SETTINGS | settings | {"PYTHONPATH": search_path},
            start_new_session=True,  # Ctrl-C is for the client, which then ends its workers
        )

    def _end_workers(self) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.communicate()

    def tend(self) -> None:
        for slot, process in enumerate(self._processes):
            if process.poll() is None:
                continue
            process.communicate()
            self._failures += process.returncode > 0  # a signal, which is negative, is no fault of its own
            if self._failures > _FAILED_STARTS_ALLOWED * len(self._processes):
                raise RunError("local workers keep failing; their messages are above.")
            self._progress.note("A worker was lost; starting another.")
            self._processes[slot] = self._start_worker()
        super().tend()

    def _why_no_worker(self) -> str:
        return "the local ones are still starting"
