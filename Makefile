PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
PINNED := $(INSTALL) --compile-bytecode --constraint constraints.txt
# An editable install compiles nothing, and under PYTHONDONTWRITEBYTECODE every command would do it anew.
COMPILE := @$(BIN)/python -m compileall -q warehouse pipelines

.PHONY: demo test test-all lint bench docs pins

demo: .venv/.product
	$(COMPILE)
	$(BIN)/ioclake demo

test: .venv/.dev
	$(COMPILE)
	$(BIN)/pytest -q -n auto

# Adds the tests of kills, further kinds of damage, the daemon, the browser, the cluster, real consumers and old releases.
# .ci/run installs the programs that they need.
test-all: test .venv/.cluster
	$(BIN)/pytest -q -n 3 -m system

lint: .venv/.cluster
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	$(COMPILE)
	$(BIN)/python -m benchmarks $(ONLY)

docs: .venv/.dev
	$(BIN)/python -m tests.tables_page

pins: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev-cluster --no-header --no-annotate \
		pyproject.toml --output-file constraints.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ioclake needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/uv
	$(PINNED) --editable .
	@touch $@

# Other readers of a warehouse stand apart: with pandas on the path, DuckDB and Arrow import it in every process.
.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(PINNED) --editable '.[dev]'
	$(INSTALL) --target .venv/duckdb-1.4 duckdb==1.4.5
	$(INSTALL) --compile-bytecode --target .venv/readers --no-deps pandas==3.1.2 polars==2.2.0 polars-runtime-32==2.2.0
	@touch $@

.venv/.cluster: pyproject.toml constraints.txt | $(BIN)/uv
	$(PINNED) --editable '.[dev-cluster]'
	@touch $@
