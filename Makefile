# Needs only Python 3.11 or later. uv is installed into .uv, and builds .venv from uv.lock.
PYTHON ?= python3
UV ?= .uv/bin/uv
RUN := $(UV) run --locked

.PHONY: book pdf preview test lint bench check-package check-binder clean
.DELETE_ON_ERROR:

book: | $(UV)  # run every chapter, and write the site to _build/html
	rm -rf _build
	$(RUN) jupyter-book build . -W --keep-going

pdf: book  # set the site as a PDF in _build/pdf, check it, and link it; `-o book` skips the build
	PYTHONPATH=book/_ext $(RUN) python -m book_pdf _build/html _build/pdf

preview: | $(UV)  # run one page alone, as in `make preview PAGE=07`, into _build/preview
	BOOK_PREVIEW=$(PAGE) $(RUN) jupyter-book build . -q --path-output _build/preview

test: | $(UV)  # the library, the theorems, the notebooks, and the site in a browser
	$(RUN) pytest

lint: | $(UV)
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy

bench: | $(UV)  # accuracy and speed beside other libraries
	$(RUN) --group bench python -m benchmarks

check-package: | $(UV)  # install into clean environments, the oldest supported one too
	$(RUN) pytest -m install tests/test_package.py

check-binder: | $(UV)  # rebuild Binder's environment, and run the chapters in JupyterLab
	$(RUN) pytest -m install -n 2 --dist load tests/site/test_binder.py

clean:
	rm -rf _build dist .mypy_cache .pytest_cache .ruff_cache

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet "uv==0.14.*"
