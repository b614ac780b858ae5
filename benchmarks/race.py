"""Race credibly against stanli, PyMC with nutpie, and NumPyro.

Contenders take turns, seed by seed, on the same data. Progress goes to standard error, Markdown
tables to standard output, and every run to a file of JSON lines. Ctrl-C prints the tables so far.

    python -m benchmarks.race
    python -m benchmarks.race --contenders credibly credibly-nuts stanli --skip diamonds --no-cold
    python -m benchmarks.race --contenders credibly credibly-nuts --earlier ROWS.jsonl --no-cold
"""

import argparse
import json
import pickle
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks import scoring, suite
from benchmarks.contenders import OURS, PEERS
from benchmarks.measuring import duration, print_setting, time_python
from benchmarks.standings import print_standings
from benchmarks.worker import Failure, Worker

# A cold start is mostly imports and compiling, so one model for each engine tells the story.
_COLD_MODELS = ("bioassay", "schools", "logistic")
_WEIGHTED_ENGINES = ("importance", "smc")
# Seconds for the last contender's threads to stop spinning.
_SETTLE = 0.03


class Race:
    def __init__(self, options, file):
        self.options, self.file = options, file
        self.workers = {name: Worker(name, options.limit) for name in options.contenders}
        self.rows = []

    def record(self, race, case, contender, **figures):
        row = {"race": race, "model": case.name, "size": case.size, "contender": contender}
        row |= {"data": [self.options.data_seed, self.options.scale], **figures}
        self.rows.append(row)
        print(json.dumps(row), file=self.file, flush=True)
        outcome = row.get("failure") or duration(row["seconds"])
        print(f"{race} {case.name} {contender}: {outcome}", file=sys.stderr)

    def turns(self, contenders, spent):
        """Seeds and contenders, interleaved. A peer drops out once it has spent its cap."""
        for seed in range(1, self.options.seeds + 1):
            for contender in contenders:
                if seed == 1 or contender in OURS or spent[contender] < self.options.cap:
                    time.sleep(_SETTLE)
                    yield seed, contender

    def warm(self, case):
        try:
            reference = suite.reference(case)
        except Exception as error:
            self.record("reference", case, "stanli", failure=str(error))
            return
        spent, confirmed = Counter(), {}
        for seed, contender in self.turns(self.prepare(case), spent):
            worker = self.workers[contender]
            if not worker.alive:
                continue
            start = time.perf_counter()
            try:
                row = scoring.score(worker.ask("run", seed), reference)
                engine = row["engine"]
                if engine in _WEIGHTED_ENGINES and row["ess"] is not None:
                    if engine not in confirmed:
                        repeats = worker.ask("repeat", engine, range(1, self.options.repeats + 1))
                        confirmed[engine] = scoring.confirmed_size(repeats)
                    row |= {"claimed": row["ess"], "confirmed": confirmed[engine]}
                    row["ess"] = max(1, min(row["claimed"], row["confirmed"]))
            except Failure as failure:
                row = {"failure": str(failure)}
            spent[contender] += row.get("seconds", time.perf_counter() - start)
            self.record("warm", case, contender, seed=seed, **row)

    def prepare(self, case):
        """Compile in every worker at once, since none of this is timed. Return those ready."""
        for worker in self.workers.values():
            worker.send("prepare", case)
        ready = []
        for contender, worker in self.workers.items():
            try:
                worker.receive()
                ready.append(contender)
            except Failure as failure:
                self.record("warm", case, contender, failure=str(failure))
        return ready

    def cold(self, cases, folder):
        """The warm race has filled each model's disk caches; one more run writes any bytecode."""
        for case in cases:
            path = folder / "case.pickle"
            path.write_bytes(pickle.dumps(case))
            for contender in self.workers:
                if contender in OURS:
                    self.new_process(contender, path)
                    # An installer writes bytecode, so all that a first run lacks is Numba's cache.
                    empty = tempfile.mkdtemp(dir=folder)
                    if case is cases[0]:
                        row = self.new_process(contender, path, NUMBA_CACHE_DIR=empty)
                        self.record("first", case, contender, **row)
                elif case is cases[0]:
                    self.new_process(contender, path)
            spent = Counter()
            for seed, contender in self.turns(self.workers, spent):
                row = self.new_process(contender, path)
                spent[contender] += row.get("seconds", self.options.cap)
                self.record("cold", case, contender, seed=seed, **row)

    def new_process(self, contender, path, **variables):
        arguments = ["-m", "benchmarks.cold", contender, path]
        try:
            seconds, output = time_python(arguments, self.options.limit, **variables)
        except Failure as failure:
            return {"failure": str(failure)}
        return {"seconds": seconds, "compiled": output.split()[-1] == "True"}

    def close(self):
        for worker in self.workers.values():
            worker.close()


def parse():
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.race",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, everyone = parser.add_argument, [*OURS, *PEERS]
    names = {"nargs": "+", "choices": suite.CHOICES, "metavar": "NAME"}
    add("--models", default=["all"], help=", ".join(suite.CHOICES), **names)
    add("--skip", default=[], help="models to leave out", **names)
    add("--contenders", nargs="*", choices=everyone, default=everyone)
    add("--seeds", type=int, default=5, help="runs behind each median (5)")
    add("--repeats", type=int, default=40, help="runs that confirm an effective size (40)")
    add("--data-seed", type=int, default=1, help="seed of the synthetic data (1)")
    add("--scale", type=float, default=1.0, help="multiplies the synthetic data's rows (1)")
    add("--cap", type=float, default=8, help="seconds after which a peer gets no more seeds (8)")
    add("--limit", type=float, default=400, help="seconds after which a run is stopped (400)")
    add("--no-cold", action="store_true", help="skip the race of new processes")
    add("--earlier", type=Path, help="take absent contenders from the rows of an earlier run")
    return parser.parse_args()


def earlier_rows(options, names):
    if options.earlier is None:
        return []
    return [
        row
        for row in map(json.loads, options.earlier.read_text().splitlines())
        if row["contender"] not in options.contenders
        and row["model"] in names
        and row["data"] == [options.data_seed, options.scale]
        and (row["race"] == "warm" or not options.no_cold)
    ]


def main():
    options = parse()
    names = [
        name for name in suite.expand(options.models) if name not in suite.expand(options.skip)
    ]
    absent = [name for name in names if not suite.available(name)]
    cases = [suite.make_case(n, options.data_seed, options.scale) for n in names if n not in absent]
    earlier = earlier_rows(options, names)
    suite.OUTPUT.mkdir(parents=True, exist_ok=True)
    path = suite.OUTPUT / f"race-{time.strftime('%Y%m%d-%H%M%S')}.jsonl"
    with path.open("a") as file, tempfile.TemporaryDirectory() as folder:
        race = Race(options, file)
        try:
            for case in cases:
                race.warm(case)
            race.close()
            if not options.no_cold:
                race.cold([c for c in cases if c.name in _COLD_MODELS] or cases[:1], Path(folder))
        except KeyboardInterrupt:
            print("**Interrupted: the tables are incomplete.**\n")
        finally:
            race.close()
            print(f"Rows are in {path}\n", file=sys.stderr)
    print_setting(["stanli", "pymc", "nutpie", "numpyro", "jax", "arviz-stats"])
    print(
        f"Medians of {options.seeds} seeds; data seed {options.data_seed}, scale {options.scale}."
    )
    if absent:
        print(f"Skipped, as posteriordb's data are absent: {', '.join(absent)}.")
    if earlier:
        print(f"**From an earlier run: {', '.join(sorted({r['contender'] for r in earlier}))}.**")
    print_standings(race.rows + earlier, options.seeds)


if __name__ == "__main__":
    main()
