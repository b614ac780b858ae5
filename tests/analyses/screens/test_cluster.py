import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import credibly as cb
from credibly.errors import MissingExtraError
from tests.screening import ROOT, dying, echo, germination, lots

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of a scheduler on loopback, and its two worker processes."""
    folder = tmp_path_factory.mktemp("dask")
    common = ["--scheduler-file", folder / "address", "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *common],
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stderr=subprocess.DEVNULL,
        )
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        with distributed.Client(scheduler_file=folder / "address", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def command(*words):
    run = [sys.executable, "-m", "credibly", *map(str, words)]
    return subprocess.run(run, capture_output=True, text=True, timeout=120)


@pytest.fixture
def masses(tmp_path):
    path = Path(tmp_path, "masses.csv")
    path.write_text("batch,mass\na,1.5\na,2.5\na,2.1\nb,7\nb,9.5\nb,8\nc,1\n")
    return path


def test_a_cluster_gives_the_serial_table(cluster):
    with distributed.Client(cluster[0]) as client:
        found = cb.each(lots(40), "lot", germination, executor=client.get_executor(pure=False))
    assert found.rows() == cb.each(lots(40), "lot", germination).rows()
    assert not found.notes


def test_the_command_gives_the_same_on_a_cluster_and_exits_1_for_a_failure(cluster, masses):
    words = ("mean", masses, "--by", "batch", "--json")
    here, there = command(*words), command(*words, "--scheduler", cluster[0])
    assert (here.returncode, there.returncode, there.stderr) == (1, 1, "")
    here, there = json.loads(here.stdout), json.loads(there.stdout)
    assert here["estimates"] == there["estimates"]
    assert [each["by"] for each in there["failures"]] == ["c"]


def test_a_worker_killed_part_way_costs_nothing(cluster, tmp_path):
    address, workers = cluster
    found = cb.each(lots(300), "lot", dying, at="L150", once=tmp_path / "pid", scheduler=address)
    dead = [each.pid for each in workers if each.poll() is not None]
    assert dead == [int((tmp_path / "pid").read_text())]
    assert found.rows() == cb.each(lots(300), "lot", echo).rows()
    assert not found.notes


def test_an_unreachable_scheduler_is_one_clear_error(masses):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        run = command("mean", masses, "--by", "batch", "--scheduler", address)
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1)
    assert f"No Dask scheduler answered at {address}" in run.stderr


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match="dask"):
        cb.each(lots(2), "lot", echo, scheduler="tcp://127.0.0.1:0")
