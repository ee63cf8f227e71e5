PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test install constraints

demo: install
	$(BIN)/plum run hf:HuggingFaceTB/SmolLM2-135M-Instruct --out runs/demo --topics 3 --max-tokens 64

test: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# Record the versions in .venv as the tested ones. Builds such as +cpu differ between machines.
constraints:
	echo '# The tested versions; `make constraints` writes this file.' > constraints.txt
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' >> constraints.txt
