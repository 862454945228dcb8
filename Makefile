PYTHON ?= python3
BIN := .venv/bin
KERNEL := $(wildcard src/bethink/lexical/_kernel/*.pyx src/bethink/lexical/_kernel/*.pxi src/bethink/lexical/_kernel/*.h)
KERNEL += $(wildcard src/bethink/store/scans/*.pyx src/bethink/store/scans/*.h)

# Models and the demo's workspace stay in the checkout.
export BETHINK_MODEL_CACHE ?= $(CURDIR)/.cache/models
DEMO := $(BIN)/bethink --workspace .cache/demo

.PHONY: demo test stories fuzz lint setup tools pins credential-rules

demo: setup
	$(DEMO) add examples/notes
	$(DEMO) recall "why did we stop using Kafka?" --limit 2

test: setup
	$(BIN)/pytest --numprocesses=2 --dist=loadfile $(ARGS)

# Drives the real harnesses, which it first installs. CI replays them instead.
stories: setup
	.ci/install-harnesses
	CI=true $(BIN)/pytest -m stories $(ARGS)

FUZZ_SECONDS ?= 10
FUZZ_SEED ?= 1
fuzz: setup
	$(BIN)/python -m fuzz --seconds $(FUZZ_SECONDS) --seed $(FUZZ_SEED)
	$(BIN)/python -m fuzz --seconds $(FUZZ_SECONDS) --seed $(FUZZ_SEED) --growth
	fuzz/sanitized.sh $(BIN)/python $(FUZZ_SECONDS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/.installed

tools: setup
	.ci/install-tools

.venv/.installed: pyproject.toml setup.py requirements-dev.txt $(KERNEL)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q src
	touch $@

# Pins the newest releases that pyproject.toml allows. Needs uv.
pins:
	@uv pip compile pyproject.toml --extra dev --extra ocr --extra postgres --extra langgraph --extra pydantic-ai \
		--extra openai-agents --universal --python-version 3.11 --upgrade --quiet \
		--no-header --no-annotate --output-file requirements-dev.txt

# Fetches gitleaks' rules and their licence. If they changed, raise _VERSION in ingest/conversations/importer.py.
GITLEAKS ?= v8.30.1
credential-rules:
	cd src/bethink/core/redaction/gitleaks && curl --fail --silent --show-error --remote-name-all \
		https://raw.githubusercontent.com/gitleaks/gitleaks/$(GITLEAKS)/config/gitleaks.toml \
		https://raw.githubusercontent.com/gitleaks/gitleaks/$(GITLEAKS)/LICENSE
