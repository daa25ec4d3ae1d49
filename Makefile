PYTHON ?= python3
BIN := .venv/bin
PINS := $(wildcard requirements/*.txt)
READY := .venv/ready

.PHONY: demo test lint golden setup

demo: $(READY)
	$(BIN)/tickboard demo

test: $(READY)
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a deliberate change of rules: rewrite the playthroughs, then review their diff.
golden: $(READY)
	$(BIN)/pytest tests/test_golden.py --update-golden

setup: $(READY)

$(READY): pyproject.toml $(PINS)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(addprefix --requirement ,$(PINS))
	$(BIN)/pip install --quiet --no-build-isolation --editable .
	touch $@
