# make demo    compile and run two examples; needs only Python
# make test    install what the tests need, and run them on the compiled build (TESTS=... for pytest)
# make test-pythons  the JIT's tests on CPython 3.11 to 3.15, which micromamba installs (TESTS=... for others)
# make test-newest   a quick part of those, on the newest version
# make test-jit-qemu that part on the other CPU's CPython, under qemu
# make test-cpython  CPython's own tests, with all of their functions marked (MODULES=... picks some)
# make lint    the linter, the formatter, the type checker and the import rules
# make bench   run time and compile time beside clang -O2, CPython, PyPy and Numba (BENCH=... for bench/compare.py)
# make campaign-csmith, campaign-dense, campaign-ir, campaign-python, campaign-reader
#              random programs against a judge (CAMPAIGN=--help lists the options)
# make packages      build C extensions from PyPI with ophid-cc, and test them (PACKAGES=... picks some)
# make memory  the JIT's memory over a million calls, and over ten thousand functions compiled and dropped
# make clean   remove the virtual environments

PYTHON ?= python3
DEMO := .venv-demo
DEV := .venv-dev
NEED := PYTHON="$(PYTHON)" sh tools/system_packages.sh
PIP := $(DEV)/bin/python -m pip --disable-pip-version-check --quiet
# Folders too, so that removing a file counts as a change.
SOURCES := $(shell find src/ophid -name __pycache__ -prune -o -print)

VERSIONS := 3.11 3.12 3.13 3.14 3.15
EMULATED_VERSION := 3.13
# What depends most on CPython's version, or on the CPU.
QUICK_JIT_TESTS := $(addprefix tests/python/test_,bytecode_decoder.py cpython_layout.py cpython_snippets.py \
	jit_counting.py profile.py shadow.py cases.py::test_a_scenario_is_exact_and_really_compiles)

.PHONY: packages test-pythons test-newest test-jit-qemu test-cpython
.PHONY: demo test lint bench memory clean test-packages bench-packages

demo: $(DEMO)/bin/ophid
	$(DEMO)/bin/ophid run examples/mandelbrot.ll
	@echo "That was examples/mandelbrot.ll, compiled in memory. Now a Python program, before and after:"
	$(DEMO)/bin/python examples/collatz.py
	$(DEMO)/bin/ophid run examples/collatz.py
	@echo "The demo runs ophid as plain Python; 'pip install .' compiles it. For more: $(DEMO)/bin/ophid --help"

test: test-packages $(DEV)/compiled
	PATH="$(CURDIR)/$(DEV)/bin:$$PATH" $(DEV)/bin/python -m pytest -q -n auto --dist worksteal $(TESTS)

test-pythons: test-packages
	for version in $(VERSIONS); do sh tools/other_python.sh $$version $(or $(TESTS),tests/python) || exit; done

test-newest: test-packages
	sh tools/other_python.sh $(lastword $(VERSIONS)) $(or $(TESTS),$(QUICK_JIT_TESTS))

test-jit-qemu: test-packages
	sh tools/other_python.sh --qemu $(EMULATED_VERSION) $(or $(TESTS),$(QUICK_JIT_TESTS))

test-cpython: $(DEV)/compiled
	$(DEV)/bin/python tools/cpython_tests.py $(MODULES)

lint: $(DEV)/tools
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy
	PYTHONPATH=src $(DEV)/bin/lint-imports

bench: bench-packages $(DEV)/compiled
	$(PIP) install --group bench
	$(DEV)/bin/python bench/compare.py $$(sh tools/bench_pythons.sh $(lastword $(VERSIONS))) \
		$(or $(BENCH),--chart docs/comparison.svg)

memory: $(DEV)/compiled
	$(DEV)/bin/python tests/python/memory_use.py 1000000 10000

campaign-%: test-packages $(DEV)/compiled
	PYTHONPATH=tests $(DEV)/bin/python -m campaigns $* $(CAMPAIGN)

packages: bench-packages $(DEV)/compiled
	$(DEV)/bin/python tools/packages.py --cc $(CURDIR)/$(DEV)/bin/ophid-cc $(PACKAGES)

clean:
	rm -rf $(DEMO) $(DEV) .venv-pythons

test-packages bench-packages:
	@$(NEED) $(@:-packages=)

# ophid depends on nothing, so the demo does without pip, which Debian's Python may lack.
$(DEMO)/bin/ophid:
	@$(NEED) demo
	$(PYTHON) -m venv --without-pip $(DEMO)
	@$(DEMO)/bin/python tools/use_checkout.py

$(DEV)/tools: pyproject.toml
	@$(NEED) venv
	$(PYTHON) -m venv $(DEV)
	$(PIP) install "pip>=25.1"
	$(PIP) install --group build --group test --group lint
	@touch $@

$(DEV)/compiled: $(DEV)/tools setup.py tools/ophid-cc $(SOURCES)
	@$(NEED) build
	@echo "Compiling ophid with mypyc, which takes a few minutes."
	$(PIP) install --no-build-isolation --no-deps --force-reinstall .
	$(DEV)/bin/python -c "import ophid._hot__mypyc"
	@touch $@
