"""The race's rows, as Markdown tables set against the floors."""

from collections import defaultdict
from statistics import geometric_mean, median

from benchmarks.case import SMALL
from benchmarks.contenders import OURS, PEERS
from benchmarks.measuring import duration, number, print_table, verdict

# Each is a least ratio to the best peer: of the geometric mean, and of any one model.
_SUMMARY_FLOORS, _DEFAULT_FLOORS, _NUTS_FLOORS = (5, 5), (8, 2), (4, 2)
_COLD_FLOOR, _COLD_COMPILED_FLOOR = 10, 5


class Runs(list):
    """One contender's rows for one model."""

    @property
    def good(self):
        return [row for row in self if "failure" not in row]

    @property
    def faultless(self):
        return bool(self) and len(self.good) == len(self)

    def middle(self, key):
        return median(row[key] for row in self.good)

    def cell(self, describe, seeds):
        if not self.good:
            return "failed" if self else "-"
        failed = len(self) - len(self.good)
        notes = [f"{failed} failed"] if failed else []
        if len(self) < seeds:
            notes.append(f"{len(self)} of {seeds} runs")
        return describe(self) + (f" [{', '.join(notes)}]" if notes else "")


def print_standings(rows, seeds):
    warm = [row for row in rows if row["race"] == "warm"]
    small = [row for row in warm if row["size"] <= SMALL]
    large = [row for row in warm if row["size"] > SMALL]
    legend = "smallest bulk ESS per second (time; error in sds)"
    title = "Default fit, up to 3 parameters: time to a summary (error in sds)"
    _race(title, small, "credibly", _time, _SUMMARY_FLOORS, seeds)
    _race(f"Default fit, other models: {legend}", large, "credibly", _rate, _DEFAULT_FLOORS, seeds)
    _race(f"NUTS: {legend}", warm, "credibly-nuts", _rate, _NUTS_FLOORS, seeds)
    _cold([row for row in rows if row["race"] == "cold"], seeds)
    first = [row for row in rows if row["race"] == "first" and "failure" not in row]
    if first:
        lines = [(row["model"], row["contender"], duration(row["seconds"])) for row in first]
        print_table("First run after install", ("model", "contender", "time"), lines)
    failures = [
        [row.get(key, "") for key in ("race", "model", "contender", "seed", "failure")]
        for row in rows
        if "failure" in row
    ]
    if failures:
        print_table("Failures", ("race", "model", "contender", "seed", "what happened"), failures)


def _by_model(rows):
    models = defaultdict(lambda: defaultdict(Runs))
    for row in rows:
        models[row["model"]][row["contender"]].append(row)
    return models


def _time(runs):
    """A speed, higher being better, and its text."""
    seconds = runs.middle("summary_seconds")
    return 1 / seconds, f"{duration(seconds)} ({runs.middle('error'):.1g})"


def _rate(runs):
    rate = median(row["ess"] / row["seconds"] for row in runs.good)
    return rate, f"{number(rate)} ({duration(runs.middle('seconds'))}; {runs.middle('error'):.1g})"


def _engine(runs):
    engines = "/".join(sorted({row["engine"] for row in runs.good}))
    weighted = Runs(row for row in runs.good if "confirmed" in row)
    if not weighted:
        return engines
    claimed, confirmed = (number(weighted.middle(key)) for key in ("claimed", "confirmed"))
    return f"{engines}: size {claimed} claimed, {confirmed} confirmed"


def _race(title, rows, ours, measure, floors, seeds):
    present = {row["contender"] for row in rows}
    if ours not in present:
        return
    peers = [peer for peer in PEERS if peer in present]
    lines, ratios, failed, less_exact = [], {}, [], []
    for model, runs in _by_model(rows).items():
        finishers = [runs[peer] for peer in peers if runs[peer].good]
        if runs[ours] and not runs[ours].faultless:
            failed.append(model)
        elif runs[ours] and finishers:
            best = max(finishers, key=lambda each: measure(each)[0])
            ratios[model] = measure(runs[ours])[0] / measure(best)[0]
            if measure is _time and runs[ours].middle("error") > best.middle("error"):
                less_exact.append(model)
        cells = [runs[name].cell(lambda each: measure(each)[1], seeds) for name in (ours, *peers)]
        ratio = f"{number(ratios[model])}x" if model in ratios else "-"
        lines.append((model, _engine(runs[ours]), *cells, ratio))
    print_table(title, ("model", "engine", ours, *peers, "to best peer"), lines)
    print()
    if ratios:
        mean, worst = geometric_mean(ratios.values()), min(ratios, key=ratios.get)
        print(
            f"Geometric mean of {len(ratios)}: {mean:.1f}x "
            f"(floor {floors[0]}x: {verdict(mean >= floors[0] and not failed)}). "
            f"Least: {ratios[worst]:.1f}x on {worst} "
            f"(floor {floors[1]}x: {verdict(ratios[worst] >= floors[1] and not failed)})."
        )
    if failed:
        print(f"**credibly failed on {', '.join(failed)}.**")
    if less_exact:
        print(f"**Further from the reference than the best peer on {', '.join(less_exact)}.**")


def _cold(rows, seeds):
    lines = []
    for model, runs in _by_model(rows).items():
        rivals = [runs[peer].middle("seconds") for peer in ("pymc", "numpyro") if runs[peer].good]
        for ours in (name for name in OURS if runs[name]):
            cells = [runs[name].cell(_seconds, seeds) for name in (ours, *PEERS)]
            ratio = outcome = "-"
            if rivals and runs[ours].faultless:
                times = min(rivals) / runs[ours].middle("seconds")
                floor = _COLD_COMPILED_FLOOR if runs[ours][0]["compiled"] else _COLD_FLOOR
                ratio, outcome = f"{number(times)}x", f"{floor}x: {verdict(times >= floor)}"
            lines.append(
                (model, "default" if ours == "credibly" else "nuts", *cells, ratio, outcome)
            )
    if lines:
        header = ("model", "method", "credibly", *PEERS, "to best of pymc, numpyro", "floor")
        print_table("New process to a printed summary", header, lines)


def _seconds(runs):
    return duration(runs.middle("seconds"))
