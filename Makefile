PYTHON ?= python3
BIN := .venv/bin
EXAMPLES_BIN := .venv-examples/bin
LOWEST_BIN := .venv-lowest/bin

IS_NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PRINT_LOWEST := -c 'import tomllib; \
	project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	needs = project["dependencies"] + project["optional-dependencies"]["train"]; \
	print(*(need.replace(">=", "==") for need in needs))'

# Gives the target's folder a virtual environment. One whose Python is too old or gone is replaced.
define virtual_environment
@$(@D)/bin/python $(IS_NEW_ENOUGH) 2>/dev/null || { \
	$(PYTHON) $(IS_NEW_ENOUGH) || { \
		echo "nocross needs Python 3.11 or later, which $(PYTHON) is not." \
			"Name another: make $(or $(MAKECMDGOALS),train) PYTHON=python3.12" >&2; exit 1; }; \
	$(PYTHON) -m venv --clear $(@D); }
@test -x $(@D)/bin/pip || $(@D)/bin/python -m venv $(@D)
endef

.PHONY: train docs test lint lint-web test-integrations test-install test-lowest test-page test-slow test-gpu bench

train: .venv/.train
	$(BIN)/nocross train $(ARGS)

docs: .venv/.docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal -m "not chromium and not slow" $(ARGS)

test-page: .venv/.dev node_modules/.ready
	$(BIN)/pytest -n 2 --dist worksteal -m chromium tests/web $(ARGS)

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

test-lowest: .venv-lowest/.ready
	$(LOWEST_BIN)/pytest --noconftest tests/integration/test_lowest.py $(ARGS)

test-slow: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal -m slow $(ARGS)

test-gpu: .venv/.dev
	$(BIN)/pytest tests/integration/test_gpu.py $(ARGS)

bench: .venv/.bench
	$(BIN)/python benchmarks/speed.py $(ARGS)
	$(BIN)/python benchmarks/scale.py

# A link to a Python that is gone counts as missing, and so as a reason to install again.
$(BIN)/python $(EXAMPLES_BIN)/python $(LOWEST_BIN)/python: ;

.venv/.train: pyproject.toml constraints.txt $(BIN)/python
	$(virtual_environment)
	$(BIN)/pip install -c constraints.txt -e ".[train]"
	touch $@

.venv/.docs: pyproject.toml constraints.txt $(BIN)/python
	$(virtual_environment)
	$(BIN)/pip install -c constraints.txt -e ".[docs]"
	touch $@

.venv/.dev: .venv/.train
	$(BIN)/pip install -c constraints.txt -e ".[train,pettingzoo,openspiel,dev]"
	touch $@

.venv/.bench: .venv/.train
	$(BIN)/pip install -c constraints.txt open_spiel pgx
	touch $@

.venv-examples/.ready: pyproject.toml examples/constraints.txt $(EXAMPLES_BIN)/python
	$(virtual_environment)
	$(EXAMPLES_BIN)/pip install -c examples/constraints.txt -e ".[all]" optuna tianshou torchrl pytest
	touch $@

.venv-lowest/.ready: pyproject.toml $(LOWEST_BIN)/python
	$(virtual_environment)
	$(LOWEST_BIN)/pip install -e ".[train]" pytest $$($(LOWEST_BIN)/python $(PRINT_LOWEST))
	touch $@

node_modules/.ready: package.json package-lock.json
	npm ci --no-audit --no-fund
	touch $@
