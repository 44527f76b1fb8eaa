PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: serve lab test lint install-check bench

# REPORTS="a.ncu-rep b.ncu-rep" opens those instead of the samples. SERVE_FLAGS go to `panel serve`.
ADDRESS ?= 127.0.0.1
PORT ?= 5006
serve: $(VENV)/.installed
	$(BIN)/panel serve dashboard/app.py --address $(ADDRESS) --port $(PORT) --show \
		--allow-websocket-origin localhost:$(PORT) --allow-websocket-origin $(ADDRESS):$(PORT) \
		$(SERVE_FLAGS) $(if $(REPORTS),--args $(REPORTS))

lab: $(VENV)/.installed-lab
	$(BIN)/jupyter lab notebooks

test: $(VENV)/.installed-dev
	$(BIN)/pytest

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install-check: $(VENV)/.installed-dev
	$(BIN)/python .ci/check_install.py

bench: $(VENV)/.installed-dev
	for benchmark in report_load csv_load dashboard; do $(BIN)/python benchmarks/$$benchmark.py || exit; done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@ $(VENV)/.installed
