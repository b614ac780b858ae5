"""The lesson with its charts, as one page."""

from collections.abc import Callable, Mapping

import numpy as np

from credibly import datasets, plot
from credibly.distributions import Normal
from credibly.lesson import steps
from credibly.lesson.chapter import Chapter, parameters, rising
from credibly.lesson.steps import Answer, Step
from credibly.pages.page import Facts, Picture, Section, write_page
from credibly.text.files import PathName

_TIME = "time above 24,800 ns"
_SOURCES = Facts(
    [
        ("Ten values", "Made-up numbers from Aki Vehtari's demonstrations for the book."),
        ("Light", "Simon Newcomb (1882), as given by Stigler (1977)."),
        ("Bioassay", "Racine, Grieve, Fluhler and Smith (1986)."),
        ("Windshields", "Aalto University's Bayesian Data Analysis course."),
    ]
)


def write_lesson(path: PathName, chapter: Chapter, answers: Mapping[Step, Answer]) -> None:
    """Write each step's answer over its charts."""
    pictures = _normal_models(chapter) | _light(chapter) | _doses(chapter)
    sections = [
        Section(step.heading, [answer.sentence, answer.table, *pictures[step.solve]])
        for step, answer in answers.items()
    ]
    write_page(path, steps.TITLE, steps.LEAD, [*sections, Section("Data", [_SOURCES])])


_Pictures = dict[Callable[[Chapter], Answer], list[Picture]]


def _normal_models(chapter: Chapter) -> _Pictures:
    lines = chapter.windshields
    both = {"1/sigma prior": chapter.ten, "weak priors": chapter.weak_priors}
    return {
        steps.normal_model: [
            Picture(
                plot.joint(chapter.ten, "mu", "sigma"),
                "The cloud widens upward: the larger sigma is, the less the data say about mu.",
            ),
            Picture(
                plot.predictive(chapter.next_value, observed=datasets.ten_values()),
                "The next value, with the ten that were seen.",
            ),
        ],
        steps.two_lines: [
            Picture(
                plot.marginal({"line 1": lines["mu1"], "line 2": lines["mu2"]}, label="hardness"),
                "Each line's mean hardness. Line 1 has fewer values, and they scatter more.",
            ),
            Picture(
                plot.marginal(lines, "mu2 - mu1", reference=0),
                "The area to the right of zero is the probability that line 2 is harder.",
            ),
        ],
        steps.priors: [
            Picture(plot.marginal(both, "mu"), "The priors hardly move the mean."),
            Picture(plot.marginal(both, "sigma"), "They move sigma a little."),
        ],
    }


def _light(chapter: Chapter) -> _Pictures:
    normal, robust, y = chapter.newcomb, chapter.robust, datasets.newcomb()
    models = {"normal": normal, "Student-t": robust, "two dropped": chapter.trimmed}
    return {
        steps.speed_of_light: [
            Picture(
                plot.predictive(normal, Normal(*parameters(normal)), observed=y, label=_TIME),
                "Two low values make the normal curve too wide for the rest.",
            ),
            Picture(
                plot.check(normal.check("y", np.min)),
                "The smallest value of each simulated data set, and Newcomb's own.",
            ),
        ],
        steps.heavy_tails: [
            Picture(
                plot.replicates(robust, "y"),
                "Data simulated from the Student-t model match all but the two lowest values.",
            ),
            Picture(plot.trace(robust), "The chains cover the same ground, and none drifts."),
        ],
        steps.dropped_outliers: [
            Picture(
                plot.intervals(models, "mu", reference=datasets.SPEED_OF_LIGHT),
                "No model's interval reaches the accepted value.",
            )
        ],
    }


def _doses(chapter: Chapter) -> _Pictures:
    post = chapter.bioassay
    return {
        steps.bioassay: [
            Picture(
                plot.joint(post, "alpha", "beta"),
                "Each draw picks a cell by the inverse CDF, then a point inside the cell.",
            ),
            Picture(plot.histogram(rising(post), "LD50"), "Each draw gives one -alpha / beta."),
            Picture(plot.grid(post), "The grid that credibly placed and stretched by itself."),
        ],
        steps.lethal_dose: [
            Picture(
                plot.marginal(rising(post), "LD50", reference=0),
                "The answer is the area to the left of zero.",
            )
        ],
        steps.grid_sizes: [
            Picture(plot.grid(grid.posterior), f"The book's bounds, {grid.points} points an axis.")
            for grid in chapter.grids
        ],
    }
