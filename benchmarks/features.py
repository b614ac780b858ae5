"""Time every public feature on a small and a large input.

Each call gets a fresh fit, so that no answer is cached. A figure is the least of a few calls.

    python -m benchmarks.features [--only loo plot] [--engines grid nuts] [--rows 10000]
"""

import argparse
import signal
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np

import credibly as cb
from benchmarks import samples
from benchmarks.measuring import duration, print_setting, print_table

_ENGINES = ("exact", "grid", "importance", "nuts")
_SMALL_ROWS = 40
# Another call is made while the seconds spent, preparation included, are under the next of these.
# The first call may have compiled something, so only a very slow one goes unrepeated.
_REPEAT_UNDER = (6, 0.3, 0)


def fit(engine, rows):
    """Fit a model that suits the engine. Each has ``mu``, ``sigma`` and the observed ``y``."""
    if engine == "nuts":
        return cb.fit(samples.grouped_model(max(8, rows // 50), rows), engine)
    rng, m = np.random.default_rng(0), cb.Model()
    mu, sigma = m.param("mu", cb.Flat()), m.param("sigma", cb.LogFlat())
    if engine == "importance":
        mu = mu + rng.standard_normal((rows, 5)) @ m.param("beta", cb.Normal(0, 5), 5)
    law = cb.Normal(mu, sigma) if engine == "exact" else cb.StudentT(5, mu, sigma)
    m.observe("y", law, 3 + rng.standard_t(5, rows))
    return cb.fit(m, engine)


def with_parameters(engine, rows):
    post = fit(engine, rows)
    return post, *map(post.solution.definition.resolve, ("mu", "sigma"))


QUESTIONS = {
    "summary": lambda post, mu, sigma: str(post),
    "draws": lambda post, mu, sigma: post.draws(rng=0),
    "prob": lambda post, mu, sigma: post.prob(mu > 3 * sigma),
    "quantile of an expression": lambda post, mu, sigma: post[mu / sigma].interval(),
    "given": lambda post, mu, sigma: post.given(mu > 3)[sigma].interval(),
    "predict": lambda post, mu, sigma: post.predict(cb.Normal(mu, sigma)).interval(),
    "hdi": lambda post, mu, sigma: post[sigma].hdi(),
    "loo": lambda post, mu, sigma: post.loo(),
    "check": lambda post, mu, sigma: post.check("y", np.min),
    "sensitivity": lambda post, mu, sigma: post.sensitivity(),
    "to_arviz": lambda post, mu, sigma: post.to_arviz(),
    "plot.marginal": lambda post, mu, sigma: cb.plot.marginal(post, "mu").to_dict(),
    "plot.histogram": lambda post, mu, sigma: cb.plot.histogram(post, mu / sigma).to_dict(),
    "plot.joint": lambda post, mu, sigma: cb.plot.joint(post, "mu", "sigma").to_dict(),
    "plot.intervals": lambda post, mu, sigma: cb.plot.intervals(post, "mu", "sigma").to_dict(),
    "plot.predictive": lambda post, mu, sigma: cb.plot.predictive(
        post, cb.Normal(mu, sigma)
    ).to_dict(),
    "plot.replicates": lambda post, mu, sigma: cb.plot.replicates(post, "y").to_dict(),
    "plot.grid": lambda post, mu, sigma: cb.plot.grid(post).to_dict(),
    "plot.trace": lambda post, mu, sigma: cb.plot.trace(post, "mu", "sigma").to_dict(),
    "mode": lambda post, mu, sigma: post.mode(),
}
_NOT_FOR = {
    "plot.grid": ("exact", "importance", "nuts"),
    "plot.trace": ("exact", "grid", "importance"),
    "mode": ("nuts",),  # Varying intercepts have no mode.
}
OUTPUTS = {
    "print": lambda result, folder: str(result),
    "to_dict": lambda result, folder: result.to_dict(),
    "plot.result": lambda result, folder: cb.plot.result(result).to_dict(),
    "plot.save": lambda result, folder: cb.plot.save(cb.plot.result(result), folder / "chart.png"),
    "report": lambda result, folder: cb.report(result, folder / "report.html"),
}


class OutOfTime(BaseException):
    """Not an ``Exception``, so that the code being timed cannot swallow it."""


def timed(call, prepare, limit):
    """The time of ``call(*prepare())`` without that of ``prepare``, or why there is none."""
    times, began = [], perf_counter()
    signal.alarm(limit)
    try:
        for allowance in _REPEAT_UNDER:
            arguments = prepare()
            start = perf_counter()
            call(*arguments)
            times.append(perf_counter() - start)
            if perf_counter() - began >= allowance:
                break
    except OutOfTime:
        if not times:
            return f"over {limit} s"
    except Exception as error:
        return f"failed: {type(error).__name__}: {str(error)[:80]}"
    finally:
        signal.alarm(0)
    return duration(min(times))


def _out_of_time(*_):
    raise OutOfTime


def row(name, call, preparers, limit):
    return name, *(timed(call, each, limit) if each else "-" for each in preparers)


def posterior_rows(subjects, wanted, limit):
    if wanted("fit"):
        yield row("fit", fit, [partial(tuple, subject) for subject in subjects], limit)
    for name in filter(wanted, QUESTIONS):
        preparers = [
            None if engine in _NOT_FOR.get(name, ()) else partial(with_parameters, engine, rows)
            for engine, rows in subjects
        ]
        yield row(name, QUESTIONS[name], preparers, limit)


def read_every_column(path):
    table = cb.read_table(path)
    return [table.numbers(name) for name in table.numeric_names()]


def analysis_rows(subjects, wanted, limit, folder):
    def inputs(analysis, rows):
        return analysis, samples.columns(analysis, rows)

    def file(analysis, rows):
        return [samples.write_csv(folder / "data.csv", samples.columns(analysis, rows))]

    def result(analysis, rows):
        return samples.analyse(*inputs(analysis, rows)), folder

    features = {"read_table": (read_every_column, file), "analysis": (samples.analyse, inputs)}
    features |= {name: (call, result) for name, call in OUTPUTS.items()}
    for name in filter(wanted, features):
        call, prepare = features[name]
        yield row(name, call, [partial(prepare, *subject) for subject in subjects], limit)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", default=[""], help="how the features' names begin")
    parser.add_argument("--engines", nargs="+", choices=_ENGINES, default=_ENGINES)
    parser.add_argument("--rows", type=int, default=10_000, help="of the large input (10,000)")
    parser.add_argument("--limit", type=int, default=20, help="seconds allowed a cell (20)")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, _out_of_time)
    print_setting()

    def print_part(title, kinds, make_rows):
        subjects = [(kind, rows) for kind in kinds for rows in (_SMALL_ROWS, options.rows)]
        header = ["feature", *(f"{kind}, {rows:,} rows" for kind, rows in subjects)]
        rows = make_rows(subjects, lambda name: name.startswith(tuple(options.only)), options.limit)
        print_table(title, header, rows)

    print_part("Posteriors", options.engines, posterior_rows)
    with tempfile.TemporaryDirectory() as folder:
        print_part("Analyses", samples.COLUMNS, partial(analysis_rows, folder=Path(folder)))


if __name__ == "__main__":
    main()
