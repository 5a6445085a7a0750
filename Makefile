PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# Each worker has one core, on which more threads only cost time. The tests start hundreds of processes,
# which must not each compile the package again.
PYTEST = PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: demo test quick lint lab constraints

# Run the main job on the bundled sample. Open out/demo/report.html afterwards.
demo: $(VENV)/.installed
	$(BIN)/torhid expand '#preterm' --out out/demo

test: $(VENV)/.installed-dev
	$(PYTEST) -rs --durations 20 $(PYTEST_ARGS)

# The tests that are not marked slow, without the doctests: the loop to run while changing code.
quick: $(VENV)/.installed-dev
	POLARS_MAX_THREADS=1 $(PYTEST) -m 'not slow' --override-ini testpaths=tests $(PYTEST_ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

lab: $(VENV)/.installed
	$(BIN)/jupyter lab

# Pin what pyproject.toml now asks for. Existing pins stay, unless UV_ARGS=--upgrade.
constraints: $(VENV)/.installed-dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --quiet --no-annotate \
		--custom-compile-command 'make constraints' --output-file constraints.txt $(UV_ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("torhid needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing torhid into $(VENV). The first time takes a few minutes."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing torhid and its checks into $(VENV). The first time takes a few minutes."
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.installed
