PYTHON ?= python3
BIN := .venv/bin

.PHONY: train test lint

train: .venv/.train
	$(BIN)/nocross train $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.train: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -c constraints.txt -e ".[train]"
	touch $@

.venv/.dev: .venv/.train
	$(BIN)/pip install -c constraints.txt -e ".[train,pettingzoo,dev]"
	touch $@
