PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PINS := $(wildcard requirements/*.txt)
READY := $(VENV)/ready

.PHONY: demo test lint golden arm setup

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

# The demo's hashes on 64-bit Arm, under qemu-user.
arm: $(READY)
	.ci/arm.sh $(BIN)/python

setup: $(READY)

$(READY): pyproject.toml $(PINS)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(addprefix --requirement ,$(PINS))
	$(BIN)/pip install --quiet --no-build-isolation --editable .
	touch $@
