"""How often the 95% interval of `dose` covers the true LD50, in simulated assays.

Doses double. The true LD50 lies in the middle half of the log range, and the logit slope is 4 to 9
per log10 dose.

    python -m benchmarks.dose_coverage [--assays 1000]
"""

import argparse
from typing import NamedTuple

import numpy as np

import credibly as cb


class Design(NamedTuple):
    doses: int
    tanks: int
    animals: int
    control: bool
    correlation: float
    target: float


DESIGNS = {
    "small": Design(4, 1, 5, False, 0.0, 0.92),
    "usual": Design(6, 1, 20, True, 0.0, 0.92),
    "overdispersed": Design(5, 3, 20, False, 0.15, 0.90),
}


class Coverage(NamedTuple):
    covered: float
    """A refused assay counts as a miss."""
    refused: int
    width: float
    """The median width in log10 dose."""
    fieller_width: float
    """The median among the assays that have Fieller limits."""
    without_fieller: int


def simulate(design, rng):
    """Doses, responders and the true LD50."""
    doses = np.repeat(2.0 ** np.arange(design.doses), design.tanks)
    ld50 = doses[-1] ** rng.uniform(0.25, 0.75)
    chances = 1 / (1 + np.exp(-rng.uniform(4, 9) * np.log10(doses / ld50)))
    if design.correlation:
        total = 1 / design.correlation - 1
        chances = rng.beta(total * chances, total * (1 - chances))
    if design.control:
        doses, chances = np.append(0.0, doses), np.append(0.0, chances)
    return doses, rng.binomial(design.animals, chances), ld50


def coverage(design, assays):
    rng = np.random.default_rng(0)
    covered, widths, fieller = 0, [], []
    for _ in range(assays):
        doses, responded, truth = simulate(design, rng)
        try:
            result = cb.dose(
                doses, design.animals, responded, ld=50, classical=True, sensitivity=False
            )
        except cb.CrediblyError:
            continue
        ours = result["LD50"]
        covered += ours.low <= truth <= ours.high
        widths.append(np.log10(ours.high / ours.low))
        fieller += [np.log10(x.high / x.low) for x in result.classical[0].doses if x.low]
    return Coverage(
        covered / assays,
        assays - len(widths),
        np.median(widths),
        np.median(fieller),
        len(widths) - len(fieller),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--assays", type=int, default=1000)
    assays = parser.parse_args().assays
    print("| Design | Covered | Target | Refused | Width | Fieller's | Ratio | No Fieller limits |")
    print("|---|---|---|---|---|---|---|---|")
    for name, design in DESIGNS.items():
        found = coverage(design, assays)
        print(
            f"| {name} | {found.covered:.1%} | {design.target:.0%} | {found.refused} "
            f"| {found.width:.3f} | {found.fieller_width:.3f} "
            f"| {found.width / found.fieller_width:.2f} | {found.without_fieller} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
