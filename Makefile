# The first Python 3.11 or later on the PATH. Choose another with `make PYTHON=...`.
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$name && break; done)
VENV ?= .venv
LOWEST = .venv-lowest
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
PYTEST = $(BIN)/pytest --numprocesses=logical --maxprocesses=4

# Without cached bytecode, every run of the tests would first compile them all.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run check test lint lowest docs clean

run: $(VENV)/.has-service
	$(BIN)/gpengine serve $(ARGS)

check: lint $(VENV)/.has-test
	$(PYTEST) --quiet -m 'not slow' $(ARGS)

test: $(VENV)/.has-test
	$(PYTEST) $(ARGS)

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The quick tests, with each dependency at the lowest version that pyproject.toml allows.
lowest:
	$(MAKE) VENV=$(LOWEST) $(LOWEST)/bin/pip
	sed -n '/^dependencies/,/^]/s/^ *"\([a-z-]*\)[^>]*>=\([0-9.]*\).*/\1==\2/p' pyproject.toml > $(LOWEST)/pins.txt
	PIP_CONSTRAINT=$(LOWEST)/pins.txt $(MAKE) VENV=$(LOWEST) $(LOWEST)/.has-quick-test
	$(LOWEST)/bin/pytest --numprocesses=logical --maxprocesses=4 --quiet -m 'not slow' $(ARGS)

# The pictures need Chromium.
docs: $(VENV)/.has-test
	$(BIN)/python -m docs.generate.reference
	$(BIN)/python -m docs.generate.pictures

clean:
	rm -rf $(VENV) $(LOWEST) dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "gpengine needs Python 3.11 or later."; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-service: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	@touch $@

# One rule for each extra in pyproject.toml.
$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@ $(VENV)/.has-service
