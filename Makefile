PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# A script without a suffix, which ruff does not find by itself.
PYTHON_FILES := . samples/llvm-offload/src/llvm-offload-binary

.PHONY: demo test lint test-toolchains test-debuggers test-producers test-packaging test-browser test-windows bench fuzz samples docs clean

demo: $(VENV)/.has-base
	$(BIN)/debugaudit samples/llvm-offload/bin/both19-O2-g.o --require full || test $$? = 1
	@echo
	$(BIN)/debugaudit samples/spirv/bin/hipspv-dropped.o
	@echo
	$(BIN)/debugaudit samples/nvidia/bin/exe_lineinfo_stripped

test: $(VENV)/.has-test
	$(BIN)/pytest -n auto

lint: $(VENV)/.has-lint
	$(BIN)/ruff check $(PYTHON_FILES)
	$(BIN)/ruff format --check $(PYTHON_FILES)
	mkdir -p build/typing/debugaudit
	ln -sfn ../../../inspector build/typing/debugaudit/inspector
	ln -sfn ../../../parsers build/typing/debugaudit/parsers
	cd build/typing && ../../$(BIN)/mypy --config-file ../../pyproject.toml --strict -p debugaudit
	MYPYPATH=build/typing $(BIN)/mypy --strict benchmarks

test-toolchains test-packaging: test-%: $(VENV)/.has-test
	$(BIN)/pytest -n auto -rs tests/$*

# In one process, since the last test adds up the others.
test-debuggers: $(VENV)/.has-test
	$(BIN)/pytest -rsP tests/debuggers

# Slow, and not part of CI. It compiles with every JIT and shader compiler.
test-producers: $(VENV)/.has-test .cache/producers/env
	. .cache/producers/env && $(BIN)/pytest -n auto tests/producers

.cache/producers/env: tests/producers/install
	tests/producers/install

test-browser: $(VENV)/.has-browser
	$(BIN)/pytest tests/browser

test-windows: | $(BIN)/python
	tests/windows/run $(BIN)/python $(ARGS)

# In a normal install: an editable one slows the bare interpreter, which flatters the start-up ratio.
bench:
	rm -rf build/lib
	$(PYTHON) -m venv build/bench
	build/bench/bin/pip install --quiet .
	build/bench/bin/python -m benchmarks $(ARGS)

fuzz: $(VENV)/.has-fuzz
	$(BIN)/python tests/fuzz/run.py $(ARGS)

samples:
	samples/build.sh build/samples

docs: $(VENV)/.has-base
	$(BIN)/debugaudit explain --format markdown > docs/rules.md
	PYTHONPATH=tests $(BIN)/python -m support.docs

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
