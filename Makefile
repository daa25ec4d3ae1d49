PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PINS := $(wildcard requirements/*.txt)
READY := $(VENV)/ready

.PHONY: demo test lint docs wheel test-wheel golden arm setup

demo: $(READY)
	$(BIN)/tickboard demo

# Tests start many processes, which are slow without bytecode. tests/conftest.py orders the groups.
test: $(READY)
	$(BIN)/python -m compileall -q src
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual and the API reference, as a site that can be searched, in site/.
docs: $(VENV)/ready-for-docs
	$(BIN)/python tools/check_docstrings.py
	$(BIN)/zensical build --clean --strict

# A wheel that carries the machine code of every built-in kernel and world, in dist/.
wheel: $(READY)
	rm -f dist/tickboard-*.whl
	HATCH_BUILD_HOOK_ENABLE_CUSTOM=true $(BIN)/python -m build --wheel --no-isolation

# Installs that wheel elsewhere, and checks that it compiles nothing.
test-wheel: $(READY)
	$(BIN)/pytest tools/test_wheel.py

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

$(VENV)/ready-for-docs: $(READY) requirements/tools/docs.txt
	$(BIN)/pip install --quiet --requirement requirements/tools/docs.txt
	touch $@
