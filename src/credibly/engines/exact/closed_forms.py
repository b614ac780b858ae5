"""Finding the closed form, if there is one, that answers a question."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from credibly._types import Floats
from credibly.distributions import Normal
from credibly.engines.exact import forms
from credibly.engines.exact.blocks import EPSILON, LOCATION, POSITIVE, PROPORTION, Blocks
from credibly.engines.exact.forms import NONE, Linear, NoClosedFormError, Power, require
from credibly.engines.exact.laws import BetaLaw, ClosedLaw, GammaLaw, RatioLaw, StudentLaw
from credibly.engines.exact.monotone import MonotoneLaw, last_step
from credibly.engines.exact.recognition import spread_over
from credibly.expr import Expr, constant, ops
from credibly.expr.affine import MAX_COEFFICIENTS
from credibly.expr.structure import broadcast
from credibly.posterior.solution import Question

# Nobody writes this many functions one inside another, except in a loop, where none is monotone.
_DEEPEST = 20


class ClosedForms:
    """Each private method gives a law, or raises ``NoClosedFormError``."""

    def __init__(self, blocks: Blocks, places: Mapping[Expr, slice]) -> None:
        self._blocks = blocks
        self._places = places

    @np.errstate(all="ignore")
    def find(self, question: Question) -> ClosedLaw | None:
        subject = question.subject
        if question.condition is not None:
            return None
        with suppress(NoClosedFormError):
            if isinstance(subject, Expr):
                return self._law(subject, _DEEPEST)
            require(type(subject) is Normal)
            mu, sigma = (spread_over(subject.parameters[x], subject.shape) for x in ("mu", "sigma"))
            size = max(mu.size, sigma.size)
            noise = forms.power(sigma, self._places).stretched(size)
            return self._student(forms.linear(mu, self._places).stretched(size), noise)
        with suppress(NoClosedFormError):
            if question.threshold and isinstance(subject, Expr) and subject.op == "sub":
                # One positive quantity exceeds another just when their ratio exceeds one.
                ratio = self._ratio(ops.apply("div", *subject.args))
                return MonotoneLaw(ratio, last_step(subject - constant(1.0))[0])
        return None

    def _law(self, node: Expr, depth: int) -> ClosedLaw:
        if node.op == "input" and self._blocks.kind[self._places[node].start] != LOCATION:
            return self._of_power(forms.power(node, self._places))
        with suppress(NoClosedFormError):
            return self._student(forms.linear(node, self._places), None)
        with suppress(NoClosedFormError):
            return self._of_power(forms.power(node, self._places))
        with suppress(NoClosedFormError):
            return self._ratio(node)
        require(depth)
        if node.op == "reshape":
            return self._law(node.args[0], depth - 1)
        step, inner = last_step(node)
        return MonotoneLaw(self._law(broadcast(inner, node.shape), depth - 1), step)

    def _of_power(self, form: Power) -> ClosedLaw:
        blocks, at = self._blocks, form.column
        if ((blocks.kind[at] == PROPORTION) & (form.power == 1) & (form.factor == 1)).all():
            return BetaLaw(blocks.a[at], blocks.b[at])
        return self._gamma(form)

    def _gamma(self, form: Power) -> GammaLaw:
        blocks, at = self._blocks, form.column
        require((blocks.kind[at] == POSITIVE) & (form.power != 0))
        exponent = blocks.exponent[at] * form.power
        factor = form.factor * blocks.b[at] ** -exponent
        require((factor > 0) & np.isfinite(factor))
        return GammaLaw(blocks.a[at], exponent, factor, blocks.doubt[at])

    def _ratio(self, node: Expr) -> RatioLaw:
        require(node.op in ("div", "mul"))
        left, right = (forms.power(arg, self._places).stretched(node.size) for arg in node.args)
        require(left.column != right.column)
        top, under = self._gamma(left), self._gamma(right if node.op == "div" else right.raised(-1))
        require(top.exponent == under.exponent)
        factor, doubt = top.factor / under.factor, top.doubt + under.doubt
        return RatioLaw(top.shape, top.exponent, factor, doubt, under.shape)

    def _student(self, form: Linear, noise: Power | None) -> StudentLaw:
        """Locations that share one scale, perhaps plus normal noise in proportion to it."""
        blocks, (columns, weights, offset) = self._blocks, form
        unused = weights == 0
        require((blocks.kind[columns] == LOCATION) | unused)
        variance = self._variance(form)
        if noise is None:
            scale = np.where(unused, NONE, blocks.scale[columns]).max(axis=1, initial=NONE)
        else:
            scale = noise.column
            in_proportion = blocks.exponent[scale] * noise.power == -0.5
            require((scale == NONE) | in_proportion)
            variance = variance + noise.factor**2
        require((blocks.scale[columns] == scale[:, None]) | unused)
        require((variance > 0) & np.isfinite(variance))
        known = scale == NONE
        a, b = np.where(known, 1.0, blocks.a[scale]), np.where(known, 1.0, blocks.b[scale])
        terms = weights * blocks.centre[columns]
        shift = EPSILON * (columns.shape[1] + 1) * (np.abs(terms).sum(axis=1) + np.abs(offset))
        doubt = blocks.doubt[columns].max(axis=1, initial=0) + np.where(
            known, 0, blocks.doubt[scale]
        )
        df, width = np.where(known, np.inf, 2 * a), np.sqrt(variance) * np.sqrt(b / a)
        return StudentLaw(df, terms.sum(axis=1) + offset, width, shift, doubt)

    def _variance(self, form: Linear) -> Floats:
        """Each row's variance at a precision of one."""
        blocks, (columns, weights, _) = self._blocks, form
        if columns.shape[1] == 1 and (blocks.cluster[columns] == NONE).all():
            return np.asarray((weights * blocks.root[columns])[:, 0] ** 2)
        # Entries of one row and column are merged, and then those of one cluster.
        size, count = len(blocks.kind), len(columns)
        cells, place = np.unique(np.arange(count)[:, None] * size + columns, return_inverse=True)
        merged = np.bincount(place.ravel(), weights.ravel(), len(cells)).astype(np.float64)
        row, column = np.divmod(cells, size)
        variance = np.bincount(row, (merged * blocks.root[column]) ** 2, count).astype(np.float64)
        cluster = blocks.cluster[column]
        for at in forms.grouped(np.flatnonzero(cluster != NONE), cluster):
            members, root = blocks.clusters[cluster[at[0]]]
            rows, local = np.unique(row[at], return_inverse=True)
            require(len(rows) * len(members) <= MAX_COEFFICIENTS)
            matrix = np.zeros((len(rows), len(members)))
            matrix[local, np.searchsorted(members, column[at])] = merged[at]
            variance[rows] += ((matrix @ root) ** 2).sum(axis=1)
        return variance
