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
ifdef ARGS
	$(BIN)/python -m pytest $(ARGS)
else
	@# Most tests wait on real time, so they go side by side. The models need every core.
	$(BIN)/python -m pytest -m "not embedded" -n 3 --dist loadfile
	$(BIN)/python -m pytest -m embedded
endif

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
