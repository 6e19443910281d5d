# Each target sets up .venv first. With PYTHON=..., it uses that interpreter and installs nothing.

ifeq ($(origin PYTHON),command line)
READY :=
LINT_READY :=
else
PYTHON := .venv/bin/python
READY := .venv/ready
LINT_READY := .venv/lint-ready
endif

export PYTHONPATH := $(CURDIR)$(if $(PYTHONPATH),:$(PYTHONPATH))

CXX_FILES = $(shell find cuda_src examples benchmarks -type f \
	\( -name '*.h' -o -name '*.c' -o -name '*.cpp' -o -name '*.cu' -o -name '*.cuh' \))
HAS_DRIVER = $(PYTHON) -c "import ctypes; ctypes.CDLL('libcuda.so.1')" 2>/dev/null
IN_PARALLEL = $(shell $(PYTHON) -c "import xdist; print('-n auto --dist loadfile')" 2>/dev/null)

.PHONY: demo build test test-windows test-packaging lint bench clean

demo: $(READY)
	$(PYTHON) build.py vector_add
	$(PYTHON) examples/demo.py

build: $(READY)
	$(PYTHON) build.py $(addprefix --arch=,$(ARCH))

test: build
	$(PYTHON) -m pytest -q -rfEs $(IN_PARALLEL) $(ARGS)

test-windows: $(READY)
	$(PYTHON) tests/windows/run.py $(ARGS)

test-packaging: $(READY)
	$(PYTHON) -m pytest -q $(IN_PARALLEL) --dist load tests/packaging $(ARGS)

lint: $(LINT_READY)
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy
	PATH="$(dir $(PYTHON)):$$PATH" clang-format --dry-run --Werror $(CXX_FILES)

bench: build
	$(PYTHON) benchmarks/launch.py
	$(PYTHON) benchmarks/bandwidth.py
	$(PYTHON) benchmarks/latency.py
	$(PYTHON) benchmarks/python_kernels.py
	$(PYTHON) benchmarks/startup.py
	$(PYTHON) benchmarks/instant.py
	$(PYTHON) benchmarks/simulator.py
	$(PYTHON) benchmarks/checker_gpu.py
	$(PYTHON) benchmarks/soak.py
	! $(HAS_DRIVER) || CTYPES_BRIDGE_BACKEND=sim $(PYTHON) benchmarks/soak.py

clean:
	rm -rf .venv .wine ctypes_bridge/lib dist .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find . -name __pycache__ -type d -prune -exec rm -rf {} +

.venv/ready: pyproject.toml
	python3 -m venv .venv
	$(PYTHON) -m pip install --quiet --editable '.[test]'
	@if $(HAS_DRIVER); then \
		echo "Installing PyCUDA, which builds from source and takes a few minutes."; \
		PATH="$$PATH:$${CUDA_HOME:-/usr/local/cuda}/bin" $(PYTHON) -m pip install --quiet pycuda || \
		echo "PyCUDA did not build. Device memory will come straight from the driver."; \
	fi
	touch $@

.venv/lint-ready: .venv/ready
	$(PYTHON) -m pip install --quiet --editable '.[lint]'
	touch $@
