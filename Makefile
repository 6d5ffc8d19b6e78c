PYTHON ?= python3
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet --constraint constraints.txt
# Two test processes fill two cores, so thread pools and Java's optimising compiler would only get in their way.
LEAN := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1

.PHONY: demo install test lint kernels faults bench schemas docs constraints

demo: install
	$(BIN)/tidings demo $(ARGS)

install: $(VENV)/.installed

test: $(VENV)/.installed-dev
	$(MAKE) --jobs 2 --no-print-directory lint kernels
	$(LEAN) $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy schemas/generate.py benchmarks examples
	$(BIN)/mypy docs/generate.py
	$(BIN)/lint-imports

# Or each test process would compile them.
kernels: install
	$(BIN)/python -c 'from tidings.engine.serving import warm_kernels; warm_kernels()'

faults: $(VENV)/.installed-dev kernels
	$(BIN)/pytest -m faults $(ARGS)

bench: $(VENV)/.installed-dev
	$(BIN)/tidings services -- $(BIN)/python -m benchmarks $(ARGS)

schemas: install
	$(BIN)/python schemas/generate.py

docs: install
	$(BIN)/python docs/generate.py

# Pins what pyproject.toml newly asks for, and keeps the other versions. ARGS=--upgrade moves them all. Needs uv.
constraints:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate --quiet \
		--output-file constraints.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("Tidings needs Python 3.11 to 3.13: name one, as in make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing into $(VENV); the first time takes a minute or two."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.installed
