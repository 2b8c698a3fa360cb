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
	@# Spoken calls mostly wait, but must not be kept waiting. The models need every core.
	$(BIN)/python -m pytest -m "not embedded and not real_time" -n 3 --dist loadfile
	$(BIN)/python -m pytest -m "not embedded and real_time" -n 2 --dist loadfile
	$(BIN)/python -m pytest -m embedded
endif

lint: setup  ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: setup  ## Regenerate schemas/ from the models
	$(BIN)/python -m voicelab_gui.config.schemas schemas
	$(BIN)/python -m voicelab_gui.intents.schemas schemas

bench: setup .venv-peers  ## Measure speed beside baselines
	$(BIN)/python benchmarks/overhead.py
	$(BIN)/python benchmarks/editing.py
	$(BIN)/python benchmarks/timing.py
	$(BIN)/python benchmarks/results.py
	$(BIN)/python benchmarks/recordings.py speed
	$(BIN)/python benchmarks/intents.py speed

setup:
	@$(PYTHON) packaging/bootstrap.py

.venv-peers:
	$(PYTHON) -m venv $@
	$@/bin/pip install silero-vad pyannote.metrics soundfile
