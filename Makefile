# Every target is phony: the store, not a file's date, knows what is done.
.PHONY: tables figures report compare test lint bench

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

STUDIES ?= global_null $(if $(CELL),,$(filter-out global_null,$(sort $(basename $(notdir $(wildcard configs/*.yaml))))))
FILES = $(STUDIES:%=configs/%.yaml)
COUNTS ?= 100,500,5000
OPTIONS = $(if $(CELL),--cell "$(CELL)") $(if $(JOBS),--jobs $(JOBS))

tables: $(VENV)/installed
	$(BIN)/simstudy run $(FILES) $(OPTIONS) $(if $(CELL),--force) $(if $(REPLICATIONS),--replications $(REPLICATIONS))

figures: tables
	$(BIN)/simstudy plot $(FILES)

report: tables
	$(BIN)/simstudy report $(FILES) --output report.html

compare: $(VENV)/installed
	$(BIN)/simstudy compare $(firstword $(FILES)) --replications $(COUNTS) $(OPTIONS)

# The tests fill every core, so BLAS threads would only wait for each other.
test: $(VENV)/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "simstudy needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/installed
