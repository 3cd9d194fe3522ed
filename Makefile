# Every target installs what it needs, and says what it installs.

# Ninja's default of two jobs more than cores runs small machines out of memory.
JOBS ?= $(shell nproc)
export JOBS

.NOTPARALLEL:
.PHONY: all package release-check demo check test test-all unit tsan fuzz web-unit e2e bench truth soak soak-watch
.PHONY: lint lint-quick lint-slow lint-slow-setup format clean

all: ## Build build/fleetprof, and its alias build/xprofiler
	@scripts/install-packages build
	@test -f build/release/build.ninja || cmake --preset release --log-level=WARNING >/dev/null
	@cmake --build --preset release -j $(JOBS)
	@ln -sf release/fleetprof build/fleetprof
	@ln -sf release/fleetprof build/xprofiler

demo: all ## Capture three real JAX workers, name the slow one, and serve the result
	@scripts/install-packages python
	@scripts/install-venv jax
	@exec build/venv/jax/bin/python -m tools.demo $(DEMO_FLAGS)

package: all ## Make a tarball, a .deb and a wheel in build/dist
	@scripts/install-packages python
	@python3 -m tools.package

release-check: package ## Try the packages and the README in bare Debian 12 roots; takes PARTS
	@scripts/install-packages release
	@scripts/install-venv jax
	@python3 -m tools.release $(PARTS)

check: ## Run the tests in TESTS on a development build; K keeps those with it in their names
	@scripts/check

test: unit web-unit all ## Run the tests that most changes can break
	@scripts/e2e -m "not extended" $(PYTEST_FLAGS)

test-all: unit tsan web-unit e2e ## Run every test, and those that use JAX again on the demo's JAX
	@JAX_VENV=jax scripts/e2e -m jax $(PYTEST_FLAGS)

## Run the unit tests under ASan and UBSan, or those that do not link gRPC under TSan
unit: PRESET = debug
tsan: PRESET = tsan
unit tsan:
	@scripts/install-packages build unit sanitizers
	@test -f build/$(PRESET)/build.ninja || cmake --preset $(PRESET) --log-level=WARNING >/dev/null
	@cmake --build --preset $(PRESET) -j $(JOBS)
	@scripts/loopback-only ctest --preset $(PRESET) -j $(JOBS)

fuzz: ## Fuzz each group of parsers for FUZZ_SECONDS (600), or only those named in FUZZERS
	@scripts/install-packages build unit sanitizers
	@test -f build/fuzz/build.ninja || cmake --preset fuzz --log-level=WARNING >/dev/null
	@cmake --build --preset fuzz -j $(JOBS)
	@scripts/loopback-only scripts/fuzz $(or $(FUZZ_SECONDS),600) $(JOBS) $(FUZZERS)

web-unit: ## Run the web app's unit tests
	@scripts/install-packages node
	@scripts/install-web
	@npm --prefix web --silent test

e2e: all ## Run all end-to-end tests, or those that PYTEST_FLAGS chooses
	@scripts/e2e $(PYTEST_FLAGS)

bench: all ## Measure speed and memory beside XProf, xprof-rs, HTA and curl
	@scripts/install-packages python bench
	@scripts/install-venv jax test
	@for peer in xprof xprof-rs hta pytorch; do scripts/install-venv $$peer || echo "$$peer is left out." >&2; done
	@scripts/install-emulators gcs
	@cmake --build --preset release -j $(JOBS) --target bench_programs
	@scripts/loopback-only build/venv/test/bin/python -m tools.bench $(BENCH_FLAGS)

truth: all ## Plant faults in real JAX and PyTorch jobs, and score the reports
	@scripts/install-packages python
	@scripts/install-venv jax-newest pytorch
	@JAX_VENV=jax-newest scripts/loopback-only python3 -m tools.truth $(TRUTH_FLAGS)

soak: all ## Have 32 clients browse for ten minutes while sessions come, change and go
	@scripts/install-packages python
	@scripts/install-emulators gcs
	@scripts/loopback-only python3 -m tools.soak $(SOAK_FLAGS)

soak-watch: all ## Watch healthy JAX and PyTorch jobs for 30 minutes, and fail on any alert
	@scripts/install-packages python
	@scripts/install-venv jax-newest pytorch
	@JAX_VENV=jax-newest scripts/loopback-only python3 -m tools.watch_soak $(SOAK_FLAGS)

lint: lint-quick lint-slow ## Check all code

## Run the linters that take seconds, or rewrite what a formatter can
lint-quick: COMMAND = lint quick
format: COMMAND = format
lint-quick format:
	@scripts/install-packages node python lint
	@scripts/install-venv lint
	@scripts/install-web
	@scripts/$(COMMAND)

lint-slow: lint-slow-setup ## Run the type checkers and clang-tidy
	@scripts/lint slow

lint-slow-setup:
	@scripts/install-packages build python unit tidy
	@scripts/install-venv lint
	@scripts/install-web
	@cmake --preset dev --log-level=WARNING >/dev/null
	@cmake --build build/dev --target fleetprof_proto

clean:
	rm -rf build web/node_modules
