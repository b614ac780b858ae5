import runpy

from numba.core import caching

from credibly.backends import jit

SOURCE = """
from credibly.backends.jit import kernel

@kernel
def double(x):
    return 2 * x
"""


def load(folder):
    (folder / "entry.py").write_text(SOURCE)
    jit._checksum.cache_clear()
    return runpy.run_path(str(folder / "entry.py"))["double"]


def test_a_kernel_runs_when_no_folder_can_hold_a_cache(tmp_path, monkeypatch):
    def refuse(_):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    double = load(tmp_path)
    assert double(2) == 4
    assert double.stats.cache_path is None


def test_a_change_to_a_neighbouring_file_changes_the_cache_name(tmp_path):
    before = load(tmp_path).py_func.__qualname__
    assert load(tmp_path).py_func.__qualname__ == before
    (tmp_path / "part.py").write_text("CONSTANT = 2")
    assert load(tmp_path).py_func.__qualname__ != before
