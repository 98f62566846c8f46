PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: run test lint wheel-check benchmarks studies

run: $(VENV)/.has-product
	$(BIN)/wingsight

test: $(VENV)/.has-tests
	QT_QPA_PLATFORM=offscreen $(BIN)/python -W ignore -m monitor.cli.display
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.has-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: $(VENV)/.has-tests
	PYTHON=$(BIN)/python .ci/wheel-check

benchmarks: $(VENV)/.has-tests
	$(BIN)/python -m tests.benchmarks speed

studies: $(VENV)/.has-tests
	$(BIN)/python -m tests.benchmarks study

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.has-tests: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[test]"
	touch $@ $(VENV)/.has-product
