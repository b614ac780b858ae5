"""Quantities that are normal once one or two scales are known.

A difference of two groups' means is one, and so is an effect size. Their locations are integrated
by formula, which leaves a smooth function of the scales for quadrature.
"""

from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from credibly.engines.exact.blocks import EPSILON, LOCATION, Blocks
from credibly.engines.exact.forms import NONE
from credibly.engines.exact.latent import Latent, needed
from credibly.engines.exact.quadrature import MixtureLaw, NormalRule
from credibly.engines.exact.variates import TABLE_ERROR
from credibly.expr import Expr
from credibly.expr.traversal import ordered
from credibly.posterior.law import Law

_STEPS = (0.3, 0.15, 0.075, 0.0375)
_MOST_SCALES = 2
# Each location costs one evaluation at every node, and this many values fill 130 MB.
_MOST_VALUES = 2**24
# A slope is read off a step of this many sds, so that an offset does not blur it.
_LEVER = 2.0**20
_KEEP_LINEAR = frozenset(
    {"add", "sub", "neg", "reshape", "fill", "sum", "take", "scatter", "cumsum", "matvec"}
)
_rule = cache(NormalRule)


def mixtures(
    blocks: Blocks, places: Mapping[Expr, slice], mean: Expr, noise: Expr
) -> Iterator[Law]:
    """Ever finer laws of ``mean`` plus normal noise with sd ``noise``, if it has this form."""
    degrees = _degrees(blocks, places, [mean, noise])
    if degrees[mean] > 1 or degrees[noise] > 0:
        return
    wanted = needed(places, [mean, noise])
    theirs = blocks.scale[wanted]
    latent = Latent(blocks, places, np.union1d(wanted, theirs[theirs != NONE]))
    located = np.flatnonzero(latent.kind == LOCATION)
    scales = latent.dimension - len(located)
    if not 0 < scales <= _MOST_SCALES:
        return
    for step in _STEPS:
        rule = _rule(scales, step)
        nodes = len(rule.weights)
        if nodes * latent.dimension * (len(located) + 1) > _MOST_VALUES:
            return
        scores = np.zeros((latent.dimension, nodes))
        scores[latent.kind != LOCATION] = rule.scores
        variates = np.repeat(latent.variates(scores)[:, None], len(located) + 1, axis=1)
        variates[located, 1 + np.arange(len(located))] = _LEVER
        points = latent.assembled(variates.reshape(latent.dimension, -1))
        values, extra = (x.reshape(-1, nodes) for x in latent.evaluate([mean, noise], points))
        with np.errstate(all="ignore"):
            sds = np.sqrt((((values[1:] - values[0]) / _LEVER) ** 2).sum(axis=0) + extra[0] ** 2)
        if not (np.isfinite(sds + values[0]) & (sds > 0) & (extra[0] >= 0)).all():
            return
        middle = np.argmax(rule.weights)
        spread = sds[middle] + np.abs(values[0] - values[0, middle]) @ rule.weights
        slack = (TABLE_ERROR + latent.doubt) * spread + 4 * EPSILON * abs(values[0, middle])
        yield MixtureLaw(rule, values[0], sds, float(slack))


def _degrees(blocks: Blocks, places: Mapping[Expr, slice], outputs: list[Expr]) -> dict[Expr, int]:
    """For each node: 0 if no location is in it, 1 if it is linear in them, otherwise 2."""
    degrees: dict[Expr, int] = {}
    for node in ordered(outputs):
        inner = [degrees[arg] for arg in node.args]
        if node.op == "input":
            degrees[node] = int(blocks.kind[places[node].start] == LOCATION)
        elif node.op in _KEEP_LINEAR or (node.op == "div" and not inner[1]):
            degrees[node] = max(inner)
        elif node.op == "mul":
            degrees[node] = min(sum(inner), 2)
        else:
            degrees[node] = 2 * any(inner)
    return degrees
