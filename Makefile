PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test install browser constraints

demo: install
	$(BIN)/plum run hf:HuggingFaceTB/SmolLM2-135M-Instruct --out runs/demo --label SmolLM2-135M \
		--language en --history RAW --category NEP,NEU --topics 50 --max-tokens 512

test: browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# The pages' tests need Chromium: the one that is there, else Debian's, else Playwright's own.
browser: .venv/.installed-dev
	@test -n "$$CHROMIUM" || command -v chromium || command -v google-chrome \
		|| { test -w /var/lib/dpkg && apt-get update -qq \
			&& DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null \
			&& chromium --version; } \
		|| $(BIN)/playwright install chromium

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
