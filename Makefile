# Each target makes its own virtual environment, and remakes it when the requirements change.
PYTHON ?= python$(shell cat .python-version)

.PHONY: demo test lint clean

demo: .venv-demo/installed
	.venv-demo/bin/activeloc run

test: .venv/installed
	.venv/bin/pytest

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

clean:
	rm -rf .venv .venv-demo

.venv/installed: EXTRAS = [dev]
.venv/installed .venv-demo/installed: pyproject.toml .python-version
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --editable '.$(EXTRAS)'
	touch $@
