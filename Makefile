PYTHON ?= python3
BIN := .venv/bin
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
endif
BUNDLE_BIN := $(BIN:.venv/%=.venv-bundle/%)
# Container images often set this variable, which makes every process recompile its imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint schemas bench bundle setup

run: setup  ## Open the sample project and run a voice call
	$(BIN)/voicelab demo

test:  ## Run every test
	@$(PYTHON) packaging/bootstrap.py --for-tests
ifdef ARGS
	$(BIN)/python -m pytest $(ARGS)
else
	@# Real-time tests need spare CPU, so fewer run at once. Embedded models need every core.
	$(BIN)/python -m pytest -m "not embedded and not real_time" -n 3 --dist loadfile
	$(BIN)/python -m pytest -m "not embedded and real_time" -n 2 --dist loadfile
	$(BIN)/python -m pytest -m embedded
endif

lint: setup  ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: setup  ## Regenerate schemas/ and docs/reference/ from the code
	$(BIN)/python -m voicelab_gui.config.schemas.generator schemas
	$(BIN)/python -m voicelab_gui.intents.schemas schemas
	$(BIN)/python docs/reference/generate.py

# peers.py is only a helper of recordings.py. The intents and recordings benchmarks run only their
# speed part here, because their other parts need data sets.
BENCHMARKS ?= $(filter-out peers,$(sort $(basename $(notdir $(wildcard benchmarks/*.py)))))
PART_intents := speed
PART_recordings := speed

PEER_recordings := .venv-peers/installed
PEER_scale := .peers/installed

bench: setup $(foreach name,$(BENCHMARKS),$(PEER_$(name)))  ## Run the benchmarks (about two hours)
	@failed=; $(foreach name,$(BENCHMARKS),echo "== $(name)"; \
		$(BIN)/python benchmarks/$(name).py $(PART_$(name)) || failed="$$failed $(name)";) \
	if [ -n "$$failed" ]; then echo "These did not finish:$$failed" >&2; exit 1; fi

EXTRAS ?= local,webrtc,daily,livekit

bundle:  ## Build the desktop bundle in dist/, and test it by running calls
	@$(PYTHON) packaging/bootstrap.py --for-bundle "$(EXTRAS)"
	$(BUNDLE_BIN)/python -P -m PyInstaller --noconfirm --log-level WARN packaging/voicelab.spec
	$(BUNDLE_BIN)/python packaging/check_bundle.py

setup:
	@$(PYTHON) packaging/bootstrap.py

.venv-peers/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install silero-vad pyannote.metrics soundfile
	touch $@

# promptfoo's optional packages take gigabytes, so they are omitted. It cannot start without its
# database's binary, so that package is installed separately.
NPM_INSTALL := npm install --prefix .peers --no-audit --no-fund --omit=optional
.peers/installed:
	$(NPM_INSTALL) promptfoo@0.121.20
	$(NPM_INSTALL) $$(node benchmarks/load/database_package.js)
	touch $@
