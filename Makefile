# ARGS goes to the command: `make run ARGS="--port 9000"`, `make test ARGS="-k lasso"`, `make bench ARGS=ols_tall`.
VENV ?= .venv
BIN := $(VENV)/bin
PYTHON ?= $(shell for name in python3 python python3.15 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTHONS := 3.11 3.12 3.13 3.14 3.15
SYSTEMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc

.PHONY: run test lint wheels bench

run: $(VENV)/.service
	$(BIN)/costline serve $(ARGS)

# Where Python is told to keep no bytecode, each process would compile the source, and each run the tests, again.
test: $(VENV)/.dev
	$(BIN)/python -m compileall -q service
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --numprocesses=auto --dist=loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Every pin has a wheel, so no user needs a compiler. orjson's Linux wheels for Python 3.15 start at glibc 2.39.
wheels: $(VENV)/.dev
	@for python in $(PYTHONS); do for system in $(SYSTEMS); do \
		if [ $$python = 3.15 ]; then system=$$(echo $$system | sed s/2_28/2_39/); fi; \
		echo "Python $$python on $$system"; \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile pyproject.toml --extra dev --constraint constraints.txt \
			--only-binary :all: --python-version $$python --python-platform $$system \
			--python $(BIN)/python --no-python-downloads --quiet >/dev/null || exit 1; \
	done; done

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks.peers $(ARGS)

$(VENV)/.created:
	$(if $(PYTHON),,$(error Costline needs Python 3.11 or later. Install it, or name it: make PYTHON=/path/to/python))
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/.service: $(VENV)/.created pyproject.toml constraints.txt
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.created pyproject.toml constraints.txt
	$(INSTALL) --editable ".[dev]"
	@touch $@ $(VENV)/.service
