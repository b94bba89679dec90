PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint

install: .venv/.with-edge

demo: .venv/.with-demo
	$(BIN)/sproutwatch demo

test: .venv/.with-dev
	$(BIN)/pytest

lint: .venv/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

EXTRAS_demo := [demo]
EXTRAS_dev := [demo,train,dev]

.venv/.with-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.$(EXTRAS_$*)'
	touch $@
