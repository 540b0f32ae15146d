# Each target builds its own environment from pinned versions; only Python 3.11 or later is needed.
PYTHON ?= python3
DEMO := .venv-demo/bin
TEST := .venv-test/bin
PYTEST := pytest -n auto --maxprocesses 4 --dist loadfile
# The tests share the cores among themselves, so the libraries under test must not claim or spin on them.
SHARING := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive
# Some of these model libraries need older versions, so they have an environment of their own.
LIBRARIES := $(SHARING) .venv-heavy/bin/$(PYTEST) tests/libraries

# Tests and benchmarks start many processes, and each would compile every library again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs pictures bench test-heavy test-lowest lock catalogues clean
.PRECIOUS: .venv-%/ready

demo: .venv-demo/ready
	$(DEMO)/paribus demo

lint: .venv-test/ready
	$(TEST)/ruff check .
	$(TEST)/ruff format --check .
	$(TEST)/mypy
	$(TEST)/lint-imports

# The manual as a site. A broken link or anchor fails the build.
docs: .venv-docs/ready
	PATH="$(CURDIR)/.venv-docs/bin:$$PATH" mkdocs build

pictures: .venv-test/ready
	$(TEST)/python docs/scripts/pictures.py

test: lint docs .venv-heavy/ready
	$(SHARING) $(TEST)/$(PYTEST) --ignore tests/libraries
	$(LIBRARIES)

# With PyTorch and MLflow, which are too large for every run.
test-heavy: .venv-heavy/torch
	$(LIBRARIES)

# With pip, which follows the machine's own settings for the build to take.
.venv-heavy/torch: .venv-heavy/ready
	.venv-heavy/bin/python -m pip install --quiet torch==2.13.0 mlflow-skinny==3.19.0
	touch $@

# The same tests on the oldest versions that pyproject.toml allows.
test-lowest: .venv-lowest/ready
	$(SHARING) .venv-lowest/bin/$(PYTEST)

bench: .venv-bench/ready
	.venv-bench/bin/python benchmarks/run.py $(ONLY)

# The site reads the source without importing it, so its environment needs no paribus.
PROJECT := --editable .
.venv-docs/ready: PROJECT :=
.venv-%/ready: requirements/%.txt requirements/installer.txt pyproject.toml
	$(PYTHON) -m venv --clear .venv-$*
	.venv-$*/bin/python -m pip install --quiet -r requirements/installer.txt
	.venv-$*/bin/uv pip install --quiet --python .venv-$* -r $< $(PROJECT)
	touch $@

# Brings each language's catalogue up to date with the messages in the source.
catalogues: .venv-test/ready
	$(TEST)/pybabel -q extract -F pyproject.toml --ignore-dirs '.*' --add-location file -o messages.pot src
	for po in src/paribus/_locales/*.po; do \
	  $(TEST)/pybabel -q update -i messages.pot -o $$po -l $$(basename $$po .po) -w 120 \
	    --ignore-obsolete --ignore-pot-creation-date || exit; \
	done
	rm messages.pot

LOCK := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
COMPILE := $(LOCK) pyproject.toml
lock:
	$(COMPILE) requirements/test.in -o requirements/test.txt
	$(COMPILE) -c requirements/test.txt -o requirements/demo.txt
	$(COMPILE) requirements/bench.in -c requirements/test.txt -o requirements/bench.txt
	$(COMPILE) requirements/heavy.in -o requirements/heavy.txt
	$(COMPILE) requirements/lowest.in --resolution lowest-direct -o requirements/lowest.txt
	$(LOCK) requirements/docs.in -c requirements/test.txt -o requirements/docs.txt

clean:
	rm -rf .venv-* paribus-demo* site
