# Everything installs into .venv. To choose the interpreter: make demo PYTHON=python3.12
# Paths stay relative, so that the folder's name may hold spaces.
VENV_PYTHON := .venv/bin/python
PYTHON ?= $(shell $(VENV_PYTHON) -c "" 2>/dev/null && echo $(VENV_PYTHON) || echo python3)
PREPARE = "$(PYTHON)" packaging/prepare_venv.py
CHECK_LIBRARIES := $(VENV_PYTHON) packaging/check_libraries.py
EVERY_EXTRA := pymol repair cluster md fast dev
# The web page's tools. Without npm, the tests that need them skip.
NODE_PACKAGES := $(if $(shell command -v npm),node_modules/.installed)

# A file's tests stay on one worker, which starts its viewer and builds its fixtures once. Files keep their order, since
# xdist would leave those with the fewest tests, the long installations, to the end.
# The arrays are small, so more threads would only wait for each other.
PYTEST := OPENBLAS_NUM_THREADS=1 $(VENV_PYTHON) -m pytest -q -n logical --maxprocesses=8 --dist=loadfile --no-loadscope-reorder

.PHONY: help demo install test quick lint bundle plugin wheels validation benchmarks clean
.NOTPARALLEL:

help:
	@echo "make demo        open PyMOL on the example or, with no display, write it to melo_demo/"
	@echo "make install     put MELO into .venv, with every extra"
	@echo "make test        run all the tests"
	@echo "make quick       run those that are not marked slow"
	@echo "make lint        run ruff and mypy, and check the web page's script"
	@echo "make bundle      build the ChimeraX wheel in dist/"
	@echo "make plugin      build the zip for PyMOL's Plugin Manager in dist/"
	@echo "make wheels      find what needs a compiler on each platform, for the installation page"
	@echo "make validation  rebuild the page of evidence from ../shared"
	@echo "make benchmarks  measure speed"
	@echo "make clean       remove what these made, except .venv and node_modules"

demo:
	@$(PREPARE) --extras pymol
	@$(CHECK_LIBRARIES) demo
	$(VENV_PYTHON) -m melo_pymol.demo

install:
	@$(PREPARE) --extras $(EVERY_EXTRA)

# Doctests run apart: --doctest-modules would import the scripts in tests/ that belong inside a viewer.
test: install $(NODE_PACKAGES)
	@$(CHECK_LIBRARIES) test
	$(VENV_PYTHON) -m pytest -q --doctest-modules melo_core --ignore=melo_core/panel
	$(PYTEST) benchmarks/checks.py tests

quick: install
	@$(CHECK_LIBRARIES) test
	$(PYTEST) -m "not slow"

lint: $(NODE_PACKAGES)
	@$(PREPARE) --extras dev
	$(VENV_PYTHON) -m ruff check .
	$(VENV_PYTHON) -m ruff format --check .
	$(VENV_PYTHON) -m mypy
	$(if $(NODE_PACKAGES),npm run --silent lint,@echo "NOT CHECKED: the web page's script, which needs npm.")

node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

bundle:
	@$(PREPARE) --tools build
	$(VENV_PYTHON) -m build --wheel --outdir dist chimerax_bundle

plugin:
	"$(PYTHON)" packaging/build_plugin.py dist

wheels:
	@$(PREPARE) --tools packaging "pip>=25.1"
	$(VENV_PYTHON) packaging/check_wheels.py

validation: install
	$(VENV_PYTHON) -m benchmarks.validation

benchmarks: install
	$(VENV_PYTHON) -m benchmarks

clean:
	rm -rf build dist melo_demo *.egg-info chimerax_bundle/build chimerax_bundle/*.egg-info
	rm -rf .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find . -name '.venv*' -prune -o -name node_modules -prune -o -name __pycache__ -prune -exec rm -rf {} +
