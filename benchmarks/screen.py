"""Screen simulated assays from the command line, and set that against a loop over stanli.

    python benchmarks/screen.py [--assays 10000] [--subsample 200]

Needs Linux (to choose the cores), two cores, stanli, psutil and the dask extra. Every rate for
credibly covers the whole command: starting, reading, fitting, checking and writing.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

DOSES = np.array([0, 0.1, 0.3, 1, 3, 10, 30, 100])
ANIMALS = 20
# Enough for both Dask workers to have done their imports.
WARM_UP_CHUNKS = 50
# credibly's default model for counts with a control, on its unitless dose scale.
STAN = """
data { int K; vector[K] x; int n; array[K] int dead; int control; }
parameters { real midpoint; real log_rise; real<lower=0, upper=1> background; }
model {
  midpoint ~ student_t(3, 0, 1);
  log_rise ~ normal(log(8), 1.25);
  background ~ beta(0.5, 4.5);
  control ~ binomial(n, background);
  dead ~ binomial(n, background + (1 - background) * inv_logit(exp(log_rise) * (x - midpoint)));
}
"""


def simulate(count, seed=0):
    """Deaths at each dose: a tenth steep enough to separate, and a tenth out of range."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(["usual", "steep", "outside"], count, p=[0.8, 0.1, 0.1])
    outside = rng.choice([-1, 1], count) * rng.uniform(1.7, 3.0, count)
    midpoint = 0.5 + np.where(kind == "outside", outside, rng.uniform(-1.2, 1.2, count))
    slope = np.where(kind == "steep", 40.0, rng.lognormal(np.log(3), 0.4, count))
    background = rng.choice([0, 0.02, 0.05], count)[:, None]
    rise = 1 / (1 + np.exp(-slope[:, None] * (np.log10(DOSES[1:]) - midpoint[:, None])))
    chance = background + (1 - background) * np.column_stack([np.zeros(count), rise])
    return rng.binomial(ANIMALS, chance)


def write(path, deaths):
    with open(path, "w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["compound", "dose (uM)", "n", "dead"])
        for index, row in enumerate(deaths):
            writer.writerows(
                [f"C{index:05}", dose, ANIMALS, dead] for dose, dead in zip(DOSES, row, strict=True)
            )


def command_line(path, cores):
    """Seconds, peak resident megabytes summed over the process tree, and the JSON."""
    command = [sys.executable, "-m", "credibly", "dose", path, "--by", "compound", "--json"]
    peak, start = 0, time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            command, stdout=output, preexec_fn=lambda: os.sched_setaffinity(0, cores)
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in tree))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.2)
        seconds = time.perf_counter() - start
        output.seek(0)
        return seconds, peak / 1e6, json.load(output)


def stanli_loop(deaths):
    """Seconds an assay, with the source compiled once beforehand, and each assay's LD50."""
    import stanli

    logs = np.log10(DOSES[1:])
    middle, span = (logs[0] + logs[-1]) / 2, np.ptp(logs)
    fixed = {"K": len(logs), "x": ((logs - middle) / span).tolist(), "n": ANIMALS}
    mir, medians = stanli.stan_to_mir(STAN), []
    start = time.perf_counter()
    for row in deaths.tolist():
        model = stanli.Model(mir=mir, data=fixed | {"control": row[0], "dead": row[1:]})
        fit = model.sample(chains=4, parallel_chains=2, seed=1, refresh=0)
        quantiles = np.quantile(fit["midpoint"], [0.5, 0.025, 0.975])
        medians.append(10 ** (middle + span * quantiles[0]))
    return (time.perf_counter() - start) / len(deaths), np.array(medians)


def nothing(rows, level):
    """A result with as many rows as an assay's, at no cost."""
    from credibly.analyses.estimate import Estimate
    from credibly.analyses.result import Result

    estimates = [Estimate(f"q{i}", 1.0, 0.0, 2.0, engine="exact", error=0.0) for i in range(5)]
    return Result(analysis="nothing", n=len(rows), level=level, answer="", estimates=estimates)


def dask_cost(path, chunks):
    """CPU milliseconds of the client and of the scheduler for a chunk, by its number of groups."""
    from functools import partial

    import cloudpickle
    from distributed import Client

    import credibly as cb
    from credibly.analyses.screens.groups import Groups
    from credibly.analyses.screens.task import Task
    from credibly.analyses.screens.worker import fit_chunk

    table = cb.read_table(path)
    groups = Groups.of(table, table.labels("compound"))
    task = cloudpickle.dumps(Task(partial(nothing), 0, 0.95, False, len(groups)))
    with tempfile.TemporaryDirectory() as folder:
        common = ["--scheduler-file", f"{folder}/address", "--host", "127.0.0.1", "--no-dashboard"]
        common += ["--dashboard-address", "127.0.0.1:0"]
        roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
        processes = [
            psutil.Popen([sys.executable, "-m", "dask", *role, *common], stderr=subprocess.DEVNULL)
            for role in roles
        ]
        try:
            with Client(scheduler_file=f"{folder}/address") as client:
                client.wait_for_workers(2, timeout=60)
                executor, watched = (
                    client.get_executor(pure=False),
                    [psutil.Process(), processes[0]],
                )

                def send(size):
                    work = groups.cut(range(min(size, len(groups))))
                    return executor.submit(fit_chunk, task, work, cb.__version__)

                for future in [send(1) for _ in range(WARM_UP_CHUNKS)]:
                    future.result()
                for size in (1, 25, 100):
                    before, start = _cpu(watched), time.perf_counter()
                    for future in [send(size) for _ in range(chunks)]:
                        future.result()
                    spent = [*(_cpu(watched) - before), time.perf_counter() - start]
                    yield min(size, len(groups)), *(1000 * np.array(spent) / chunks)
        finally:
            for process in processes:
                process.kill()
                process.wait()


def _cpu(processes):
    return np.array([sum(each.cpu_times()[:2]) for each in processes])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--assays", type=int, default=10_000)
    parser.add_argument("--subsample", type=int, default=200, help="assays for stanli")
    parser.add_argument("--chunks", type=int, default=300, help="chunks of each size for Dask")
    asked = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    deaths = simulate(asked.assays)
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "assays.csv"), deaths)
        rates, tables = {}, []
        for count in (1, 2):
            seconds, megabytes, found = command_line(path, cores[:count])
            rates[count] = asked.assays / seconds
            tables.append(found["estimates"])
            print(
                f"{count} core(s): {rates[count]:.1f} assays a second, {seconds:.1f} s, "
                f"{len(found['failures'])} failures, peak {megabytes:.0f} MB"
            )
        print(
            f"Two cores over one: {rates[2] / rates[1]:.2f}. Same table: {tables[0] == tables[1]}"
        )
        for failure in found["failures"][:5]:
            print(f"  {failure['by']}: {failure['message']}")
        ld50 = {each["by"]: each for each in found["estimates"] if each["quantity"] == "LD50"}
        print("Engines:", dict(Counter(each["engine"] for each in ld50.values())))
        print("Beyond the tested doses:", sum(bool(each["beyond"]) for each in ld50.values()))

        seconds, medians = stanli_loop(deaths[: asked.subsample])
        ours = np.array(
            [ld50.get(f"C{i:05}", {}).get("median", np.nan) for i in range(len(medians))]
        )
        print(
            f"stanli on {len(medians)} assays, two cores: {1 / seconds:.1f} a second. credibly is "
            f"{rates[2] * seconds:.1f} times that. Their LD50s typically differ by "
            f"{np.nanmedian(np.abs(medians / ours - 1)):.2%}."
        )
        for size, client, scheduler, wall in dask_cost(path, asked.chunks):
            print(
                f"Dask, a chunk of {size}: client {client:.2f} ms and scheduler {scheduler:.2f} ms "
                f"of CPU, {wall:.2f} ms in all"
            )


if __name__ == "__main__":
    main()
