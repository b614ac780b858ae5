"""Made-up results, with a figure of every kind, for the tests of charts, pages and commands."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import expit

from credibly.analyses import figures as f
from credibly.analyses.estimate import Estimate
from credibly.analyses.result import Check, Result
from credibly.tables import as_labels, as_numbers

HOSTILE = "</text></svg><script>document.title='ran'</script><img src=x onerror=alert(1)>\"'\\\x1b"


class NormalMarginal:
    def __init__(self, mu, sigma):
        frozen = stats.norm(mu, sigma)
        self.quantile, self.cdf, self.pdf = frozen.ppf, frozen.cdf, frozen.pdf

    def error(self, q):
        return q / 1000

    def density(self):
        x = np.linspace(*self.quantile([0.0005, 0.9995]), 200)
        return x, self.pdf(x)


def estimate(quantity="mean", mu=0.0, sigma=1.0, **keywords):
    marginal = NormalMarginal(mu, sigma)
    return Estimate.from_marginal(quantity, marginal, level=0.95, engine="grid", **keywords)


@dataclass(frozen=True, kw_only=True, eq=False)
class MadeUp(Result):
    drawn: tuple = ()

    def figures(self):
        return self.drawn


def measurement_figures(names=("A",), n=20, offset=100.0, scale=1.0, unit="µg/L"):
    rng = np.random.default_rng(1)
    axis = f.Axis("Lead", unit)
    samples, densities = [], []
    for shift, name in enumerate(names):
        centre = offset + scale * shift
        values = centre + scale * np.r_[rng.normal(size=n - 2), 7, -2]
        curves = {
            "normal": NormalMarginal(centre, 1.6 * scale).density(),
            "Student-t": NormalMarginal(centre, scale).density(),
        }
        odd, censored = np.arange(n) == n - 2, -1 * (np.arange(n) == n - 1)
        samples.append(f.Sample.of(name, values, curves, discounted=odd, censored=censored))
        densities.append(f.Density.from_marginal(name, NormalMarginal(centre, scale / 3), 0.95))
    replicated = f.Histogram.of(offset + scale * rng.gumbel(2, 0.5, 2000))
    about = {"caption": f"Values of {names[0]}, with the fitted curves.", "x": axis}
    return (
        f.DataFigure(title="Data and fit", samples=samples, **about),
        f.PosteriorFigure(title="Posterior", series=densities, reference=offset - scale, **about),
        f.CheckFigure(title="Largest", replicated=replicated, observed=offset + 7 * scale, **about),
    )


def dose_figures(names=("A",), scale=1.0, log=True):
    rng = np.random.default_rng(2)
    place = (lambda dose: scale * dose) if log else np.log10
    doses = np.repeat([0.0, 1, 2, 4, 8, 16, 32][not log :], 2)
    grid = np.r_[0, np.geomspace(0.8, 40, 80)][not log :]

    def band(dose, ld50, width):
        logit = 2 * np.log(np.maximum(dose, 1e-9) / ld50)
        rates = (0.1 + step / 20 + 0.85 * expit(logit + step) for step in (0, -width, width))
        return f.Band(place(dose), *rates)

    curves, checks, densities = [], [], []
    for code, name in enumerate(names):
        ld50 = 4.0 + 5 * code
        observed = rng.binomial(20, band(doses, ld50, 0).median) / 20
        mark = Estimate("LD50", *place(ld50 * np.array([1, 0.75, 1.3])), engine="grid", error=0)
        curve = band(grid, ld50, 0.55)
        curves.append(f.DoseSeries(name, place(doses), observed, curve, [(mark, 0.525)]))
        checks.append(f.DoseSeries(name, place(doses), observed, band(doses, ld50, 0.9)))
        marginal = NormalMarginal(np.log10(scale * ld50), 0.07)
        densities.append(f.Density.from_marginal(name, marginal, 0.95, log10=log))
    about = {"caption": "Deaths against dose.", "x": f.Axis("Dose", "mg/L", log)}
    y = f.Axis("Proportion dead", include=(0, 1))
    return (
        f.DoseFigure(title="Dose-response", y=y, series=curves, **about),
        f.DoseCheckFigure(title="Predictive check", y=y, series=checks, **about),
        f.PosteriorFigure(title="Posterior of LD50", series=densities, **about),
    )


def ranked_figure(count, name="Compound"):
    medians = np.random.default_rng(3).lognormal(2.5, 1.5, count)
    estimates = [
        Estimate(
            "LD50",
            *(median * np.array([1, 1 / (1.3 + index % 7 / 5), 1.3 + index % 7 / 5])),
            engine="grid",
            error=0,
            by=f"{name} {index}",
            **({"beyond": "above", "limit": 100} if median > 100 else {}),
        )
        for index, median in enumerate(medians)
    ]
    axis = f.Axis("LD50", "mg/L", log=True)
    return f.RankedFigure(title="Ranked LD50", caption="By rank.", x=axis, estimates=estimates)


def made_up_result(label="Site B", unit="µg/L", n=20):
    names = (label, "Site A")
    difference = estimate("difference", 1.2, 0.4, signed=True, group=label, versus="A", unit=unit)
    return MadeUp(
        analysis="compare",
        n=n,
        level=0.95,
        answer=f"{label} is higher than A by {difference.phrase(0.95)}.",
        estimates=[difference, estimate("mean", 101.2, 0.3, group=label, unit=unit)],
        priors=["Flat on each mean, and 1/sd on each sd."],
        checks=[Check("tails", False, f"One value of {label} is too large for a normal model.")],
        notes=[f"Row 7 of {label} is discounted."],
        columns={"values": f"Lead ({unit})", "group": label},
        left_out=1,
        methods=f"{label} was compared with A under a normal model with unequal variances.",
        data=[as_labels([label] * n, "Site"), as_numbers(np.arange(n) / 4, f"Lead ({unit})")],
        drawn=(
            *measurement_figures(names, n, unit=unit),
            *dose_figures(names),
            ranked_figure(5, label),
        ),
    )
