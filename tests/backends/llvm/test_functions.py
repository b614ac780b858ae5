import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import llvmlite.binding as llvm
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from credibly.backends.batch import BatchFunction
from credibly.backends.llvm import CompiledBatch, compile_density, functions, machine
from credibly.backends.llvm.layouts import AcrossElements, AcrossPoints
from credibly.backends.llvm.nodes import structure_of, translate
from credibly.backends.llvm.plan import Loop, plan
from credibly.expr import constant, ops, structure, variable
from credibly.expr.derivatives import gradient
from credibly.expr.program import schedule

SIZES = [0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 33, 300]


def with_gradient(inputs, density):
    return schedule(inputs, [density, *gradient(density, inputs)])


def assert_agree(program, run_density):
    points = np.random.default_rng(0).normal(size=(program.dimension, 11))
    expected = np.concatenate(BatchFunction(program)(points))
    assert np.isfinite(expected).all()
    for found in (np.concatenate(CompiledBatch(program)(points)), run_density(program, points)):
        np.testing.assert_allclose(
            found, expected, rtol=1e-9, atol=1e-11 * (1 + abs(expected).max())
        )


def random_index(rng, count, size):
    index = rng.integers(size, size=count)
    kind = rng.integers(3)
    if kind == 0 and count <= size:
        return np.arange(count) + rng.integers(size - count + 1)
    return np.sort(index) if kind == 1 else index


def resized(rng, a, size):
    """``a`` brought to ``size`` elements by a random primitive."""
    kind = rng.integers(4)
    if kind == 0 and a.size:
        return structure.take(a, random_index(rng, size, a.size), (size,))
    if kind == 1 and size:
        return structure.scatter(a, random_index(rng, a.size, size), (size,))
    matrix = rng.normal(size=(size, a.size)) / (1 + a.size)
    return structure.matvec(matrix.T, True, a) if kind == 2 else structure.matvec(matrix, False, a)


def random_program(seed, sizes):
    rng = np.random.default_rng(seed)
    inputs = [variable("s"), *(variable("v", (size,)) for size in sizes)]
    pool = list(inputs)
    moves = [
        lambda a, b: a + b,
        lambda a, b: a - b,
        lambda a, b: a * ops.expit(b),
        lambda a, b: a / (1 + b * b),
        lambda a, b: ops.softplus(a) * constant(rng.normal(size=a.shape)),
        lambda a, b: ops.log1p(a * a) - ops.exp(-(b * b)),
        lambda a, b: ops.gammaln(1 + ops.expit(a)) + (1 + b * b) ** ops.expit(a),
        lambda a, b: ops.where(a < 0.1, b, ops.apply("arctan", a)),
        lambda a, b: structure.cumsum(a, bool(rng.integers(2))) / constant(1 + a.size),
        lambda a, b: a - ops.expit(b).sum() / constant(1 + b.size),
        lambda a, b: resized(rng, a, rng.choice(sizes)),
        lambda a, b: resized(rng, a, b.size) - resized(rng, b, b.size) + pool[0],
        lambda a, b: b * ops.expit(a.reshape(-1)[-1]) if a.size else b,
    ]
    for _ in range(10):
        a, b = (pool[i] for i in rng.integers(len(pool), size=2))
        b = b if b.size in (1, a.size) else resized(rng, b, a.size)
        pool.append(moves[rng.integers(len(moves))](a, b))
    return with_gradient(inputs, sum(ops.softplus(term).sum() for term in pool[-5:]))


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.lists(st.sampled_from(SIZES), min_size=2, max_size=2))
def test_random_graphs_agree_with_numpy(run_density, seed, sizes):
    assert_agree(random_program(seed, sizes), run_density)


def regression(rows, columns, groups, arrange=np.asarray):
    rng = np.random.default_rng(rows)
    slopes, effects, scale = variable("b", (columns,)), variable("u", (groups,)), variable("s")
    group = arrange(rng.integers(groups, size=rows))
    eta = rng.normal(size=(rows, columns)) @ slopes
    eta += structure.take(effects.cumsum() * ops.exp(scale), group, (rows,))
    density = (rng.random(rows) * eta - ops.softplus(eta)).sum() - (slopes * slopes).sum()
    return with_gradient([slopes, effects, scale], density)


def test_new_data_and_sizes_reuse_the_code(run_density, processor):
    addresses = set()
    for shape in [(5, 2, 2), (8, 8, 8), (9, 3, 17), (33, 5, 2), (500, 20, 7), (20_001, 4, 40)]:
        for arrange in (np.asarray, np.sort):
            program = regression(*shape, arrange)
            assert_agree(program, run_density)
            addresses.add((compile_density(program).address, CompiledBatch(program)._code.address))
    assert len(addresses) == 1


def test_outputs_may_be_constants_inputs_and_repeats(run_density):
    x, y, unused = variable("x", (5,)), variable("y"), variable("z", (16,))
    outputs = [constant(3.0), x, 2 * x, x, constant(np.arange(5.0)), y, y]
    assert_agree(schedule([x, y, unused], outputs), run_density)


def test_graph_built_in_a_long_loop(run_density):
    x, rate = variable("x", (300,)), variable("rate")
    level = density = constant(0.0)
    for element, seen in zip(x, np.sin(np.arange(300.0)), strict=True):
        level = ops.expit(rate) * level + element
        density -= ops.log1p((level - seen) ** 2)
    program = with_gradient([x, rate], density)
    assert_agree(program, run_density)
    assert compile_density(program).scratch_size < 2 * program.dimension


def test_code_too_long_to_optimise_agrees(run_density, monkeypatch, processor):
    monkeypatch.setattr(machine, "_MOST_LINES_OPTIMISED", 0)
    machine._compile.cache_clear()
    for seed in range(4):
        assert_agree(random_program(seed, [9, 33]), run_density)
    machine._compile.cache_clear()


def test_likelihood_and_gradient_share_one_loop():
    mu, scale = variable("mu"), variable("scale")
    z = (np.arange(100.0) - mu) / ops.exp(scale)
    program = with_gradient([mu, scale], -ops.log1p(z * z).sum())
    planned = plan(translate(structure_of(program), across_points=False))
    assert sum(isinstance(work, Loop) for work in planned.work) == 1
    assert not planned.kept


def test_batch_memory_does_not_grow_with_rows():
    small, large = (CompiledBatch(regression(rows, 3, 4))._data for rows in (10, 100_000))
    assert small.scratch_size == large.scratch_size


def test_batch_takes_any_strides_and_counts():
    batch = CompiledBatch(regression(9, 3, 4))
    points = np.random.default_rng(0).normal(size=(8, 50))
    whole = np.concatenate(batch(points))
    for columns in (slice(0), slice(1), slice(3, 20), slice(None, None, -3)):
        for layout in (points, np.asfortranarray(points)):
            np.testing.assert_array_equal(
                np.concatenate(batch(layout[:, columns])), whole[:, columns]
            )


def test_results_do_not_depend_on_threads(monkeypatch):
    monkeypatch.setattr(functions, "_TASK_COST", 10_000)
    batch = CompiledBatch(regression(30, 3, 4))
    points = np.random.default_rng(0).normal(size=(8, 1001))
    results = []
    for cores in (1, 3):
        monkeypatch.setattr(functions, "usable_cores", lambda cores=cores: cores)
        results.append(np.concatenate(batch(points)))
    np.testing.assert_array_equal(*results)


def test_threads_compile_a_structure_once():
    x = variable("x", (4,))
    program = with_gradient([x], ops.sqrt(ops.exp(x) + 2).sum())
    with ThreadPoolExecutor(4) as pool:
        assert len({native.address for native in pool.map(compile_density, [program] * 8)}) == 1


def test_code_in_use_outlives_the_cache():
    x = variable("x")
    batch = CompiledBatch(schedule([x], [x + 1]))
    machine._compile.cache_clear()
    assert batch(np.array([[2.0]]))[0] == 3


def test_wrong_shapes_are_refused():
    x = variable("x", (3,))
    with pytest.raises(ValueError, match="not a density"):
        compile_density(schedule([x], [x.sum(), x, x]))
    with pytest.raises(ValueError, match="2 rows, not 3"):
        CompiledBatch(schedule([x], [x]))(np.zeros((2, 5)))


@pytest.mark.parametrize("layout", [AcrossElements, AcrossPoints])
@pytest.mark.parametrize(
    ("target", "patterns"),
    [
        (("x86_64-linux-gnu", "skylake", ""), [r"vfmadd\d+pd.*ymm", r"vgatherqpd.*ymm"]),
        (
            ("x86_64-linux-gnu", "skylake-avx512", "+avx512f"),
            [r"vfmadd\d+pd.*zmm", r"vgatherqpd.*zmm"],
        ),
        (("aarch64-linux-gnu", "neoverse-n1", ""), [r"fmla\s+v\d+\.2d", r"fdiv\s+v\d+\.2d"]),
    ],
)
def test_assembly_has_vector_instructions(layout, target, patterns):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    processor = machine.Processor(*target)
    text = layout(structure_of(regression(50, 3, 4)), processor.width).text
    module, target_machine = machine.prepare(text, processor)
    assembly = target_machine.emit_assembly(module)
    for pattern in patterns:
        assert re.search(pattern, assembly)
    assert not re.search(r"\b(nnan|ninf|fast)\b", text)


def test_count_models_need_neither_scipy_nor_numba():
    script = """
import sys
from credibly.backends.llvm import compile_density
from credibly.expr import ops, variable
from credibly.expr.program import schedule
x = variable("x", (3,))
compile_density(schedule([x], [ops.gammaln(x).sum(), ops.apply("digamma", x)]))
assert not {"scipy", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
