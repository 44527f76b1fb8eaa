PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: serve lab test lint install-check bench

REPORTS ?= sample_reports/tuning_baseline.ncu-repz sample_reports/tuning_fast.ncu-repz --folder sample_reports

serve: $(VENV)/.installed
	$(BIN)/kernelscope serve $(REPORTS) --show $(SERVE_FLAGS)

lab: $(VENV)/.installed-lab
	$(BIN)/jupyter lab notebooks

test: $(VENV)/.installed-dev
	$(BIN)/pytest

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm install --silent --no-package-lock --no-audit --no-fund
	npm run --silent lint

install-check: $(VENV)/.installed-dev
	$(BIN)/python .ci/check_install.py

bench: $(VENV)/.installed-dev
	for name in report_load csv_load dashboard batch_export cause_hit_rate; do $(BIN)/python -m benchmarks.$$name || exit; done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@ $(VENV)/.installed
