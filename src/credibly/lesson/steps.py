"""The lesson in words and tables: three parts, then six exercises."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from credibly import datasets
from credibly.lesson.chapter import (
    DEGREES_OF_FREEDOM,
    PRIOR_MEAN,
    PRIOR_SCALE,
    Chapter,
    parameters,
    rising,
)
from credibly.posterior.marginal import Marginal
from credibly.text.layout import TextTable, paragraph
from credibly.text.rounding import probability, rounded_row

TITLE = "A first lesson in Bayesian analysis"
LEAD = (
    "Chapter 3 of Bayesian Data Analysis (Gelman, Carlin, Stern, Dunson, Vehtari and Rubin), "
    "with six exercises, computed just now from the data. Intervals have equal tails. The error "
    "is numerical: a bound, or under NUTS a standard error."
)
_POINTS = (0.5, 0.025, 0.975)
# A posterior sd is about a quarter of the 95% interval, and figures get a hundredth of that.
_DETAIL = 40


@dataclass(frozen=True)
class Answer:
    """What a step found."""

    sentence: str
    table: TextTable

    def __str__(self) -> str:
        return f"{paragraph(self.sentence)}\n\n{self.table}"


@dataclass(frozen=True)
class Step:
    """A part or an exercise."""

    heading: str
    solve: Callable[[Chapter], Answer]


def normal_model(chapter: Chapter) -> Answer:
    post, new = chapter.ten, chapter.next_value
    _, sigma = parameters(post)
    ratio = np.ptp(new.interval()) / np.ptp(post["mu"].interval())
    return Answer(
        f"After {len(datasets.ten_values())} values, the interval for the next one is {ratio:.2f} "
        "times as wide as that for their mean, because a new value brings its own scatter. The "
        "scatter is uncertain too: sigma is below 15 with probability "
        f"{probability(post.prob(sigma < 15))}.",
        _table({"mu": post["mu"], "sigma": post["sigma"], "next value": new}),
    )


def speed_of_light(chapter: Chapter) -> Answer:
    post = chapter.newcomb
    check = post.check("y", np.min)
    as_low = int((check.replicated <= check.observed).sum())
    return Answer(
        f"The normal model falls {datasets.SPEED_OF_LIGHT - post['mu'].mean():.2f} ns short of the "
        f"accepted {datasets.SPEED_OF_LIGHT}, and it does not fit: of {len(check.replicated):,} "
        f"data sets simulated from it, {as_low or 'none'} had a value "
        f"as low as Newcomb's {check.observed:g}.",
        _table({"mu": post["mu"], "sigma": post["sigma"]}),
    )


def bioassay(chapter: Chapter) -> Answer:
    post = chapter.bioassay
    _, beta = parameters(post)
    ld50 = rising(post)["LD50"]
    return Answer(
        "Deaths almost certainly rise with the dose: beta is zero or less with probability "
        f"{probability(post.prob(beta <= 0))}. Given that they rise, half of the animals die at a "
        f"log dose of {ld50.median():.2f}, the LD50.",
        _table({"alpha": post["alpha"], "beta": post["beta"], "LD50": ld50}),
    )


def two_lines(chapter: Chapter) -> Answer:
    post = chapter.windshields
    return Answer(
        "Windshields from line 2 are harder on average with probability "
        f"{probability(post['mu2 - mu1'].sf(0))}, though the interval of the difference just "
        "includes zero.",
        _table({name: post[name] for name in ("mu1", "mu2", "mu2 - mu1")}),
    )


def heavy_tails(chapter: Chapter) -> Answer:
    post = chapter.robust
    shift = post["mu"].mean() - chapter.newcomb["mu"].mean()
    return Answer(
        f"A Student-t model with {DEGREES_OF_FREEDOM} degrees of freedom gives the outliers little "
        f"weight, which brings mu {shift:.1f} ns closer to {datasets.SPEED_OF_LIGHT}.",
        _table({"mu": post["mu"], "sigma": post["sigma"]}),
    )


def dropped_outliers(chapter: Chapter) -> Answer:
    trimmed, robust = chapter.trimmed, chapter.robust
    gap = datasets.SPEED_OF_LIGHT - max(post["mu"].interval().high for post in (trimmed, robust))
    return Answer(
        f"Dropping the two negative values puts mu at {trimmed['mu'].median():.2f}, close to "
        "Student-t's answer. Student-t deserves more trust, as it needs no one to decide which "
        f"values to drop. Yet both intervals end at least {int(gap)} ns below "
        f"{datasets.SPEED_OF_LIGHT}: no model of the scatter can find a systematic error.",
        _table(
            {
                "mu, dropped": trimmed["mu"],
                "mu, Student-t": robust["mu"],
                "sigma, dropped": trimmed["sigma"],
                "sigma, Student-t": robust["sigma"],
            }
        ),
    )


def lethal_dose(chapter: Chapter) -> Answer:
    ld50 = rising(chapter.bioassay)["LD50"]
    return Answer(
        "Given that deaths rise with the dose, the LD50 lies below a log dose of 0 with "
        f"probability {probability(ld50.cdf(0))}.",
        _table({"LD50": ld50}),
    )


def grid_sizes(chapter: Chapter) -> Answer:
    rows = [
        [
            str(grid.points),
            f"{grid.posterior['alpha'].mean():.4f}",
            f"{grid.posterior['beta'].mean():.4f}",
            f"{rising(grid.posterior)['LD50'].mean():.5f}",
            f"{1000 * grid.seconds:.1f}",
        ]
        for grid in chapter.grids
    ]
    cut = chapter.grids[-1].posterior.diagnostics["mass_outside"]
    return Answer(
        "These means over the nodes barely move as the book's grid gets finer. Its bounds matter "
        f"more: they cut off {cut:.2g} of the mass, so no size reaches the mean of beta, "
        f"{chapter.bioassay['beta'].mean():.3f}. Each time includes measuring that loss.",
        TextTable(["points", "alpha", "beta", "LD50", "time (ms)"], rows),
    )


def priors(chapter: Chapter) -> Answer:
    weak, flat = chapter.weak_priors, chapter.ten
    return Answer(
        f"The priors mu ~ Normal({PRIOR_MEAN}, {PRIOR_SCALE}) and sigma ~ "
        f"HalfNormal({PRIOR_SCALE}) give answers close to those of part 1, but not equal: the "
        f"median of sigma rises by {weak['sigma'].median() - flat['sigma'].median():.1f}, "
        "since part 1's prior, 1/sigma, favours small values.",
        _table(
            {
                "mu, weak priors": weak["mu"],
                "mu, part 1": flat["mu"],
                "sigma, weak priors": weak["sigma"],
                "sigma, part 1": flat["sigma"],
            }
        ),
    )


STEPS = (
    Step("Part 1. A normal model with unknown mean and variance", normal_model),
    Step("Part 2. Newcomb's passage times of light", speed_of_light),
    Step("Part 3. A bioassay, on a grid", bioassay),
    Step("Exercise 1. Two production lines", two_lines),
    Step("Exercise 2. Newcomb with heavy tails, by NUTS", heavy_tails),
    Step("Exercise 3. Newcomb without the outliers", dropped_outliers),
    Step("Exercise 4. Is the LD50 below zero?", lethal_dose),
    Step("Exercise 5. How fine must a grid be?", grid_sizes),
    Step("Exercise 6. Weakly informative priors, by NUTS", priors),
)
FIRST_SAMPLED = next(step for step in STEPS if step.solve is heavy_tails)
"""The first step that runs NUTS."""


def _table(marginals: Mapping[str, Marginal]) -> TextTable:
    rows = []
    for name, marginal in marginals.items():
        points, error = marginal.quantile(_POINTS), marginal.error(_POINTS).max()
        # The last digit printed is never finer than the first digit of the error.
        median, low, high = rounded_row(points, max(np.ptp(points) / _DETAIL, 10 * error))
        rows.append([name, median, f"{low} to {high}", f"{error:.1g}"])
    return TextTable(["quantity", "median", "95% interval", "error"], rows)
