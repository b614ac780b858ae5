import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import credibly as cb
from credibly.analyses.screens import dispatch, pools
from tests.screening import ROOT, dying, echo, lots, result_of

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture
def shared_out(monkeypatch):
    """Two workers from the first group on, whatever the machine."""
    monkeypatch.setattr(dispatch, "_WORTH_GROUPS", 1)
    monkeypatch.setattr(pools, "cores", lambda: 2)


@pytest.fixture(scope="module")
def serial():
    return cb.each(lots(60), "lot", echo).rows()


def spawned():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


def test_a_small_job_starts_no_process_and_a_slow_one_does(monkeypatch):
    def pids():
        screen = cb.each(lots(6), "lot", lambda rows: result_of(os.getpid()))
        return {each.median for each in screen.estimates}

    monkeypatch.setattr(pools, "cores", lambda: 2)
    assert pids() == {os.getpid()}
    monkeypatch.setattr(dispatch, "_WORTH_SECONDS", 0)
    assert pids() > {os.getpid()}


def test_every_executor_gives_the_same_bits_for_a_sampled_model(monkeypatch):
    def sampled(rows):
        m = cb.Model()
        logit = m.param("logit", cb.Normal(0, 2), shape=4)
        m.observe("up", cb.Binomial(20, logit=logit), np.tile(rows["up"] + 5, 2))
        return m

    here = cb.each(lots(3), "lot", sampled).rows()
    assert here[0]["engine"] == "importance"
    for make in (lambda: ThreadPoolExecutor(3), spawned):
        with make() as executor:
            assert cb.each(lots(3), "lot", sampled, executor=executor).rows() == here


def test_blas_has_one_thread_during_a_screen_and_its_own_after():
    def most():
        return max(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")

    with threadpool_limits(2), ThreadPoolExecutor(3) as threads:
        before = most()
        for executor in (None, threads):
            screen = cb.each(lots(20), "lot", lambda rows: result_of(most()), executor=executor)
            assert {each.median for each in screen.estimates} == {1}
            assert most() == before


def test_a_death_costs_no_result(serial, shared_out, tmp_path):
    screen = cb.each(lots(60), "lot", dying, at="L30", once=tmp_path / "died")
    assert (tmp_path / "died").exists()
    assert screen.rows() == serial


def test_a_group_that_kills_every_worker_is_the_only_failure(serial, shared_out):
    screen = cb.each(lots(60), "lot", dying, at="L30")
    assert [each.by for each in screen.failures] == ["L30"]
    assert screen.rows() == serial[:30] + serial[31:]


def test_this_machine_finishes_when_an_executor_breaks(serial, tmp_path):
    with spawned() as executor:
        screen = cb.each(lots(60), "lot", dying, at="L30", once=tmp_path / "d", executor=executor)
    assert screen.rows() == serial
    assert "executor stopped" in screen.notes[0]


def test_a_function_that_cannot_travel_runs_here(serial, shared_out):
    lock = threading.Lock()

    def locked(rows, rng, level):
        with lock:
            return echo(rows, rng, level)

    screen = cb.each(lots(60), "lot", locked)
    assert screen.rows() == serial
    assert "One core" in screen.notes[0]


# No __main__ guard, on purpose.
SCRIPT = """
import multiprocessing
import click
from credibly.analyses.screens import pools
from credibly.cli import app, runner
from credibly.cli.options import analysis
from tests.screening import stalling

@analysis
@click.argument("file")
def stall(file, shared):
    runner.run(lambda rows, **settings: stalling(rows, **settings), [file], shared)

multiprocessing.set_start_method("spawn")
pools.cores = lambda: 2
app.COMMANDS.append(stall)
app.main()
"""


@pytest.fixture
def stalled(tmp_path):
    """A command whose workers have reached a group that never ends, and its descendants."""
    (tmp_path / "run.py").write_text(SCRIPT)
    rows = "".join(f"L{index},1\n" for index in range(1200))
    (tmp_path / "in.csv").write_text(f"lot,up\n{rows}last,1\n")
    for name in ("out.csv", "out.partial.csv"):
        (tmp_path / name).write_text("precious")
    with psutil.Popen(
        [sys.executable, "run.py", "stall", "in.csv", "--by", "lot", "--out", "out.csv"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        assert process.stdout.readline() == "stalled\n"
        family = process.children(recursive=True)
        yield process, family
        for each in alive([process, *family], 0):
            each.kill()


def alive(processes, seconds):
    left = psutil.wait_procs(processes, timeout=seconds)[1]
    return [each for each in left if each.status() != psutil.STATUS_ZOMBIE]


def test_ctrl_c_writes_a_partial_file_and_leaves_no_process(stalled, tmp_path):
    process, family = stalled
    os.killpg(process.pid, signal.SIGINT)
    _, said = process.communicate(timeout=60)
    assert process.returncode == 130
    assert said.startswith("Interrupted. Partial results")
    assert len(said.splitlines()) == 1
    assert {(tmp_path / name).read_text() for name in ("out.csv", "out.partial.csv")} == {
        "precious"
    }
    header, *rows = (tmp_path / "out.partial-2.csv").read_text().splitlines()
    assert header.startswith("partial,")
    assert rows[0].startswith(f"{len(rows)} of 1201 groups,")
    assert len(family) >= 2
    assert not alive(family, 1)


def test_workers_do_not_outlive_a_killed_parent(stalled):
    process, family = stalled
    process.kill()
    process.communicate(timeout=60)  # the pipes close when the last descendant has gone
    assert not alive(family, 1)
