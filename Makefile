# A thin front for CMake. docs/install.md lists the targets and the variables.

BUILD ?= build
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
# ARGS goes to `scanbench bench` or `scanbench race`, and CMAKE_ARGS to `cmake -B`.

SCANBENCH = $(BUILD)/bin/scanbench
CONFIGURE = CMAKE_GENERATOR=$${CMAKE_GENERATOR:-$$(command -v ninja >/dev/null && echo Ninja)} \
            cmake $(CMAKE_ARGS)
CTEST = ctest -j $(JOBS) --output-on-failure --no-tests=error

.PHONY: build setup configure bench test sanitize race plot lint bundle install package clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

build: configure
	cmake --build "$(BUILD)" -j $(JOBS)

setup:
	@scripts/setup

configure: setup
	@$(CONFIGURE) -B "$(BUILD)"

bench: build
	"$(SCANBENCH)" bench $(ARGS) --out results/local/bench.json
	"$(SCANBENCH)" report results/local/bench.json --out results/local/bench.html
	@$(MAKE) -f Makefile.plot SCANBENCH="$(SCANBENCH)" RESULTS=results/local/bench.json

test: configure
	cmake --build "$(BUILD)" -j $(JOBS) --target all tests
	$(CTEST) --test-dir "$(BUILD)"

# A tree of its own, in which only what the labelled tests need is built.
sanitize: setup
	@$(CONFIGURE) -B "$(BUILD)-sanitize" -DSCANBENCH_SANITIZE=address,undefined \
	    -DSCANBENCH_PLAIN_TREE:PATH="$$(realpath -m "$(BUILD)")"
	cmake --build "$(BUILD)-sanitize" -j $(JOBS) --target sanitize-tests
	$(CTEST) --test-dir "$(BUILD)-sanitize" -L sanitize

race: build
	"$(SCANBENCH)" race --all $(ARGS) --out results/local/race.json

plot: configure
	cmake --build "$(BUILD)" -j $(JOBS) --target scanbench
	@$(MAKE) -f Makefile.plot SCANBENCH="$(SCANBENCH)"

lint: configure
	@scripts/setup lint
	scripts/lint "$(BUILD)"

bundle: build
	@scripts/setup bundle
	cmake --build "$(BUILD)" -j $(JOBS) --target tuning-grid simulator-answers
	scripts/bundle "$(BUILD)" "$(BUILD)/bundle"

# CMake takes DESTDIR from the environment, where make puts it. It does not expand `~`.
install: build
	cmake --install "$(BUILD)" --prefix "$(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))"

package: build
	@scripts/setup package
	cd "$(BUILD)" && cpack

clean:
	rm -rf "$(BUILD)" "$(BUILD)-sanitize"
