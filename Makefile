PYTHON ?= python3
BIN := .venv/bin
# Experiments need only the first, and install an extra when they come to need it.
READY := .venv/ready
EVERYTHING := .venv/everything

.DEFAULT_GOAL := help
.PHONY: help run watch compare list setup test lint bench bench-sizes docs lock

help: ## Show these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-12s %s\n", $$1, $$2}' Makefile

# The values reach the shell as variables, so that brackets, braces and stars in them stay text.
run watch compare: export ASSAY_EXP = $(value EXP)
run watch: export ASSAY_SET = $(value SET)

run: $(READY) ## Run an experiment: EXP=kmeans_iris [SET="cluster.k=4 seed=1"]
	@$(BIN)/assay run "$${ASSAY_EXP:?name an experiment, as in make run EXP=kmeans_iris}" --set "$$ASSAY_SET"

watch: $(READY) ## Run it again on each save: EXP=kmeans_iris
	@$(BIN)/assay watch "$${ASSAY_EXP:?name an experiment, as in make watch EXP=kmeans_iris}" --set "$$ASSAY_SET"

compare: $(READY) ## Compare runs: RUNS="folder folder", EXP=name (its last two), or the last two of all
	@$(BIN)/assay compare $(RUNS) $$ASSAY_EXP

list: $(READY) ## List the experiments
	@$(BIN)/assay list

setup: $(EVERYTHING) ## Install every extra and tool into .venv now, in the locked versions

test: $(EVERYTHING) ## Run the tests
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: $(EVERYTHING) ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: $(EVERYTHING) ## Time assay against its rivals: DATA=folder [JOBS="iris explore"] [AVX2=1]
	$(BIN)/python benchmarks/bench.py --data "$(DATA)" $(if $(AVX2),--avx2) $(JOBS)

bench-sizes: $(EVERYTHING) ## Time each interface, each experiment and large inputs: DATA=folder
	$(BIN)/python benchmarks/sizes.py --data "$(DATA)" $(JOBS)

docs: $(EVERYTHING) ## Write the JSON Schema and the step reference again, after a change to a step
	$(BIN)/assay schema > configs/experiment.schema.json
	$(BIN)/assay steps --markdown > docs/steps.md

lock: $(BIN)/uv ## Lock the versions again after a change to pyproject.toml
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group dev --universal \
		--python-version 3.11 --fork-strategy fewest --no-header --no-annotate -o requirements.lock

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "assay needs Python 3.11 or newer: name one, as in make PYTHON=python3.12")'
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install -q uv==0.14.0 >&2

# Without bytecode every import is several times slower, and Python may be told not to write it.
INSTALL = $(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode

$(READY): requirements.lock pyproject.toml | $(BIN)/uv
	@echo "Setting up .venv; the first time takes up to a minute." >&2
	@$(INSTALL) -c requirements.lock -r pyproject.toml hatchling editables
	@$(INSTALL) --no-deps --no-build-isolation -e .
	@$(BIN)/python -m compileall -q src
	@touch $@

$(EVERYTHING): $(READY)
	@echo "Installing the extras and the tools into .venv." >&2
	@$(INSTALL) -r requirements.lock
	@touch $@
