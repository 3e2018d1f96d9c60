# Needs only Python, pip and make. Every package is installed inside this folder, for the Python in .python-version.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
# `scale` takes an hour, so it runs only when named: make bench BENCH=scale
BENCH ?= whole_job loading latency workers live commands web

.PHONY: install demo test test-slow faults lint format bench schema dictionary

install: .venv/installed

demo: install
	$(BIN)/baremo demo

test: install
	$(BIN)/pytest --numprocesses=2 --dist=worksteal

test-slow: install
	$(UV) sync --quiet --group reference
	$(BIN)/pytest -m slow

faults: install
	$(BIN)/pytest -m "slow or not slow" tests/faults $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bench: install
	for name in $(BENCH); do PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/python -m benchmarks.$$name $(ARGS) || exit; done

schema: install
	$(BIN)/python -c "from services.scaffolding import json_schema; print(json_schema(), end='')" > baremo.schema.json

dictionary: install
	$(BIN)/python scripts/data_dictionary.py > docs/data-dictionary.md

$(UV):
	$(PYTHON) -m pip install --quiet --upgrade --target .tools "uv>=0.14,<1" \
		|| { $(PYTHON) -m venv .tools && .tools/bin/pip install --quiet "uv>=0.14,<1"; }

.venv/installed: pyproject.toml .python-version | $(UV)
	$(UV) sync --quiet
	$(BIN)/python -m compileall -q baremo warehouse resources services pipelines web
	$(BIN)/python -c "import pipelines.definitions"  # Parses the dbt project into its cache.
	touch $@
