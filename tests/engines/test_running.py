"""Seeds, threads, processes and signals."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import credibly as cb
from tests.chapter import bioassay, normal, student, weak_priors

METHODS = ["auto", "importance", "smc", "nuts", "laplace"]


def run_script(tmp_path, text):
    script = tmp_path / "script.py"
    script.write_text(text)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


@pytest.mark.parametrize("method", METHODS)
def test_fits_repeat_but_draws_do_not(method):
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    a, b = cb.fit(student(), method), cb.fit(student(), method)
    assert str(a.summary().rows) == str(b.summary().rows)
    # Six standard errors of a correlation of 4,000 independent pairs.
    assert abs(np.corrcoef(a.draws()["mu"], b.draws()["mu"])[0, 1]) < 0.095
    assert (a.draws(rng=1)["mu"] == b.draws(rng=1)["mu"]).all()
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


def test_two_exact_fits_compared_draw_by_draw():
    a, b = (cb.fit(normal([1, 2, 3, 4, 5]))["mu"].draws(40_000) for _ in range(2))
    assert (a > b).mean() == pytest.approx(0.5, abs=0.015)


def test_chains_are_the_same_for_any_thread_count():
    first, *others = (cb.fit(bioassay(), "nuts", threads=n).chains()["beta"] for n in (1, 2, 3))
    assert first.shape == (4, 1000)
    assert all((first == other).all() for other in others)


@pytest.mark.parametrize("metric", ["diagonal", "dense"])
def test_metrics(metric):
    post = cb.fit(bioassay(), "nuts", metric=metric, chains=3, draws=1500, warmup=300)
    assert (post.diagnostics["metric"], post.diagnostics["warmup"]) == (metric, 300)
    assert post.chains()["alpha"].shape == (3, 1500)
    assert abs(post["alpha"].mean() - 1.314707) < 4 * post["alpha"].error()


def test_too_short_a_run_goes_on():
    post = cb.fit(bioassay(), "nuts", draws=20)
    assert post.diagnostics["ess_bulk"] >= 400


def test_fits_from_several_threads():
    jobs = [(model, method) for model in (student, weak_priors, bioassay) for method in METHODS]

    def median(job):
        return next(iter(cb.fit(job[0](), job[1]).summary().values())).median

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(median, jobs)) == list(map(median, jobs))


def test_new_data_do_not_recompile():
    addresses = set()
    for n in (5, 66, 1001):
        y = np.random.default_rng(n).normal(size=n).round(1 if n > 100 else 6)
        addresses.add(cb.fit(student(y), "nuts").solution.target.density.native().address)
    assert len(addresses) == 1


MODEL = """
import credibly as cb
m = cb.Model()
m.observe("y", cb.StudentT(4, m.param("mu", cb.Flat()), 1), [1, 2, 3])
"""


def test_a_script_needs_no_main_guard(tmp_path):
    start = "import multiprocessing\nmultiprocessing.set_start_method('spawn')\n"
    (median,) = run_script(tmp_path, start + MODEL + "print(cb.fit(m, 'nuts')['mu'].median())")
    assert float(median) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("work", ["import credibly", MODEL + "str(cb.fit(m))"])
def test_heavy_libraries_stay_unloaded(tmp_path, work):
    heavy = "{'numba', 'llvmlite', 'scipy', 'altair'}"
    assert run_script(tmp_path, f"{work}\nimport sys\nprint(*{heavy} & set(sys.modules))") == []


def test_a_cached_sampler_loads_without_the_compiler(tmp_path):
    work = MODEL + "cb.fit(m, 'nuts')\nimport sys\nprint('numba.np.arraymath' in sys.modules)"
    run_script(tmp_path, work)
    assert run_script(tmp_path, work) == ["False"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_a_run_that_would_take_hours(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
        + MODEL
        + "cb.fit(m, 'nuts')\nimport numpy as np\n"
        + "m.observe('z', cb.StudentT(4, m.param('nu', cb.Flat()), 1), np.linspace(0, 1, 10**5))\n"
        + "print('started', flush=True)\ncb.fit(m, 'nuts', draws=10**7)"
    )
    with subprocess.Popen(
        [sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        try:
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
