PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint generated

demo: .venv/installed
	$(BIN)/cachelens analyze sample_logs/ --db :memory:

test: .venv/installed
	$(BIN)/pytest -q -n auto -rfEs

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

generated: .venv/installed
	$(BIN)/python -m tools.make_sample_logs sample_logs
	$(BIN)/python -m tools.make_demo_logs cachelens/demo
	$(BIN)/python -m tools.make_team_logs docs/examples/otel
	$(BIN)/python -m tools.make_causes_page > docs/causes.md
	$(BIN)/python -m tools.make_price_list
	$(BIN)/python -m tools.make_doc_outputs

.venv/installed: pyproject.toml CHANGELOG.md
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
