PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint model bench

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

model: .venv/.with-dev
	$(BIN)/sproutwatch-train synth runs/scenes --count 40000
	$(BIN)/sproutwatch-train fit runs/scenes --out runs/germination \
		--detector-steps 3500 --look-steps 20000 --no-hold-out --no-warp --dropout 0
	$(BIN)/sproutwatch-train export runs/germination --name germination --box-pad 3 \
		--out edge/sproutwatch/models/germination.onnx \
		--weights trainer/sproutwatch_trainer/weights/germination.pt

bench: .venv/.with-dev
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/pip install --quiet --no-deps --target .venv/peers ultralytics
	PYTHONPATH=.venv/peers $(BIN)/python -m benchmarks.speed

EXTRAS_demo := [demo]
EXTRAS_dev := [demo,train,dev]

.venv/.with-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.$(EXTRAS_$*)'
	touch $@
