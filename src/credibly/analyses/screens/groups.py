"""A table in order of its groups, from which runs of groups are cut cheaply."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from credibly._types import Ints
from credibly.tables import Labels, Table


@dataclass(frozen=True, eq=False)
class Groups:
    """Group ``i`` has the rows from ``edges[i]`` up to ``edges[i + 1]``.

    A run of groups travels to a worker as one table, which is far cheaper than one table each.
    """

    table: Table
    labels: Sequence[str]
    edges: Ints

    @classmethod
    def of(cls, table: Table, labels: Labels) -> Self:
        """Groups in order of first appearance, each with its rows in their own order."""
        ordered = table.take(np.argsort(labels.codes, kind="stable"))
        ordered.notes = ()
        return cls(ordered, labels.levels, np.append(0, np.cumsum(np.bincount(labels.codes))))

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[tuple[str, Table]]:
        for index, label in enumerate(self.labels):
            yield label, self.table.take(slice(self.edges[index], self.edges[index + 1]))

    def cut(self, chunk: range) -> "Groups":
        """The groups at these positions."""
        edges = self.edges[chunk.start : chunk.stop + 1]
        rows = self.table.take(slice(edges[0], edges[-1]))
        return Groups(rows, self.labels[chunk.start : chunk.stop], edges - edges[0])
