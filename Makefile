# HIXDR_DATA is the folder of public captures and rule sets that tests, training and benchmarks read.
HIXDR_DATA ?= ../shared/data
export HIXDR_DATA

BIN := .venv/bin
# The version that the shipped models were trained with.
TORCH := torch==2.13.0

.PHONY: demo components test lint models bench papers

demo: .venv/installed
	$(BIN)/hixdr scan examples --report report.html --state demo-state
	@echo "Open report.html, or the console: $(BIN)/hixdr console --state demo-state"

components:
	tests/components.sh

# Two workers fill the cores, and torch's threads would spin against each other.
test: .venv/installed-test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

models: .venv/installed-train
	$(BIN)/python -m hixdr.learn $(HIXDR_DATA) hixdr/models

bench: .venv/installed-bench
	$(BIN)/python benchmarks/scan.py $(HIXDR_DATA)
	$(BIN)/python benchmarks/rules.py $(HIXDR_DATA)
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/service.py $(HIXDR_DATA)
	$(BIN)/python benchmarks/console.py

papers: .venv/installed-bench
	$(BIN)/python benchmarks/papers.py --data $(HIXDR_DATA) --output papers.json

$(BIN)/pip:
	python3 -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet $(TORCH) --editable '.[$*]'
	touch $@
