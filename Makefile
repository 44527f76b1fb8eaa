PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# pytest-xdist's workers each hold the samples and a browser, so more than four gain little.
WORKERS := --numprocesses=auto --maxprocesses=4 --dist=worksteal
# uv leaves compiling to the first import. Unless that is kept, each of the tests' processes compiles pandas anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: serve lab dev test test-lowest lint install-check bench

REPORTS ?= src/kernelscope/demo/llama_eager src/kernelscope/demo/llama_compiled --folder sample_reports

serve: $(VENV)/.installed
	$(BIN)/kernelscope serve $(REPORTS) --show $(SERVE_FLAGS)

lab: $(VENV)/.installed-lab
	$(BIN)/jupyter lab notebooks

dev: $(VENV)/.installed-dev

test: $(VENV)/.installed-dev
	$(BIN)/pytest $(WORKERS)

# The library on the lowest versions that pyproject.toml allows: every reader, analysis, chart and stored format, without
# the long sweeps over samples and inputs. `make test-lowest LOWEST_TESTS=` runs the whole suite there.
LOWEST := $(VENV)/lowest
LOWEST_SWEEPS := agreement engines as_saved test_limits limiters bottlenecks advice causes matching completeness \
	snapshot prompt
LOWEST_TESTS ?= -m 'not outside and not hypothesis' -k 'test_ $(LOWEST_SWEEPS:%=and not %)' \
	$(addprefix tests/,analysis exports linking model readers released test_edited_results.py test_plot.py)

test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/pytest -p no:cacheprovider $(LOWEST_TESTS)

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
	for name in report_load csv_load trace_load dashboard kernel_page snapshots timeline_view batch_export cause_hit_rate; do $(BIN)/python -m benchmarks.$$name || exit; done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-lab: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[lab]'
	touch $@ $(VENV)/.installed

# uv installs the tests' many packages in seconds, where pip takes minutes.
$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]'
	touch $@ $(VENV)/.installed

# The versions are chosen first, so that the test tools can neither raise them nor be lowered themselves.
$(LOWEST)/.installed: $(VENV)/.installed-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --extra hatchet pyproject.toml \
		--output-file $(LOWEST)/versions.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/versions.txt --editable '.[test]'
	touch $@
