"""The lesson's notebook runs, and its NumPy agrees with closed forms and quadrature."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).resolve().parents[1] / "examples" / "chapter3.ipynb"
# A quantile of 100,000 draws is right if the expected share of draws lies below the true value.
# The book's grid adds the 0.00071 of the mass that it cuts off, and the width of its cells.
CHECKS = """
for draws, truth, bias in [
    (mu_draws, [105.288010, 118, 130.711990], 0),
    (sigma_draws, [12.222926, 18.456752, 32.441344], 0),
    (next_draws, [75.839098, 118, 160.160903], 0),
    (ld50_draws, [-0.275750, -0.111730, 0.103422], 0.002),
]:
    p = np.array(POINTS)
    shares = (draws[:, None] < truth).mean(axis=0)
    assert (abs(shares - p) < bias + 4 * np.sqrt(p * (1 - p) / size)).all(), shares
assert abs(mass.sum(axis=0) @ betas - 11.613945) < 1e-6
assert abs(lines.prob(mu2 > mu1) - 0.972280) < 1e-5
assert abs(trimmed["mu"].mean() - 27.75) < 1e-9
assert abs(robust["mu"].mean() - 27.499722) < 4 * robust["mu"].error()
assert abs(weak["sigma"].mean() - 20.489311) < 4 * weak["sigma"].error()
"""


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


def test_it_runs_from_any_folder_with_no_warning(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    stored = pictures(notebook)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert [output for output in outputs(notebook) if output.get("name") == "stderr"] == []
    assert pictures(notebook) == stored > 0


def test_it_is_stored_small_and_already_run():
    code = [cell for cell in nbformat.read(NOTEBOOK, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert NOTEBOOK.stat().st_size < 1_500_000
