PYTHON ?= python3
BENCH_PYTHON ?= python3.12

.PHONY: demo test lint bench
demo: .venv/installed
	.venv/bin/credibly demo

test: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 .venv/bin/pytest -q -n auto $(ARGS)

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: .venv-bench
	.venv-bench/bin/python -m benchmarks.race $(ARGS)

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

# The peers need a newer Python than credibly does, so they have an environment of their own.
# A failed install leaves the folder out of date, so that the next run tries again.
.venv-bench: pyproject.toml benchmarks/requirements.txt
	test -x $@/bin/python || $(BENCH_PYTHON) -m venv $@
	touch -t 200001010000 $@
	$@/bin/python -m pip install --quiet --editable '.[arviz]' --requirement benchmarks/requirements.txt
	touch $@
