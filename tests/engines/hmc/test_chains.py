import ctypes
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from credibly.backends.native import NativeDensity
from credibly.engines.hmc import Sampler


def draws(density, seed=0, **options):
    sampler = Sampler(density, np.zeros((4, 3)), np.random.SeedSequence(seed), **options)
    sampler.warm_up()
    return sampler.sample(200).positions


def test_draws_depend_on_the_seed_and_not_on_threads(densities):
    density = densities.log_gamma(3, 2.0)
    expected = draws(density, threads=1)
    with ThreadPoolExecutor(3) as pool:
        for found in pool.map(lambda count: draws(density, threads=count), [2, 3, 8]):
            np.testing.assert_array_equal(found, expected)
    assert not np.array_equal(expected[0], expected[1])
    assert not np.array_equal(draws(density, seed=1), expected)


def test_progress_comes_on_the_calling_thread_and_no_thread_is_left(densities):
    calls, before = [], threading.active_count()
    draws(
        densities.log_gamma(3, 2.0), progress=lambda *n: calls.append((threading.get_ident(), *n))
    )
    assert {thread for thread, _, _ in calls} == {threading.get_ident()}
    assert all(done <= total for _, done, total in calls)
    assert calls[-1][1:] == (800, 800)
    assert threading.active_count() == before


def test_ctrl_c_stops_in_the_middle_of_a_trajectory():
    calls = []

    @ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_void_p] * 4)
    def slow_and_flat(*_):
        calls.append(None)
        if len(calls) == 10:
            signal.raise_signal(signal.SIGINT)
        time.sleep(0.005)
        return 0.0

    density = NativeDensity(ctypes.cast(slow_and_flat, ctypes.c_void_p).value, 0, 1, 0, None)
    sampler = Sampler(density, np.zeros((4, 1)), np.random.SeedSequence(0), threads=2)
    with pytest.raises(KeyboardInterrupt):
        sampler.sample(1)
    assert len(calls) < 1023  # The length of one trajectory on a flat density.
