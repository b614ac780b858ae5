"""Files and data frames into checked columns."""

from credibly.tables.columns import Labels, Numbers
from credibly.tables.objects import as_labels, as_numbers, as_table, is_table
from credibly.tables.reading import read_table
from credibly.tables.table import Source, Table

__all__ = [
    "Labels",
    "Numbers",
    "Source",
    "Table",
    "as_labels",
    "as_numbers",
    "as_table",
    "is_table",
    "read_table",
]
