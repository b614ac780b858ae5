"""credibly's answers beside published ones. The data are read from ../shared/data.

python -m benchmarks.validation
"""

import re

import numpy as np

import credibly as cb
from benchmarks import posteriordb

DATA = posteriordb.FOLDER.parent


def table(path):
    return cb.read_table(DATA / f"{path}.csv")


def ours(estimate, digits):
    median, low, high = (f"{x:.{digits}f}" for x in (estimate.median, estimate.low, estimate.high))
    return f"{median} ({low}, {high})"


def dose(name, **options):
    rows = table(f"dose/{name}")
    if "response" in rows.names:
        return cb.dose(rows["dose"], response=rows["response"], **options)
    return cb.dose(rows["dose"], rows["n"], rows["y"], **options)


def analyses():
    """Data, quantity, the published figure with its method, and ours."""
    nist = cb.mean(table("measurements/nist_mcmc01"))
    sleep = cb.compare(table("measurements/student_sleep"), columns=["drug1", "drug2"], paired=True)
    drug = cb.compare(table("measurements/kruschke_smart_drug"), reference="placebo")
    copper = cb.mean(table("measurements/mass_chem"))
    yield (
        "NIST StRD MCMC01",
        "sd",
        "0.103463 (0.069872, 0.175493), certified",
        ours(nist["sd"], 6),
    )
    yield (
        "Cushny and Peebles 1905",
        "paired difference",
        "1.580 (0.700, 2.460), closed form",
        ours(sleep["difference"], 3),
    )
    yield (
        "Kruschke 2013",
        "robust difference",
        "1.04 (0.20, 1.89), Vuorre's brms fit",
        ours(drug["robust_difference"], 2),
    )
    yield (
        "Analytical Methods Committee 1989",
        "robust location",
        "3.21, Huber's estimator",
        ours(copper["robust_location"], 2),
    )
    yield (
        "Finney 1971",
        "LD50, probit",
        "4.85, maximum likelihood",
        ours(dose("finney71", link="probit")["LD50"], 2),
    )
    yield (
        "Ducrot et al. 2014",
        "LC50",
        "236.2 (210.4, 253.5), morse's posterior",
        ours(dose("cadmium_snail_day21")["LD50"], 1),
    )
    yield (
        "Inderjit, Streibig and Olofsdotter 2002",
        "EC50",
        "3.06 (2.67, 3.45), drc",
        ours(dose("ryegrass")["EC50"], 2),
    )


def against_reference(name, method):
    """The engine, the worst mean in combined standard errors, and the worst sd."""
    data, reference = posteriordb.load(name)
    post = cb.fit(posteriordb.model(name, data), method)
    means, sds = [], []
    for label, known in reference.items():
        parameter, index = re.fullmatch(r"(\w+)(?:\[(\d+)\])?", label).groups()
        marginal = post[parameter]
        figures = (marginal.mean(), marginal.std(), marginal.error())
        mean, sd, error = (np.ravel(x)[int(index or 1) - 1] for x in figures)
        combined = np.hypot(error, known["sd"] / np.sqrt(posteriordb.REFERENCE_DRAWS))
        means.append(abs(mean - known["mean"]) / combined)
        sds.append(abs(sd / known["sd"] - 1))
    return post.method, np.max(means), np.max(sds)


if __name__ == "__main__":
    print("| Data | Quantity | Published | credibly |\n|---|---|---|---|")
    for row in analyses():
        print("|", " | ".join(row), "|")
    print(
        "\n| Posterior | Default engine | Mean | sd | NUTS: mean | sd |\n|---|---|---|---|---|---|"
    )
    for name in posteriordb.NAMES:
        (engine, *default), (_, *nuts) = (against_reference(name, m) for m in ("auto", "nuts"))
        cells = " | ".join(f"{mean:.1f} | {sd:.1%}" for mean, sd in (default, nuts))
        print(f"| {name} | {engine} | {cells} |")
