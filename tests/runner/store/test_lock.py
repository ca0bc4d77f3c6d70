import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from runner.store import lock
from runner.store.lock import Busy, hold, holder_of
from tests.campaigns import started


def disguise_as_another_host(path):
    file = holder_of(path).file
    file.write_text(json.dumps(json.loads(file.read_text()) | {"host": "node7", "space": "elsewhere"}))


def test_one_holder_at_a_time(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def count(_):
        with hold(tmp_path / "lock", wait=True):
            before = int(counter.read_text())
            time.sleep(0.001)
            counter.write_text(str(before + 1))

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(count, range(60)))
    assert counter.read_text() == "60"
    assert list(tmp_path.iterdir()) == [counter]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_killed_holder_does_not_block(tmp_path, monkeypatch, elsewhere):
    path = tmp_path / "lock"
    code = f"from pathlib import Path\nfrom runner.store.lock import hold\nwith hold(Path({str(path)!r})):\n"
    code += "    print(flush=True); import time; time.sleep(300)"
    with started([sys.executable, "-c", code]) as process:
        process.stdout.readline()
        with pytest.raises(Busy, match=f"process {process.pid}"), hold(path):
            pass
    if elsewhere:
        disguise_as_another_host(path)
        monkeypatch.setattr(lock, "SILENCE_SECONDS", 0.3)
    with hold(path):
        assert holder_of(path).pid == os.getpid()


def test_a_holder_on_another_host_is_known_by_its_heartbeat(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT_SECONDS", 0.05)
    with hold(tmp_path / "lock"):
        disguise_as_another_host(tmp_path / "lock")
        with pytest.raises(Busy, match="on node7"), hold(tmp_path / "lock"):
            pass


def test_a_process_id_that_was_used_again_does_not_block(tmp_path):
    with hold(tmp_path / "lock"):
        file = holder_of(tmp_path / "lock").file
        file.write_text(json.dumps(json.loads(file.read_text()) | {"started": 1.0}))
        with hold(tmp_path / "lock"):
            assert not file.exists()
