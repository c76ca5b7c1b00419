PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --system-certs
PYTHONS := 3.11 3.12 3.13 3.14
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin x86_64-pc-windows-msvc

# The tests start hundreds of processes, and each would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test pytest lint constraints wheels

run: .venv/installed
	exec $(BIN)/topicsite serve $(ARGS)

# Side by side, since the linters keep only one core busy.
test: .venv/installed-dev
	$(MAKE) --no-print-directory --jobs 2 lint pytest

pytest: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Keeps each pinned version that still fits; ARGS=--upgrade takes the newest of all.
constraints: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(UV) pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt $(ARGS)

# Fails if a pinned package would have to be compiled on one of the systems that Topicsite supports.
wheels: .venv/installed-dev
	set -e; for python in $(PYTHONS); do for platform in $(PLATFORMS); do \
		echo "Wheels for Python $$python on $$platform"; \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(UV) pip compile --quiet pyproject.toml --extra links --extra s3 \
			--constraints constraints.txt --only-binary :all: \
			--python-version $$python --python-platform $$platform >/dev/null; \
	done; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --prefer-binary --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --prefer-binary --constraint constraints.txt --editable ".[dev]"
	touch $@ .venv/installed
