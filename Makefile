# Every target installs what it needs, and says what it installs.

# Ninja's default of two jobs more than cores runs small machines out of memory.
JOBS ?= $(shell nproc)

.NOTPARALLEL:
.PHONY: all package release-check demo test unit tsan fuzz web-unit e2e bench soak lint format clean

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

test: unit tsan web-unit e2e ## Run the unit and end-to-end tests

## Run the unit tests under ASan and UBSan, or those that do not link gRPC under TSan
unit: PRESET = debug
tsan: PRESET = tsan
unit tsan:
	@scripts/install-packages build test
	@test -f build/$(PRESET)/build.ninja || cmake --preset $(PRESET) --log-level=WARNING >/dev/null
	@cmake --build --preset $(PRESET) -j $(JOBS)
	@scripts/loopback-only ctest --preset $(PRESET) -j $(JOBS)

fuzz: ## Fuzz each group of parsers for FUZZ_SECONDS (600), or only those named in FUZZERS
	@scripts/install-packages build test
	@test -f build/fuzz/build.ninja || cmake --preset fuzz --log-level=WARNING >/dev/null
	@cmake --build --preset fuzz -j $(JOBS)
	@scripts/loopback-only scripts/fuzz $(or $(FUZZ_SECONDS),600) $(JOBS) $(FUZZERS)

web-unit: ## Run the web app's unit tests
	@scripts/install-packages build
	@scripts/install-web
	@npm --prefix web --silent test

e2e: all ## Test the program against real JAX, TensorFlow, XProf, Spark and Chromium
	@scripts/install-packages python test spark
	@scripts/install-venv test jax tensorflow torch xprof spark
	@scripts/install-emulators
	@scripts/loopback-only build/venv/test/bin/pytest $(PYTEST_FLAGS)

bench: all ## Measure speed and memory beside XProf, xprof-rs and curl
	@scripts/install-packages python bench
	@scripts/install-venv jax test
	@for peer in xprof xprof-rs; do scripts/install-venv $$peer || echo "$$peer is left out." >&2; done
	@scripts/install-emulators
	@cmake --build --preset release -j $(JOBS) --target bench_programs
	@scripts/loopback-only build/venv/test/bin/python -m tools.bench $(BENCH_FLAGS)

soak: all ## Have 32 clients browse for ten minutes while sessions come, change and go
	@scripts/install-packages python
	@scripts/install-emulators
	@scripts/loopback-only python3 -m tools.soak $(SOAK_FLAGS)

lint format: ## Check all code, or rewrite what a formatter can
	@scripts/install-packages build python test lint
	@scripts/install-venv lint
	@scripts/install-web
	@cmake --preset lint --log-level=WARNING >/dev/null
	@cmake --build build/lint --target fleetprof_proto
	@scripts/$@

clean:
	rm -rf build web/node_modules
