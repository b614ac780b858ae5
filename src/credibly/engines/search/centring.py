"""Choosing between a hierarchical parameter's centred and non-centred forms."""

import numpy as np

from credibly._types import Floats
from credibly.expr.traversal import inputs_of
from credibly.model.target import Density, Target
from credibly.model.transforms import NonCentred

# The groups' spread over their sampling noise, as variances. Above this the data fix each group,
# and it is the non-centred form that has a funnel.
_WELL_DETERMINED = 6.0
_NUDGE = 1e-3
_PROBES = 4


def non_centred(target: Target) -> dict[str, slice]:
    """The coordinates of each non-centred parameter."""
    return {
        p.name: target.rows[p.node]
        for p in target.definition.parameters
        if isinstance(target.transforms[p.node], NonCentred)
    }


def partly_centred(target: Target) -> list[str]:
    """Those of the non-centred parameters that have a pull."""
    return [n for n in non_centred(target) if target.definition.quantities[n] in target.chosen]


def group_level(target: Target) -> "np.typing.NDArray[np.bool_]":
    """Which coordinates are non-centred effects or their scales."""
    found = np.zeros(target.dimension, bool)
    for node, transform in target.transforms.items():
        if isinstance(transform, NonCentred):
            for part in (node, *inputs_of(transform.scale)):
                found[target.rows[part]] = True
    return found


@np.errstate(all="ignore")
def diagonal_curvature(density: Density, position: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """The gradient, and the curvature along each coordinate whose ``scale`` is not zero.

    All are nudged at once with random signs, so it costs a few gradients in any dimension, and is
    exact where the coordinates do not interact.
    """
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(position), _PROBES))
    nudges = _NUDGE * scale[:, None] * signs
    _, slopes = density.with_gradient(np.column_stack([position, position[:, None] + nudges]))
    return slopes[:, 0], ((slopes[:, :1] - slopes[:, 1:]) / nudges).mean(axis=1)


@np.errstate(all="ignore")
def well_determined(target: Target, pooled: Floats) -> tuple[set[str], Floats]:
    """The parameters to centre, by a score test at a ``pooled`` position where effects are 0.

    Also that position with each effect moved to where its own data put it.
    """
    names, moved = set(), pooled.copy()
    for name, rows in non_centred(target).items():
        transform = target.transforms[target.definition.quantities[name]]
        if isinstance(transform, NonCentred) and transform.kind == "walk":
            continue
        scale = np.zeros(target.dimension)
        scale[rows] = 1.0
        slope, curvature = (x[rows] for x in diagonal_curvature(target.density, pooled, scale))
        information = curvature - 1  # less the standard prior's, which is about 1
        informed = information > 1e-9
        if informed.sum() > 1 and np.mean((slope**2 / information)[informed]) > _WELL_DETERMINED:
            names.add(name)
            moved[rows] = np.where(informed, slope / information, 0.0)
    return names, moved
