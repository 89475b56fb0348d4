PYTHON ?= python3
BIN := .venv/bin
EXAMPLES_BIN := .venv-examples/bin

.PHONY: train test lint lint-web test-integrations test-install bench

train: .venv/.train
	$(BIN)/nocross train $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-web: node_modules/.ready
	npm run lint

test-integrations: .venv-examples/.ready
	$(EXAMPLES_BIN)/pytest --noconftest tests/integration/test_examples.py \
		tests/integration/test_ray.py $(ARGS)

test-install: .venv/.dev
	$(BIN)/pytest tests/integration/test_install.py $(ARGS)

bench: .venv/.bench
	$(BIN)/python benchmarks/speed.py $(ARGS)
	$(BIN)/python benchmarks/scale.py

.venv/.train: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -c constraints.txt -e ".[train]"
	touch $@

.venv/.dev: .venv/.train
	$(BIN)/pip install -c constraints.txt -e ".[train,pettingzoo,dev]"
	touch $@

.venv/.bench: .venv/.train
	$(BIN)/pip install -c constraints.txt open_spiel pgx
	touch $@

.venv-examples/.ready: pyproject.toml examples/constraints.txt
	test -x $(EXAMPLES_BIN)/pip || $(PYTHON) -m venv .venv-examples
	$(EXAMPLES_BIN)/pip install -c examples/constraints.txt -e ".[all]" tianshou torchrl pytest
	touch $@

node_modules/.ready: package.json package-lock.json
	npm ci --no-audit --no-fund
	touch $@
