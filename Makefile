PYTHON ?= python3
BIN := .venv/bin
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
endif

.PHONY: run test lint schemas bench setup

run: setup  ## Open the sample project and hold a spoken call
	$(BIN)/voicelab demo

test:  ## Run every test
	@$(PYTHON) packaging/bootstrap.py --for-tests
	$(BIN)/python -m pytest $(ARGS)

lint: setup  ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: setup  ## Regenerate schemas/ from the models
	$(BIN)/python -m voicelab_gui.config.schemas schemas

bench: setup  ## Measure speed beside baselines
	$(BIN)/python benchmarks/overhead.py
	$(BIN)/python benchmarks/editing.py
	$(BIN)/python benchmarks/timing.py

setup:
	@$(PYTHON) packaging/bootstrap.py
