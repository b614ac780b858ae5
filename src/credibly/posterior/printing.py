"""Results that print as a table and some sentences, in a terminal or a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from credibly.text.layout import TextTable, escaped, paragraph

_Row = TypeVar("_Row")


class Printed(ABC):
    def _table(self) -> TextTable | None:
        return None

    @abstractmethod
    def _notes(self) -> list[str]:
        """The paragraphs under the table."""

    def __repr__(self) -> str:
        table = self._table()
        return "\n".join(([] if table is None else [str(table)]) + [*map(paragraph, self._notes())])

    def _repr_html_(self) -> str:
        table = self._table()
        notes = "".join(
            f'<p class="tex2jax_ignore mathjax_ignore">{escaped(note)}</p>'
            for note in self._notes()
        )
        return notes if table is None else table.html() + notes


@dataclass(frozen=True, repr=False, eq=False)
class PrintedRows(Printed, Mapping[str, _Row]):
    """A printed result whose rows can be looked up by name."""

    rows: Mapping[str, _Row]

    def __getitem__(self, name: str) -> _Row:
        return self.rows[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)
