"""Time `read_table` against `numpy.loadtxt` on the same CSV files.

Run: python benchmarks/reading.py [--rows 1000000]
"""

import argparse
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from credibly.tables import read_table

REPEATS = 5
TARGET_RATIO = 3.0


def write_samples(folder: Path, rows: int) -> dict[Path, np.dtype]:
    """Write each sample, and return the type that `loadtxt` needs for all of its columns."""
    rng = np.random.default_rng(0)
    values = [f"{value:.4f}" for value in rng.normal(100, 15, rows)]
    one, three = folder / "one column.csv", folder / "three columns.csv"
    one.write_text("y\n" + "\n".join(values) + "\n")
    lines = (f"batch{row // 100},{2 ** (row % 7)},{y}\n" for row, y in enumerate(values))
    three.write_text("batch,dose,y\n" + "".join(lines))
    return {one: np.dtype("f8"), three: np.dtype("U12,f8,f8")}


def read_every_column(path: Path) -> None:
    table = read_table(path)
    for name in table.names:
        (table.numbers if name in table.numeric_names() else table.labels)(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    print(f"{rows:,} rows, best of {REPEATS}; the target ratio is at most {TARGET_RATIO:g}")
    with tempfile.TemporaryDirectory() as folder:
        for path, dtype in write_samples(Path(folder), rows).items():
            loadtxt = partial(np.loadtxt, path, dtype, delimiter=",", skiprows=1)
            theirs, ours = (
                min(timeit.repeat(read, number=1, repeat=REPEATS))
                for read in (loadtxt, partial(read_every_column, path))
            )
            print(
                f"{path.stem:<14} credibly {ours * 1e3:7.1f} ms   "
                f"loadtxt {theirs * 1e3:7.1f} ms   ratio {ours / theirs:.2f}"
            )


if __name__ == "__main__":
    main()
