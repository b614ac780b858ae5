import ctypes

import numpy as np
import pytest

from credibly.backends.llvm import compile_density, machine

GUARD = 16
SENTINEL = -12345.0


@pytest.fixture(scope="session")
def run_density():
    """Call a program as the sampler does, checking that it writes only where it may."""

    def run(program, points):
        native = compile_density(program)
        function = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_void_p] * 4)(native.address)
        results = np.empty((1 + native.dimension, points.shape[1]))
        for column, point in enumerate(points.T):
            x = np.append(point, np.full(GUARD, np.nan))
            rooms = [np.full(n + 2 * GUARD, SENTINEL) for n in (len(point), native.scratch_size)]
            gradient, scratch = (room[GUARD:-GUARD] for room in rooms)
            scratch[:] = np.nan
            addresses = (room.ctypes.data + 8 * GUARD for room in rooms)
            value = function(x.ctypes.data, next(addresses), native.context, next(addresses))
            results[:, column] = [value, *gradient]
            for room in rooms:
                assert (room[:GUARD] == SENTINEL).all()
                assert (room[-GUARD:] == SENTINEL).all()
        return results

    return run


@pytest.fixture(params=["host", "avx2"])
def processor(request, monkeypatch):
    """The host, and the host held to AVX2 if it has wider vectors."""
    host = machine.host()
    if request.param == "avx2":
        if host.width == 4:
            pytest.skip("the host's vectors are already this width")
        monkeypatch.setattr(machine, "host", lambda: host._replace(name="haswell", features=""))
