# Every target installs what it needs, and says what it installs.

# Ninja's default of two jobs more than cores runs small machines out of memory.
JOBS ?= $(shell nproc)

.NOTPARALLEL:
.PHONY: all demo test unit tsan e2e bench lint format clean

all: ## Build build/fleetprof
	@scripts/install-packages build
	@test -f build/release/build.ninja || cmake --preset release --log-level=WARNING
	@cmake --build --preset release -j $(JOBS)
	@ln -sf release/fleetprof build/fleetprof

demo: all ## Capture three real JAX workers, name the slow one, and serve the result
	@scripts/install-packages python
	@scripts/install-venv jax
	@exec build/venv/jax/bin/python -m tools.demo $(DEMO_FLAGS)

test: unit e2e ## Run the unit and end-to-end tests

unit: PRESET = debug ## Run the unit tests under ASan and UBSan
tsan: PRESET = tsan ## Run the unit tests that do not link gRPC under TSan
unit tsan:
	@scripts/install-packages build test
	@test -f build/$(PRESET)/build.ninja || cmake --preset $(PRESET) --log-level=WARNING
	@cmake --build --preset $(PRESET) -j $(JOBS)
	@ctest --preset $(PRESET) -j $(JOBS)

e2e: all ## Test the program against real JAX, TensorFlow, XProf and Chromium
	@scripts/install-packages python test
	@scripts/install-venv test jax tensorflow xprof
	@scripts/loopback-only build/venv/test/bin/pytest $(PYTEST_FLAGS)

bench: all ## Measure capture and report beside XProf
	@scripts/install-packages python bench
	@scripts/install-venv jax xprof
	@scripts/loopback-only build/venv/jax/bin/python -m tools.bench $(BENCH_FLAGS)

lint format: all ## Check all code, or rewrite what a formatter can
	@scripts/install-packages python test lint
	@scripts/install-venv lint
	@scripts/$@

clean:
	rm -rf build web/node_modules
