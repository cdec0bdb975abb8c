PYTHON ?= python3

.PHONY: serve test lint bench

serve: .venv/installed
	@exec .venv/bin/hearth serve $(ARGS)

test: .venv/installed-dev
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: .venv/installed-dev
	.venv/bin/python -m benchmarks $(ARGS)

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Hearth needs Python 3.11 or later: make PYTHON=python3.11")'
	@echo "Installing into .venv, which takes a minute or two the first time."
	@test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	@.venv/bin/pip install --quiet --requirement requirements.txt --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	@.venv/bin/pip install --quiet --requirement requirements-dev.txt
	@touch $@
