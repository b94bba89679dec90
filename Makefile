PYTHON ?= python3
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.12
COG := $(BIN)/python -m cogapp -P --verbosity=1
ON_SCENES := --no-hold-out --no-warp --dropout 0

.PHONY: install demo test lint docs model measuring-model bench

install: .venv/.with-edge

demo: .venv/.with-demo
	$(BIN)/sproutwatch demo

test: .venv/.with-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci --error-on-warnings
	$(COG) --check docs/*.md

docs: .venv/.with-dev
	$(BIN)/python docs/schemas/generate.py
	$(COG) -r docs/*.md

model: .venv/.with-dev
	$(BIN)/sproutwatch-train synth runs/scenes --count 44000
	$(BIN)/sproutwatch-train fit runs/scenes --out runs/first $(ON_SCENES) \
		--detector-steps 11000 --look-steps 36000
	$(BIN)/sproutwatch-train fit runs/scenes --out runs/germination $(ON_SCENES) \
		--from runs/first/best.pt --learning-rate 2e-3 --seed 1 \
		--head-steps 0 --detector-steps 35500 --look-steps 0
	$(BIN)/sproutwatch-train export runs/germination --name germination --box-pad 3 \
		--out edge/sproutwatch/models/germination.onnx \
		--weights trainer/sproutwatch_trainer/weights/germination.pt

measuring-model: .venv/.with-dev
	$(BIN)/sproutwatch-train synth runs/scenes --count 44000
	$(BIN)/sproutwatch-train fit runs/scenes --out runs/bodies $(ON_SCENES) \
		--backbone edge --learning-rate 2e-3 --detector-steps 3500 --look-steps 0
	$(BIN)/sproutwatch-train synth runs/masks-scenes --masks --heaps 0.6 --count 14000
	$(BIN)/sproutwatch-train fit runs/masks-scenes --out runs/masks $(ON_SCENES) \
		--from runs/bodies/best.pt --learning-rate 2.5e-3 --head-steps 100 --detector-steps 5400
	$(BIN)/sproutwatch-train synth runs/masks-overlaps --ratio 0.22 --heaps 0.3 --count 6000 --seed 1
	$(BIN)/sproutwatch-train synth runs/masks-heaps --heaps 0.8 --count 4000 --seed 2
	$(BIN)/sproutwatch-train fit runs/masks-overlaps runs/masks-heaps --out runs/masks-final \
		--from runs/masks/best.pt --learning-rate 1.5e-3 \
		--head-steps 0 --detector-steps 2800 --no-hold-out --dropout 0
	$(BIN)/sproutwatch-train export runs/masks-final --name measuring \
		--out edge/sproutwatch/models/measuring.onnx \
		--weights trainer/sproutwatch_trainer/weights/measuring.pt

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
