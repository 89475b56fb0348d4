PYTHON ?= python3
BIN := .venv/bin
EXAMPLES_BIN := .venv-examples/bin
LOWEST_BIN := .venv-lowest/bin

# Python compiles the few modules that it imports in less time than pip compiles them all.
INSTALL := pip install --no-compile
unexport PYTHONDONTWRITEBYTECODE

PYTEST := pytest -n auto --dist worksteal
QUICK := -m "not chromium and not slow"
PRINT_PACKAGES := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
PRINT_LOWEST := -c 'import tomllib; \
	project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	needs = project["dependencies"] + project["optional-dependencies"]["train"]; \
	print(*(need.partition(",")[0].replace(">=", "==") for need in needs))'

# Gives the target's folder a virtual environment. One whose Python is unfit or gone is replaced.
define virtual_environment
@$(@D)/bin/python train/check_system.py 2>/dev/null || \
	{ $(PYTHON) train/check_system.py && $(PYTHON) -m venv --clear $(@D); }
@test -x $(@D)/bin/pip || $(@D)/bin/python -m venv $(@D)
endef

.PHONY: train docs lint lint-web bench
.PHONY: test test-page test-slow test-install test-lowest test-integrations
.PHONY: test-gpu test-windows test-arm

train: .venv/.train
	$(BIN)/nocross train $(ARGS)

docs: .venv/.dev
	$(BIN)/python docs/write_reference.py
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build $(ARGS)

test: .venv/.test
	$(BIN)/$(PYTEST) $(QUICK) $(ARGS)

test-page: .venv/.test node_modules/.ready
	$(BIN)/$(PYTEST) -m "chromium and not slow" tests/web $(ARGS)

test-slow: .venv/.test node_modules/.ready
	$(BIN)/$(PYTEST) -m slow $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-web: node_modules/.ready
	npm run lint

test-integrations: .venv-examples/.ready
	$(EXAMPLES_BIN)/python -m pytest --noconftest tests/integration/test_examples.py \
		tests/integration/test_ray.py $(ARGS)

test-install: .venv/.dev
	$(BIN)/pytest tests/integration/test_install.py $(ARGS)

test-lowest: .venv-lowest/.ready
	$(LOWEST_BIN)/pytest tests/integration/test_lowest.py $(ARGS)

test-gpu: .venv/.test
	$(BIN)/pytest tests/integration/test_gpu.py $(ARGS)

test-windows: .venv-windows/.ready
	tests/emulated/windows.sh run -m $(PYTEST) $(QUICK) $(ARGS)

test-arm: .venv-arm/.ready .venv/.test
	$(BIN)/pytest tests/integration/test_arm.py $(ARGS)

bench: .venv/.bench
	$(BIN)/python benchmarks/speed.py $(ARGS)
	$(BIN)/python benchmarks/scale.py

# A link to a Python that is gone counts as missing, and so as a reason to install again.
$(BIN)/python $(EXAMPLES_BIN)/python $(LOWEST_BIN)/python: ;

.venv/.train: pyproject.toml constraints.txt $(BIN)/python
	$(virtual_environment)
	$(BIN)/$(INSTALL) -c constraints.txt -e ".[train]"
	touch $@

.venv/.test: pyproject.toml constraints.txt $(BIN)/python
	$(virtual_environment)
	$(BIN)/$(INSTALL) -c constraints.txt -e ".[train,pettingzoo,openspiel,test]"
	touch $@ .venv/.train

.venv/.dev: pyproject.toml constraints.txt $(BIN)/python
	$(virtual_environment)
	$(BIN)/$(INSTALL) -c constraints.txt -e ".[train,pettingzoo,openspiel,dev]"
	touch $@ .venv/.train .venv/.test

.venv/.bench: .venv/.train
	$(BIN)/$(INSTALL) -c constraints.txt open_spiel pgx
	touch $@

# It borrows torch and the rest from .venv, and installs only what the examples add or need older.
.venv-examples/.ready: .venv/.test examples/constraints.txt $(EXAMPLES_BIN)/python
	$(BIN)/python -m venv --clear $(@D)
	$(BIN)/python $(PRINT_PACKAGES) > "$$($(EXAMPLES_BIN)/python $(PRINT_PACKAGES))/borrowed.pth"
	$(EXAMPLES_BIN)/$(INSTALL) -c examples/constraints.txt -e ".[all]" optuna tianshou torchrl
	touch $@

.venv-lowest/.ready: pyproject.toml $(LOWEST_BIN)/python
	$(virtual_environment)
	$(LOWEST_BIN)/$(INSTALL) -e ".[train,pettingzoo,openspiel,test]" \
		$$($(LOWEST_BIN)/python $(PRINT_LOWEST))
	touch $@

.venv-windows/.ready .venv-arm/.ready: .venv-%/.ready: pyproject.toml constraints.txt | .venv/.dev
	tests/emulated/$*.sh install
	touch $@

node_modules/.ready: package.json package-lock.json
	npm ci --no-audit --no-fund
	touch $@
