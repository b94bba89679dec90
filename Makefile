PYTHON ?= python3
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.12
COG := $(BIN)/python -m cogapp -P --verbosity=1
TRAIN := $(BIN)/sproutwatch-train
MODELS := edge/sproutwatch/models
WEIGHTS := trainer/sproutwatch_trainer/weights
DATA ?= ../shared/data
DRY_SEEDS := alfalfa beans-1 beans-2 beans-3 camelina proso-millet
LAST ?= runs/last
ON_SCENES := --no-hold-out --no-warp --dropout 0

.PHONY: install demo test lint docs model last-stage measuring-model bench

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

# It begins with release 0.1.0's weights, which that commit's own `make model` made.
model: .venv/.with-dev
	$(TRAIN) synth runs/labs --count 24000 --seed 1 $(DRY_SEEDS:%=--real-seeds $(DATA)/dry-seeds/%.jpg)
	$(TRAIN) synth runs/rig --count 9000 --seed 2
	git show a430468:$(WEIGHTS)/germination.pt > runs/first.pt
	$(TRAIN) fit runs/labs runs/rig --out runs/detector $(ON_SCENES) --from runs/first.pt \
		--learning-rate 2e-3 --head-steps 0 --detector-steps 11000 --look-steps 0
	$(TRAIN) fit runs/labs runs/rig --out runs/germination $(ON_SCENES) --from runs/detector/best.pt \
		--learning-rate 1.5e-3 --head-steps 0 --detector-steps 0 --look-steps 9000
	$(TRAIN) export runs/germination --name germination --box-pad 3 --no-second-opinion \
		--out runs/detector.onnx
	$(TRAIN) fit-opinion runs/labs runs/rig --out runs/opinion
	$(MAKE) last-stage
	cp runs/last/opinion.onnx $(MODELS)/opinion.onnx
	$(TRAIN) export runs/germination --name germination --box-pad 3 --second-opinion \
		--out $(MODELS)/germination.onnx --weights $(WEIGHTS)/germination.pt
	$(TRAIN) calibrate $(MODELS)/germination.onnx --frames runs/time-lapses

# The only stage that sees photos of germinated seeds. It is short, so that it can be repeated with
# each lab left out: make last-stage LAST=runs/no-chili WITHOUT="--without 'chili-*'"
last-stage: .venv/.with-dev
	$(TRAIN) synth $(LAST)/scenes --count 1200 --seed 3 --photos $(DATA)/stills $(WITHOUT)
	$(TRAIN) synth $(LAST)/rig --count 400 --seed 4
	$(TRAIN) fit-opinion $(LAST)/scenes $(LAST)/rig --out $(LAST) --from runs/opinion \
		--photos $(DATA)/stills $(WITHOUT) --model runs/detector.onnx \
		--steps 200 --learning-rate 4e-5 --seed 1
	$(TRAIN) export-opinion $(LAST) --out $(LAST)/opinion.onnx

# This too begins with release 0.1.0's weights, and lets them settle to pooling that is local.
measuring-model: .venv/.with-dev
	$(TRAIN) synth runs/masks-heaps --heaps 0.5 --count 1600 --seed 3
	$(TRAIN) synth runs/masks-overlaps --ratio 0.22 --heaps 0.3 --count 2000 --seed 4
	git show a430468:$(WEIGHTS)/measuring.pt > runs/first-masks.pt
	$(TRAIN) fit runs/masks-heaps runs/masks-overlaps --out runs/masks-final \
		--from runs/first-masks.pt --learning-rate 2e-4 \
		--head-steps 0 --detector-steps 400 --no-hold-out --dropout 0
	$(TRAIN) export runs/masks-final --name measuring \
		--out $(MODELS)/measuring.onnx \
		--weights $(WEIGHTS)/measuring.pt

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
