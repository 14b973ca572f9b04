PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: run test lint

# Benchmark ResNet-50. More options go in ARGS, as in `make run ARGS="--device cpu"`.
run: $(VENV)/has-kbench
	$(BIN)/kbench run configs/resnet.yaml $(ARGS)

test: $(VENV)/has-test
	$(BIN)/pytest --slow $(ARGS)

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-kbench: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/has-test $(VENV)/has-lint: $(VENV)/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
